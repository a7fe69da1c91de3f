package exitcost

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/surety-dev/surety/protocol"
)

// evaluateTerms is the published four-gate guard, digit for digit, with warnings
// where it is blind. The first gate that matches decides.
func evaluateTerms(t protocol.ExitTerms, p protocol.ExitPolicy) (protocol.Evaluation, error) {
	var r Reader
	for _, field := range []struct {
		pointer string
		given   bool
	}{
		{"/terms/contract_id", t.ContractID != nil}, {"/terms/has_exit_costs", t.HasExitCosts != nil}, {"/terms/session_exit_cost", t.SessionExitCost != nil},
		{"/terms/peer_exit_cost", t.PeerExitCost != nil}, {"/terms/max_exit_cost", t.MaxExitCost != nil}, {"/terms/min_remaining_value", t.MinRemainingValue != nil},
		{"/policy/max_acceptable_asymmetry", p.MaxAcceptableAsymmetry != nil}, {"/policy/max_acceptable_cost_to_value", p.MaxAcceptableCostToValue != nil},
	} {
		if !field.given {
			r.Bad.Add(field.pointer, "is required with summary terms")
		}
	}
	if (p != protocol.ExitPolicy{MaxAcceptableAsymmetry: p.MaxAcceptableAsymmetry, MaxAcceptableCostToValue: p.MaxAcceptableCostToValue}) {
		r.Bad.Add("/policy", "summary terms take only max_acceptable_asymmetry and max_acceptable_cost_to_value")
	}
	id := r.id("/terms/contract_id", t.ContractID)
	if r.Bad != nil {
		return protocol.Evaluation{}, r.Bad
	}
	session, peer, most, value := *t.SessionExitCost, *t.PeerExitCost, *t.MaxExitCost, *t.MinRemainingValue
	lockIn := value > 0 && most/value > *p.MaxAcceptableCostToValue
	e := protocol.Evaluation{Terms: &t, Policy: &p}
	var says, preimage string
	switch gap := math.Abs(session - peer); {
	case !*t.HasExitCosts:
		e.Verdict, says, preimage = protocol.NoExitCosts, "no exit costs", `{"contract": `+asciiJSON(id)+`, "exit_costs": false}`
	case gap > *p.MaxAcceptableAsymmetry:
		e.Verdict, says, preimage = protocol.AsymmetricLeverage, "exit asymmetry "+fixed(gap, 2), "ASYM:"+id
	case lockIn:
		e.Verdict, says, preimage = protocol.LockIn, "cost-to-value "+fixed(most/value, 2), "LOCKIN:"+id
	default:
		e.Verdict, says = protocol.WithinBounds, "exit costs within bounds"
		preimage = fmt.Sprintf(`{"contract": %s, "max_cost": %q, "peer_cost": %q, "session_cost": %q}`, asciiJSON(id), fixed(most, 3), fixed(peer, 3), fixed(session, 3))
	}
	e.Accepted = e.Verdict == protocol.NoExitCosts || e.Verdict == protocol.WithinBounds
	e.Directive, e.ManifestDigest, e.Warnings = directive(e.Accepted, id, says), hexDigest([]byte(preimage)), blindSpots(t, e.Verdict, lockIn)
	return e, nil
}

func blindSpots(t protocol.ExitTerms, verdict protocol.ExitVerdict, lockIn bool) (warnings []protocol.Warning) {
	session, peer, most := *t.SessionExitCost, *t.PeerExitCost, *t.MaxExitCost
	for _, spot := range []struct {
		applies      bool
		code, detail string
	}{
		{verdict == protocol.NoExitCosts && max(session, peer, most) > 0, "costs_denied", "has_exit_costs is false, and was believed although the figures show costs"},
		{verdict != protocol.NoExitCosts && most > 0 && *t.MinRemainingValue <= 0, "no_value", "with no remaining value the cost-to-value test is skipped, so any cost passes it"},
		{verdict == protocol.AsymmetricLeverage && session < peer, "favours_session", "the asymmetry that is flagged is in the session's favour"},
		{verdict == protocol.AsymmetricLeverage && lockIn, "lock_in_hidden", "the cost-to-value test fails too, and only the first failure is reported"},
		{verdict == protocol.LockIn, "no_trajectory", "the largest cost was set against the smallest value, which may not come at the same time; evaluate the full contract"},
		{min(session, peer, most) < 0 || session > most, "inconsistent", "a cost is negative, or the session's is above max_exit_cost"},
	} {
		if spot.applies {
			warnings = append(warnings, protocol.Warning{Code: spot.code, Detail: spot.detail})
		}
	}
	return warnings
}

func directive(accepted bool, id, says string) string {
	if accepted {
		return "PROCEED: Contract " + id + " " + says + "."
	}
	return "FLAG: Contract " + id + " " + says + "."
}

func hexDigest(data []byte) string { return strings.TrimPrefix(protocol.Digest(data), "sha256:") }

func fixed(x float64, places int) string {
	return strings.NewReplacer("+Inf", "inf", "-Inf", "-inf").Replace(strconv.FormatFloat(x, 'f', places, 64))
}

// asciiJSON quotes a string as Python's json module does, which the digests depend on.
func asciiJSON(s string) string {
	out := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(s)) {
		if at := strings.IndexRune("\"\\\b\f\n\r\t", rune(unit)); at >= 0 {
			out = append(out, '\\', `"\bfnrt`[at])
		} else if unit < ' ' || unit > '~' {
			out = fmt.Appendf(out, `\u%04x`, unit)
		} else {
			out = append(out, byte(unit))
		}
	}
	return string(out) + `"`
}
