package pacts

import (
	"errors"
	"strings"

	"github.com/surety-dev/surety/protocol"
)

var minEvidencePact = kind{
	name: "min_evidence", example: "witnessed",
	description: "The other pacts count as held only on evidence from the buyer or a witness.",
	parse: func(p *protocol.Pacts, v value) error {
		switch level := protocol.Level(strings.ToLower(v.text)); level {
		case protocol.Witnessed:
			p.MinEvidence = level
		case protocol.SelfReported:
			// All evidence is at least that, so it promises nothing.
		default:
			return errors.New("is witnessed or self_reported")
		}
		return nil
	},
	in: func(p *protocol.Pacts) bool { return p.MinEvidence != "" },
	judge: func(_ *protocol.Pacts, r *run) (f finding) {
		if r.role == RoleAgent || r.Covers == 0 {
			f.lacks("neither the buyer nor a witness has added a record of the run")
		}
		return f.otherwiseHeld("the " + string(r.role) + " added a record of the run")
	},
	meets: func(_, draft *protocol.Pacts) bool { return draft.MinEvidence != "" },
}
