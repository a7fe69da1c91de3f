// Package modelname decides whether two spellings name the same model.
package modelname

import (
	"strings"

	"github.com/surety-dev/surety/internal/glob"
)

// Matches reports whether the model that answered is the one promised.
func Matches(promised, answered string) bool {
	return glob.Match(promised, answered) || glob.Match(promised+"-20*", answered)
}

// Undecided reports whether the answer neither keeps nor breaks the promise:
// the promise names a date, and the record gives only the undated alias.
func Undecided(promised, answered string) bool {
	return !Matches(promised, answered) && Matches(answered, promised)
}

// Covers reports whether wide matches every model that narrow matches.
func Covers(wide, narrow string) bool { return Matches(wide, narrow) }

// Overlaps reports whether some model matches both names.
func Overlaps(a, b string) bool { return glob.Overlaps(a, b) || Matches(a, b) || Matches(b, a) }

// IsPlaceholder reports whether a record's model field names no model.
func IsPlaceholder(name string) bool { return name == "" || strings.HasPrefix(name, "<") }
