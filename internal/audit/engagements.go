package audit

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/internal/ledger"
	"github.com/surety-dev/surety/protocol"
)

// engagements checks each log's chain, and each engagement against its signed proposal.
func (s *span) engagements(ctx context.Context) error {
	type entry struct {
		ID, Digest string
		N          int
		Entry      []byte
	}
	var last entry
	proposals := map[string]string{}
	err := each(ctx, s.q, func(row entry) {
		if row.ID != last.ID {
			last = entry{}
		}
		if e, l := claim[protocol.LogEntry](s, row.ID, "engagement_entry", row.Entry); e != nil {
			s.same("columns", row.ID, "an entry's number", row.N, e.N, "an entry's digest", row.Digest, l.Digest, "the entry before", last.Digest, e.Previous)
			if e.Proposal != nil {
				proposals[row.ID] = termsOf(e.Proposal)
			}
		}
		last = row
	}, `SELECT engagement_id, digest, n, entry FROM engagement_log WHERE `+inSpan("engagement_id")+` ORDER BY engagement_id, n`, s.after, s.last)
	if err != nil {
		return err
	}
	type row struct {
		ID, Buyer, Status string
		Document          []byte
	}
	err = each(ctx, s.q, func(r row) {
		var e protocol.Engagement
		if err := json.Unmarshal(r.Document, &e); err != nil {
			s.found("columns", r.ID, "it cannot be read: %v", err)
		}
		s.same("columns", r.ID, "buyer", r.Buyer, e.Buyer, "status", r.Status, e.Status, "the digest of its terms", termsOf(&e), proposals[r.ID])
		delete(proposals, r.ID)
		s.locked[e.Buyer] += ledger.MicrosOf(&e.EscrowUSD)
		for _, p := range e.Agents {
			if p.AcceptedAt != nil && !p.Closed {
				s.locked[p.Agent] += ledger.MicrosOf(&p.BondUSD)
			}
			if p.Defection != nil {
				s.locked[p.Agent] += ledger.MicrosOf(&p.Defection.LockedUSD)
			}
		}
	}, `SELECT id, buyer, status, document FROM engagements WHERE `+inSpan("id"), s.after, s.last)
	for id := range proposals {
		s.found("leaf", id, "the engagement that was proposed has been deleted")
	}
	return err
}

// termsOf returns a digest of what never changes in an engagement.
func termsOf(e *protocol.Engagement) string {
	fixed := protocol.Engagement{ID: e.ID, Buyer: e.Buyer, Title: e.Title, ProposedAt: e.ProposedAt, Terms: e.Terms}
	for _, s := range e.Steps {
		fixed.Steps = append(fixed.Steps, protocol.Step{QuoteStep: s.QuoteStep, Task: s.Task, Pacts: s.Pacts})
	}
	data, _ := json.Marshal(fixed) // It was decoded from JSON.
	form, _ := protocol.Canonical(data)
	return protocol.Digest(form)
}
