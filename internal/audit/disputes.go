package audit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/internal/disputes"
	"github.com/surety-dev/surety/internal/slashing"
	"github.com/surety-dev/surety/protocol"
)

func (s *span) loadDisputes(ctx context.Context) error {
	type row struct {
		ID, Subject, Filer, Agent, Buyer, Status string
		FiledAt                                  time.Time
		DueAt                                    *time.Time
		Document                                 []byte
		Events                                   [][]byte
	}
	s.disputes = map[string][]*protocol.Dispute{}
	return each(ctx, s.q, func(r row) {
		d := new(protocol.Dispute)
		err := json.Unmarshal(r.Document, d)
		d.Events = make([]protocol.DisputeEvent, len(r.Events))
		for i, event := range r.Events {
			err = errors.Join(err, json.Unmarshal(event, &d.Events[i]))
		}
		if err != nil {
			s.found("dispute", r.ID, "it cannot be read: %v", err)
			return
		}
		s.disputes[r.Subject] = append(s.disputes[r.Subject], d)
		if d.Buyer != nil || r.Buyer != "" {
			s.same("columns", r.ID, "buyer", r.Buyer, d.Buyer)
		}
		s.same("columns", r.ID, "id", r.ID, d.ID, "subject", r.Subject, disputes.SubjectOf(d), "filer", r.Filer, d.FiledBy, "agent", r.Agent, d.Agent,
			"status", r.Status, d.Status, "filed_at", r.FiledAt, d.FiledAt, "due_at", r.DueAt, d.DueAt)
		s.dispute(r.Subject, d)
	}, `SELECT id, subject, filer, agent, buyer, status, filed_at, due_at, document, array(SELECT event FROM dispute_events WHERE dispute_id = id ORDER BY seq)
	    FROM disputes WHERE `+inSpan("subject")+` ORDER BY id`, s.after, s.last)
}

// dispute replays a dispute's events, taking each outcome from the signed ruling.
func (s *span) dispute(subject string, d *protocol.Dispute) {
	outcomes := map[string]protocol.DisputeStatus{}
	var signed, ruled []string
	for _, ruling := range d.Rulings {
		document, _ := json.Marshal(ruling) // It was decoded from JSON.
		_, l := claim[protocol.Ruling](s, subject, "ruling", document)
		outcomes[l.Digest], signed = ruling.Outcome, append(signed, l.Digest)
		s.same("dispute", d.ID, "a ruling's dispute", ruling.DisputeID, d.ID)
	}
	var status, standing protocol.DisputeStatus
	var final bool
	var paid, waived protocol.Money
	for _, e := range d.Events {
		switch e.Type {
		case "filed":
			status = protocol.DisputeOpen
		case "ruled":
			status, standing, ruled = outcomes[e.Digest], outcomes[e.Digest], append(ruled, e.Digest)
		case "appealed", "withdrawn":
			status = protocol.DisputeStatus(e.Type)
		case "appeal_lapsed":
			status = standing
		case "final":
			final = true
		}
		if e.Type == "paid" && e.AmountUSD != nil {
			paid = paid.Add(*e.AmountUSD)
		} else if e.AmountUSD != nil {
			waived = *e.AmountUSD
		}
	}
	s.same("dispute", d.ID, "its status", d.Status, status, "whether it is final", d.Final, final, "the list of rulings", signed, ruled)
	if d.Recovery != nil {
		s.same("dispute", d.ID, "what was paid", d.Recovery.PaidUSD, paid, "what was waived", d.Recovery.WaivedUSD, waived)
	}
}

// slashState is what a subject's signed slashes and reversals come to.
type slashState struct {
	protocol.SlashStatement
	flagged    bool
	reversedAt *time.Time
}

func (s *span) attestations(ctx context.Context) error {
	type row struct {
		Subject, Kind string
		Document      []byte
	}
	slashes, settled := map[string]*slashState{}, map[string]int{}
	err := each(ctx, s.q, func(r row) {
		switch r.Kind {
		case "slash", "reversal":
			if signed, _ := claim[protocol.SlashStatement](s, r.Subject, r.Kind, r.Document); signed != nil {
				slashes[r.Subject] = slashes[r.Subject].after(signed)
			}
		case "settlement":
			if signed, _ := claim[protocol.SettlementStatement](s, r.Subject, r.Kind, r.Document); signed != nil {
				s.settlement(signed)
				settled[signed.DisputeID]++
			}
		default:
			claim[struct{}](s, r.Subject, r.Kind, r.Document)
		}
	}, `SELECT subject, kind, document FROM attestations WHERE `+inSpan("subject")+` ORDER BY subject, seq`, s.after, s.last)
	for _, list := range s.disputes {
		for _, d := range list {
			payments := slices.DeleteFunc(slices.Clone(d.Events), func(e protocol.DisputeEvent) bool { return e.AmountUSD == nil })
			s.same("dispute", d.ID, "the number of settlements", len(payments), settled[d.ID])
		}
	}
	return errors.Join(err, s.slashes(ctx, slashes))
}

func (state *slashState) after(next *protocol.SlashStatement) *slashState {
	if state == nil {
		state = &slashState{SlashStatement: *next, flagged: len(next.Inputs) > 0 && next.Inputs[0].Flagged}
	}
	if state.reversedAt = &next.At; next.Kind == "slash" {
		state.Inputs, state.reversedAt = next.Inputs, nil
	}
	return state
}

func (s *span) settlement(signed *protocol.SettlementStatement) {
	if !slices.ContainsFunc(s.disputes[signed.Subject], func(d *protocol.Dispute) bool {
		return d.ID == signed.DisputeID && signed.Event < len(d.Events) && d.Events[signed.Event].Type == signed.Type &&
			d.Events[signed.Event].AmountUSD != nil && d.Events[signed.Event].AmountUSD.Cmp(signed.AmountUSD) == 0
	}) {
		s.found("dispute", signed.DisputeID, "its history lacks the signed settlement of %s", signed.AmountUSD.Dollars())
	}
}

func (s *span) slashes(ctx context.Context, signed map[string]*slashState) error {
	type row struct {
		ID, Subject, Agent string
		At                 time.Time
		Day, Severity      int64
		Inputs             []byte
		ReversedAt         *time.Time
		Flagged            bool
	}
	err := each(ctx, s.q, func(r row) {
		truth, name := signed[r.Subject], r.ID+" on "+r.Subject
		if delete(signed, r.Subject); truth == nil {
			s.found("slash", name, "no such slash was signed")
			return
		}
		inputs, _ := json.Marshal(truth.Inputs) // They were decoded from JSON.
		s.same("slash", name, "id", r.ID, truth.SlashID, "agent", r.Agent, truth.Agent, "at", r.At, truth.At, "day", r.Day, slashing.Day(truth.At),
			"severity", r.Severity, slashing.Severity(truth.Inputs), "inputs", string(r.Inputs), string(inputs), "reversed_at", r.ReversedAt, truth.reversedAt, "flagged", r.Flagged, truth.flagged)
	}, `SELECT id, subject, agent, at, day, severity, inputs, reversed_at, flagged FROM slashes WHERE `+inSpan("subject"), s.after, s.last)
	for subject, truth := range signed {
		s.found("slash", truth.SlashID+" on "+subject, "the signed slash of %s has been deleted", truth.Agent)
	}
	return err
}
