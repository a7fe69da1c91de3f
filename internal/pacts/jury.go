package pacts

import "github.com/surety-dev/surety/protocol"

var customTextPact = kind{
	name: "custom_pact_text", example: "Quote no customer by name",
	description: "A promise in words, decided by a jury or an arbiter if it is disputed.",
	parse:       func(p *protocol.Pacts, v value) (err error) { p.CustomPactText, err = v.words(); return err },
	in:          func(p *protocol.Pacts) bool { return p.CustomPactText != "" },
	judge:       needsJury,
	meets:       func(policy, draft *protocol.Pacts) bool { return draft.CustomPactText == policy.CustomPactText },
}

var outputQualityPact = kind{
	name: "output_quality", example: "Every claim cites a ticket",
	description: "A standard for the output, decided by a jury or an arbiter if it is disputed.",
	parse:       func(p *protocol.Pacts, v value) (err error) { p.OutputQuality, err = v.words(); return err },
	in:          func(p *protocol.Pacts) bool { return p.OutputQuality != "" },
	judge:       needsJury,
	meets:       func(policy, draft *protocol.Pacts) bool { return draft.OutputQuality == policy.OutputQuality },
}

func needsJury(*protocol.Pacts, *run) (f finding) {
	f.Outcome, f.Reason = protocol.NeedsJury, "a matter of judgment, decided only if disputed"
	return f
}
