package disputes

import (
	"context"
	"slices"

	"github.com/surety-dev/surety/internal/db"
	"github.com/surety-dev/surety/internal/fault"
	"github.com/surety-dev/surety/internal/ids"
	"github.com/surety-dev/surety/protocol"
)

// Audit opens a dispute on a receipt that a pool has drawn. It stands in the buyer's
// place, and is ruled on, appealed and paid as the buyer's own would be.
func (s *Service) Audit(ctx context.Context, tx db.Tx, receiptID string) error {
	_, _, err := s.changeIn(ctx, tx, receiptID, func(k *docket) (*protocol.Dispute, error) {
		if k.claim() != nil {
			return k.claim(), nil
		}
		d := &protocol.Dispute{ID: ids.New("dsp"), FiledBy: protocol.ByAudit, FiledAt: k.tx.Now, Reason: "The pool drew this receipt for audit."}
		k.subject.name(d)
		return d, k.enter(d, nil)
	})
	if err != nil {
		return err
	}
	return tx.Flush(ctx)
}

// join adds a buyer's complaint to the audit that holds its place.
func (k *docket) join(d *protocol.Dispute, buyer, reason string) error {
	if d.Final || d.Status == protocol.DisputeDismissed || slices.ContainsFunc(d.Events, func(e protocol.DisputeEvent) bool { return e.Type == "joined" }) {
		return fault.New(fault.Conflict, "already_disputed", "the audit %s is this receipt's dispute, and is %s; the buyer can appeal it as its own", d.ID, d.Status)
	}
	k.note(d, protocol.DisputeEvent{Type: "joined", By: buyer, Reason: reason})
	return nil
}
