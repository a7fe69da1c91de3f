package pacts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/surety-dev/surety/protocol"
)

// value is a pact's value: text, or JSON that is not a string.
type value struct {
	text string
	raw  jsontext.Value
	// bare is true for a name with no "=".
	bare bool
}

func jsonValue(raw jsontext.Value) value {
	if raw.Kind() != '"' {
		return value{raw: raw}
	}
	text, _ := jsontext.AppendUnquote(nil, raw)
	return value{text: strings.TrimSpace(string(text))}
}

func (v value) isText() bool { return v.raw == nil }

func (v value) boolean() (bool, error) {
	switch {
	case v.bare || v.raw.Kind() == 't' || strings.EqualFold(v.text, "true"):
		return true, nil
	case strings.EqualFold(v.text, "false"):
		return false, nil
	}
	return false, errors.New("is true or false")
}

func (v value) words() (string, error) {
	switch {
	case v.text == "":
		return "", errors.New("needs some text")
	case len(v.text) > MaxTextBytes:
		return "", fmt.Errorf("has at most %d bytes", MaxTextBytes)
	}
	return v.text, nil
}

// limit reads a number that is not negative, exactly.
func (v value) limit() (protocol.Money, error) {
	text := v.text
	if v.raw.Kind() == '0' {
		text = string(v.raw)
	}
	if strings.Contains(text, ",") {
		return protocol.Money{}, fmt.Errorf("%.40q is ambiguous; write it with no comma, and a point for decimals", text)
	}
	if text == "" || strings.Trim(text, "0123456789.eE+-") != "" {
		return protocol.Money{}, errors.New("must be a plain number")
	}
	n, err := protocol.ParseMoney(text)
	if err != nil {
		return n, fmt.Errorf("cannot be read: %w", err)
	}
	if n.Sign() < 0 {
		return n, errors.New("cannot be negative")
	}
	return n, nil
}

func (v value) whole() (*int64, error) {
	n, err := v.limit()
	if err != nil {
		return nil, err
	}
	whole, err := n.Mul(protocol.Micros(1)).InMicros()
	if err != nil {
		return nil, errors.New("must be a whole number")
	}
	return &whole, nil
}

// list reads names. Their order is kept, and a repeat is dropped.
func (v value) list() ([]string, error) {
	var items []string
	if text := v.text; v.isText() {
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			text = text[1 : len(text)-1]
		}
		items = strings.Split(text, ",")
		items = slices.DeleteFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" })
	} else if json.Unmarshal(v.raw, &items) != nil {
		return nil, errors.New("is a list of names")
	}
	if len(items) > MaxListItems {
		return nil, fmt.Errorf("has at most %d names", MaxListItems)
	}
	names := make([]string, 0, len(items))
	for _, item := range items {
		name, err := cleanName(item)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(names, func(kept string) bool { return strings.EqualFold(kept, name) }) {
			names = append(names, name)
		}
	}
	return names, nil
}

// cleanName refuses a name that could match nothing, since on a blocklist it
// would be a promise that cannot be broken.
func cleanName(name string) (string, error) {
	name = strings.TrimSpace(strings.Trim(strings.TrimSpace(name), `"'“”‘’`))
	switch {
	case name == "":
		return "", errors.New("has an empty name")
	case len(name) > MaxNameBytes:
		return "", fmt.Errorf("has a name of over %d bytes", MaxNameBytes)
	case strings.ContainsAny(name, ",;") || strings.HasPrefix(name, "["):
		return "", fmt.Errorf("has %q as one name; part names with commas, or give each its own string", name)
	case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return "", fmt.Errorf("has a name with an invisible character: %q", name)
	}
	return name, nil
}

// coversAll reports whether each of narrow is covered by one of wide.
func coversAll(wide, narrow []string, covers func(wide, narrow string) bool) bool {
	return !slices.ContainsFunc(narrow, func(n string) bool { return !onList(wide, n, covers) })
}

func onList(list []string, name string, matches func(pattern, name string) bool) bool {
	return slices.ContainsFunc(list, func(pattern string) bool { return matches(pattern, name) })
}
