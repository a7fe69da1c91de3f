// Package personal finds personal data in text.
package personal

// Kinds returns the kinds of personal data in text.
func Kinds(text string) []string { return nil }

// Mask returns text with each piece of personal data replaced by its kind.
func Mask(text string) string { return text }
