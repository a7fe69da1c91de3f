package pacts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/protocol"
)

// finding is what one submitter's evidence says of one pact.
type finding struct {
	protocol.Verdict
	// observed is Verdict.Observed as a number.
	observed protocol.Money
	// doubted marks an unverifiable finding that something in the evidence causes,
	// not something missing from it. Another's evidence cannot answer it.
	doubted bool
}

// blame records a call that shows a breach.
func (f *finding) blame(offender string, ref protocol.Ref) {
	f.Outcome = protocol.Violated
	if offender != "" {
		f.Offenders = appendOnce(f.Offenders, offender)
	}
	f.Calls = appendOnce(f.Calls, ref)
}

// doubt records something that the evidence shows and does not settle.
func (f *finding) doubt(reason string) {
	if f.Outcome == "" {
		f.Outcome, f.Reason, f.doubted = protocol.Unverifiable, reason, true
	}
}

// lacks records something that the evidence is missing.
func (f *finding) lacks(reason string) {
	if f.Outcome == "" && reason != "" {
		f.Outcome, f.Reason = protocol.Unverifiable, reason
	}
}

func (f *finding) caveat(text string) { f.Caveats = appendOnce(f.Caveats, text) }

// otherwiseHeld closes a finding that has met no breach, doubt or lack.
func (f *finding) otherwiseHeld(reason string) finding {
	if f.Outcome == "" {
		f.Outcome, f.Reason = protocol.Held, reason
	}
	return *f
}

func (f *finding) violated() bool { return f.Outcome == protocol.Violated }

func (f *finding) observe(n protocol.Money) { f.observed, f.Observed = n, n.String() }

func appendOnce[T comparable](list []T, item T) []T {
	if len(list) >= MaxRefs || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// missing says why the run cannot vouch for a topic, or is "" if it can.
func (r *run) missing(topics evidence.Topics, uncovered string) string {
	if gap := r.gap(topics); gap != "" || r.Covers.Has(topics) {
		return gap
	}
	return uncovered
}

func (r *run) gap(topics evidence.Topics) string {
	for _, g := range r.Gaps {
		if g.Topics.Has(topics) {
			return g.Reason
		}
	}
	return ""
}

// plural returns "1 call" or "7 calls".
func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun + "s"
}

// some lists the first few names.
func some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and others", strings.Join(names[:shown], ", "))
	}
	return strings.Join(names, ", ")
}

func whole(n int64) protocol.Money { return protocol.NewMoney(n, 0) }
