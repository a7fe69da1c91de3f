package modelname

import (
	"slices"
	"strings"

	"github.com/surety-dev/surety/internal/glob"
)

// Matches reports whether the model that answered is the one promised: itself,
// a snapshot of it, or a provider's spelling of either, and never a sibling.
func Matches(promised, answered string) bool {
	if strings.EqualFold(promised, answered) {
		return true
	}
	a := Parse(answered)
	if strings.Contains(promised, "*") {
		return matchesPattern(promised, answered, a)
	}
	p := Parse(promised)
	return p.Base == a.Base && (p.Snapshot == "" || p.Snapshot == a.Snapshot)
}

func matchesPattern(pattern, answered string, a Name) bool {
	if glob.Match(pattern, answered) {
		return true
	}
	bare := Parse(pattern).bare
	if strings.HasPrefix(bare, "*") && !strings.EqualFold(bare, pattern) {
		// "anthropic/*" is about the prefix: without it, it would match anything.
		return false
	}
	return glob.Match(bare, a.bare) || glob.Match(dashed(bare), dashed(a.bare)) || glob.Match(dashed(bare), a.Base)
}

// clientAliases stand for whichever model of a family the client prefers.
var clientAliases = []string{"sonnet", "opus", "haiku", "opusplan", "default", "auto"}

// Undecided reports whether the record's name neither keeps nor breaks the
// promise: it is an undated alias of a promised snapshot, or it hides the model.
func Undecided(promised, answered string) bool {
	if Matches(promised, answered) {
		return false
	}
	p, a := Parse(promised), Parse(answered)
	return (p.Base == a.Base && a.Snapshot == "") ||
		slices.Contains(clientAliases, a.Base) ||
		strings.Contains(answered, ":application-inference-profile/")
}

// Covers reports whether wide matches every model that narrow matches.
func Covers(wide, narrow string) bool {
	if strings.Contains(narrow, "*") {
		return glob.Covers(wide, narrow)
	}
	return Matches(wide, narrow)
}

// Overlaps reports whether some model matches both names.
func Overlaps(a, b string) bool {
	return glob.Overlaps(a, b) || Matches(a, b) || Matches(b, a) || glob.Overlaps(a, b+"-20*") || glob.Overlaps(a+"-20*", b)
}

// IsPlaceholder reports whether a record's model field names no model.
func IsPlaceholder(name string) bool {
	name = strings.TrimSpace(name)
	return name == "" || name[0] == '<' || strings.EqualFold(name, "unknown") || strings.EqualFold(name, "none")
}
