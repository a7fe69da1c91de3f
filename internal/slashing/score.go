// Package slashing keeps agents' trust scores and public profiles. The arithmetic
// is in integers: money in cents, and score in centipoints, a hundred to the point.
package slashing

import (
	"math"
	"time"
)

// The constants of the score.
const (
	freshStanding = 4000
	fullStanding  = 10000
	// FadeDays is how long a slash takes to fade to nothing.
	FadeDays = 365
	// PatternDays is how long a slash makes later ones heavier, and MaxPattern how many do.
	PatternDays = 30
	MaxPattern  = 4

	// The credit that one receipt, one buyer in a month, and one buyer ever can give.
	receiptCents = 2500
	monthCents   = 10000
	buyerCents   = 120000
	// unpricedCents is the value of a receipt with no price.
	unpricedCents = 500
)

// Day returns the number of a day in UTC.
func Day(t time.Time) int64 { return t.Unix() / 86400 }

// Standing is what credit earns. Half is the credit that takes it halfway to full.
func Standing(credit, half int64) int64 {
	return freshStanding + (fullStanding-freshStanding)*credit/(credit+half)
}

// Mark is an unreversed slash.
type Mark struct {
	Day, Severity int64
	// Flagged counts one more slash before it.
	Flagged bool
}

// halves returns a mark's multiplier in halves, given the slashes of the days before it.
func (m Mark) halves(pattern int64) int64 {
	if m.Flagged {
		pattern++
	}
	return 2 + min(pattern, MaxPattern)
}

// Penalty is what marks, in order, cost on a day. Multipliers are never stored,
// so the penalty without a mark is exactly what it would have been.
func Penalty(marks []Mark, today int64) int64 {
	var sum int64
	for i, m := range marks {
		var pattern int64
		for _, earlier := range marks[max(0, i-MaxPattern):i] {
			if m.Day-earlier.Day < PatternDays {
				pattern++
			}
		}
		sum += weight(m, pattern, today)
	}
	return sum / (2 * FadeDays)
}

// weight is a mark's cost on a day, times twice FadeDays.
func weight(m Mark, pattern, today int64) int64 {
	return m.Severity * m.halves(pattern) * max(0, FadeDays-max(0, today-m.Day))
}

// Score returns a trust score, from 0 to 100.
func Score(standing, penalty int64) float64 { return points(max(0, standing-penalty)) }

func points(centipoints int64) float64 { return float64(centipoints) / 100 }

func share(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

// LowerBound is the Wilson bound, at 95%, on the share of n that were honoured.
func LowerBound(honoured, n int64) *float64 {
	if n == 0 {
		return nil
	}
	const z = 1.96
	p, count := float64(honoured)/float64(n), float64(n)
	return new(max(0, (p+z*z/(2*count)-z*math.Sqrt(p*(1-p)/count+z*z/(4*count*count)))/(1+z*z/count)))
}
