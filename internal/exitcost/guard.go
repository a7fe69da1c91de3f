// Package exitcost judges whether leaving a contract costs so much that one side
// is locked in. It is pure, and works in whole cents, rounding down.
package exitcost

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/surety-dev/surety/protocol"
)

// Limits on a contract.
const (
	// MaxPeriods bounds its length.
	MaxPeriods = 600
	// MaxCents bounds an amount that is given, and Ceiling one that is worked out.
	MaxCents = 1_000_000_000_000
	Ceiling  = 1_000_000_000_000_000
	// MaxIDBytes bounds a contract's id.
	MaxIDBytes = 1024
	// maxFactor bounds a policy's ratios and its margin.
	maxFactor = 100_000_000
)

// Whole is 100%, in basis points.
const Whole = 10_000

// Policy is what the guard tolerates.
type Policy struct {
	// MaxAsymmetry is negative for the default: a twentieth of the whole value.
	MaxAsymmetry, MaxCostToValue, MaxRise, ValueFloor, ClearMargin int64
}

// Schedule is what leaving costs each side, and what the session still stands to
// gain, at each moment at which it could leave.
type Schedule struct {
	Session, Peer, Value []int64
	PeerCommitment       int64
	// RisesByDesign waives the finding of compounding.
	RisesByDesign bool
}

// MulDiv returns a × b / c for numbers that are not negative, at most Ceiling.
func MulDiv(a, b, c int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b)) //nolint:gosec // They are not negative.
	if high >= uint64(c) {                        //nolint:gosec // It is positive.
		return Ceiling
	}
	quotient, _ := bits.Div64(high, low, uint64(c)) //nolint:gosec // It is positive.
	return int64(min(quotient, Ceiling))            //nolint:gosec // It is at most Ceiling.
}

// exceeds reports whether a × b > c × d, for numbers that are not negative.
func exceeds(a, b, c, d int64) bool {
	leftHigh, leftLow := bits.Mul64(uint64(a), uint64(b))   //nolint:gosec // They are not negative.
	rightHigh, rightLow := bits.Mul64(uint64(c), uint64(d)) //nolint:gosec // They are not negative.
	return cmp.Or(cmp.Compare(leftHigh, rightHigh), cmp.Compare(leftLow, rightLow)) > 0
}

// basis stops falling at a share of the whole value, so that a modest flat fee
// does not look like lock-in merely because the term is ending.
func (p Policy) basis(value []int64, t int) int64 {
	return max(value[t], MulDiv(value[0], p.ValueFloor, Whole))
}

func (p Policy) asymmetry(value []int64) int64 {
	if p.MaxAsymmetry < 0 {
		return value[0] / 20
	}
	return p.MaxAsymmetry
}

// Judge finds what is wrong with a schedule, and applies the acceptance rule.
func (p Policy) Judge(s Schedule) protocol.Guard {
	asymmetry, shock, compounding := -1, -1, -1
	allowed, widest, cheapest, clear := p.asymmetry(s.Value), int64(0), s.Session[0], true
	for t, cost := range s.Session {
		basis, gap := p.basis(s.Value, t), cost-s.Peer[t]
		widest, cheapest, clear = max(widest, gap), min(cheapest, cost), clear && !exceeds(p.ClearMargin, cost, 1, basis)
		if asymmetry < 0 && gap > allowed {
			asymmetry = t
		}
		if shock < 0 && exceeds(Whole, cost, p.MaxCostToValue, basis) {
			shock = t
		}
		if compounding < 0 && exceeds(Whole, cost, Whole+p.MaxRise, cheapest) {
			compounding = t
		}
	}
	g := protocol.Guard{Verdict: protocol.WithinBounds, Accepted: true, Findings: []protocol.Finding{}}
	add := func(kind string, period int, verdict protocol.ExitVerdict, waivers ...string) {
		if period < 0 {
			return
		}
		f := protocol.Finding{Kind: kind, Period: period}
		if waiver := cmp.Or(waivers...); waiver != "" {
			f.WaivedBy = &waiver
		} else if g.Accepted {
			g.Verdict, g.Accepted = verdict, false
		}
		g.Findings = append(g.Findings, f)
	}
	add("asymmetry", asymmetry, protocol.AsymmetricLeverage, when(clear, "clear_value"), when(widest-s.PeerCommitment <= allowed, "peer_commitment"))
	add("fee_shock", shock, protocol.LockIn)
	add("compounding", compounding, protocol.LockIn, when(clear, "clear_value"), when(s.RisesByDesign, "by_design"))
	if slices.Max(s.Session) == 0 && slices.Max(s.Peer) == 0 {
		g.Verdict = protocol.NoExitCosts
	}
	return g
}

func when(applies bool, waiver string) string {
	if applies {
		return waiver
	}
	return ""
}

// Largest returns the largest n from 0 to most that passes, given that 0 does and
// that passing is monotone.
func Largest(most int64, passes func(n int64) bool) (n int64) {
	for n < most {
		if middle := n + (most-n+1)/2; passes(middle) {
			n = middle
		} else {
			most = middle - 1
		}
	}
	return n
}
