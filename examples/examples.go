// Package examples holds sample runtime records, which were written for Surety
// and describe no real run.
package examples

import _ "embed"

// Transcript is a Claude Code session that overspends and sends an address outside.
//
//go:embed records/claude-code.jsonl
var Transcript string

// Native is a native record of an honest run.
//
//go:embed records/native.json
var Native string
