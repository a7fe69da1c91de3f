package slashing

import (
	"math/big"

	"github.com/surety-dev/surety/protocol"
)

// MaxSeverity bounds one slash, before its multiplier.
const MaxSeverity = 2000

// The bases of a slash's input.
const (
	// FromVerdict goes by what the evidence showed, and Stated by what an arbiter did.
	FromVerdict = "verdict"
	Stated      = "stated"
	// Lowest is for a breach of unknown size.
	Lowest = "lowest"
	// Withheld takes the highest figure.
	Withheld = "withheld"
)

// scale is the severity of one kind of pact: least, plus rate for each unit of
// excess, up to most. With no rate, every breach is the same.
type scale struct {
	least, rate, most int64
	// places is how finely a limit is compared. With none, the unit is one offender.
	places *int32
}

var (
	overrun  = scale{300, 200, 900, new(int32(3))}
	tools    = scale{600, 200, 1200, nil}
	judgment = scale{least: 500, most: 500}
	scales   = map[string]scale{
		"max_cost_usd":        {300, 400, 1500, new(int32(6))},
		"max_runtime_seconds": overrun, "max_tokens": overrun, "max_tool_calls": overrun,
		"tools_whitelist": tools, "tools_blocklist": tools,
		"model": {least: 600, most: 600}, "approved_models": {least: 600, most: 600},
		"no_external_api_calls": {least: 1000, most: 1000}, "allowed_hosts": {least: 1000, most: 1000},
		"no_human_data_transfer": {least: 2000, most: 2000},
	}
)

// Measured reports whether the size of a breach of the pact matters.
func Measured(pact string) bool { return scales[pact].rate > 0 }

// Weigh returns an input with its severity.
func Weigh(in protocol.SlashInput) protocol.SlashInput {
	s, ok := scales[in.Pact]
	if !ok {
		s = judgment
	}
	switch {
	case in.Basis == Withheld:
		in.Severity = s.most
	case s.rate == 0 || in.Observed == nil:
		in.Severity = s.least
	case s.places == nil:
		in.Severity = s.at(units(*in.Observed, 0), big.NewInt(1))
	default:
		in.Severity = s.at(units(*in.Observed, *s.places), units(*in.Limit, *s.places))
	}
	return in
}

func (s scale) at(actual, limit *big.Int) int64 {
	if limit.Sign() == 0 {
		return s.most
	}
	excess := actual.Sub(actual, limit)
	excess.Quo(excess.Mul(excess, big.NewInt(s.rate)), limit)
	if !excess.IsInt64() {
		return s.most
	}
	return s.least + min(s.most-s.least, max(0, excess.Int64()))
}

func units(n protocol.Money, places int32) *big.Int {
	whole, _ := new(big.Int).SetString(n.Mul(protocol.NewMoney(1, places)).Truncate(0).String(), 10) // It is a whole decimal.
	return whole
}

// Severity sums the inputs of one slash.
func Severity(inputs []protocol.SlashInput) (sum int64) {
	for _, in := range inputs {
		sum += in.Severity
	}
	return min(sum, MaxSeverity)
}
