package slashing_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surety-dev/surety/internal/slashing"
	"github.com/surety-dev/surety/protocol"
)

const (
	half      = 200_000
	fullBuyer = 10_000
)

func score(fullBuyers, today int64, marks ...slashing.Mark) float64 {
	return slashing.Score(slashing.Standing(fullBuyers*fullBuyer, half), slashing.Penalty(marks, today))
}

func breach(pact, limit, observed string) protocol.SlashInput {
	in := protocol.SlashInput{Pact: pact}
	if observed != "" {
		in.Limit, in.Observed = new(protocol.MustMoney(limit)), new(protocol.MustMoney(observed))
	}
	return slashing.Weigh(in)
}

func spent(dollars string) protocol.SlashInput { return breach("max_cost_usd", "20", dollars) }

func TestStanding(t *testing.T) {
	for buyers, want := range map[int64]float64{0: 40, 1: 42.85, 5: 52, 10: 60, 20: 70, 60: 85, 180: 94, 36: 78.57} {
		assert.Equal(t, want, score(buyers, 0))
	}
	assert.EqualValues(t, 4029, slashing.Standing(1000, half))
}

func TestProportion(t *testing.T) {
	model := breach("model", "", "")
	for want, inputs := range map[float64][]protocol.SlashInput{
		66.96: {spent("20.20")}, 65: {spent("30")}, 55: {spent("80")}, 64: {model}, 59: {model, spent("30")}, 50: {breach("no_human_data_transfer", "", ""), model},
		61: {breach("max_tokens", "0", "1")}, 66: {breach("max_runtime_seconds", "0.5", "0.75")}, 62: {breach("tools_whitelist", "0", "2")}, 58: {breach("tools_blocklist", "0", "9")},
	} {
		assert.Equal(t, want, score(20, 0, slashing.Mark{Severity: slashing.Severity(inputs)}))
	}
}

func TestPatternReversalAndFading(t *testing.T) {
	var near, spaced []slashing.Mark
	for i, want := range []float64{66.96, 62.45, 56.47, 49.06, 40.23} {
		near, spaced = append(near, slashing.Mark{Day: int64(5 * i), Severity: 304}), append(spaced, slashing.Mark{Day: int64(30 * i), Severity: 304})
		assert.Equal(t, want, score(20, int64(5*i), near...))
	}
	assert.Equal(t, 57.30, score(20, 120, spaced...))
	assert.Equal(t, 40.65, score(20, 25, near...))
	assert.Equal(t, 49.39, score(20, 25, slices.Delete(near, 1, 2)...))
	for day, want := range map[int64]float64{0: 55, 30: 56.24, 182: 62.48, 365: 70} {
		assert.Equal(t, want, score(20, day, slashing.Mark{Severity: 1500}))
	}
	assert.Equal(t, 67.69, score(21, 0, slashing.Mark{Severity: 304}))
	assert.Equal(t, 42.41, score(2, 0, slashing.Mark{Severity: 304}))
}

func TestLowerBound(t *testing.T) {
	for counts, want := range map[[2]int64]float64{{1, 1}: 0.2065, {9, 10}: 0.5958, {10, 10}: 0.7225, {95, 100}: 0.8882, {1000, 1000}: 0.9962, {0, 3}: 0} {
		assert.InDelta(t, want, *slashing.LowerBound(counts[0], counts[1]), 0.00005)
	}
	assert.Nil(t, slashing.LowerBound(0, 0))
}

func TestGuarantees(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 2))
	for range 2000 {
		credit := random.Int64N(1 << random.IntN(30))
		assert.LessOrEqual(t, slashing.Standing(credit+fullBuyer, half)-slashing.Standing(credit, half), int64(286), "one buyer's month is less than the smallest slash")
		assert.Less(t, slashing.Standing(credit, half), int64(10000))

		over := random.Int64N(1 << random.IntN(40))
		small, large := spent(fmt.Sprintf("%de-6", 20_000_001+over)), spent(fmt.Sprintf("%de-6", 20_000_001+2*over))
		assert.True(t, 300 <= small.Severity && small.Severity <= large.Severity && large.Severity <= 1500, "a larger breach never costs less")
		first := slashing.Mark{Severity: slashing.Severity([]protocol.SlashInput{large, large, large})}
		assert.GreaterOrEqual(t, score(10, 0, first), 40.0, "one slash never sinks ten full buyers below a fresh account")

		var marks []slashing.Mark
		today := int64(0)
		for range 1 + random.IntN(12) {
			today += random.Int64N(40)
			marks = append(marks, slashing.Mark{Day: today, Severity: 300 + random.Int64N(1701)})
		}
		penalty, gone := slashing.Penalty(marks, today), random.IntN(len(marks))
		assert.LessOrEqual(t, slashing.Penalty(slices.Delete(slices.Clone(marks), gone, gone+1), today), penalty, "a reversal never hurts")
		assert.LessOrEqual(t, slashing.Penalty(marks, today+1), penalty, "time never hurts")
		assert.Zero(t, slashing.Penalty(marks, today+slashing.FadeDays))
		if slashed := slashing.Score(slashing.Standing(credit, half), penalty); slashed > 0 {
			assert.InDelta(t, float64(penalty)/100, slashing.Score(slashing.Standing(credit, half), 0)-slashed, 1e-9, "no credit makes up for a slash")
		}
	}
}
