package receipts

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surety-dev/surety/internal/accounts"
	"github.com/surety-dev/surety/internal/db"
	"github.com/surety-dev/surety/protocol"
)

// Filter narrows a list. Its zero value lets everything through.
type Filter struct {
	PactViolation, NeedsAttention           *bool
	Status, Agent, Buyer, Violated, Outcome string
	// Since is inclusive and Until is not. Both go by the last change of status.
	Since, Until time.Time
}

// where is the conditions of a query, and their arguments.
type where struct {
	sql  strings.Builder
	args []any
}

func (w *where) arg(value any) string {
	w.args = append(w.args, value)
	return "$" + strconv.Itoa(len(w.args))
}

func (w *where) and(condition string) { w.sql.WriteString(" AND " + condition) }

func (f Filter) conditions(w *where) {
	for _, c := range [][2]string{{"status = ", f.Status}, {"agent = ", f.Agent}, {"buyer = ", f.Buyer}, {"violated @> ", f.Violated}, {"outcomes @> ", f.Outcome}} {
		if strings.HasSuffix(c[0], "@> ") && c[1] != "" {
			w.and(c[0] + w.arg([]string{c[1]}))
		} else if c[1] != "" {
			w.and(c[0] + w.arg(c[1]))
		}
	}
	if f.PactViolation != nil {
		w.and("(status = 'pact_violation') = " + strconv.FormatBool(*f.PactViolation))
	}
	if f.NeedsAttention != nil {
		w.and("needs_attention = " + strconv.FormatBool(*f.NeedsAttention))
	}
	// These imply needs_attention, and saying so lets Postgres use its small indexes.
	if (f.PactViolation != nil && *f.PactViolation) || f.Violated != "" || f.Outcome == "violated" || f.Status == "pact_violation" || f.Status == "expired" {
		w.and("needs_attention")
	}
	if !f.Since.IsZero() {
		w.and("changed_at >= " + w.arg(f.Since))
	}
	if !f.Until.IsZero() {
		w.and("changed_at < " + w.arg(f.Until))
	}
}

// query returns the SQL for one more than a page of the caller's receipts, and its arguments.
func (f Filter) query(c accounts.Caller, p db.Paging, selection string) (string, []any) {
	var w where
	f.conditions(&w)
	if p.After != nil {
		w.and("(changed_at, id) < (" + w.arg(p.After.At) + ", " + w.arg(p.After.ID) + ")")
	}
	// Each way of seeing a receipt reads its own index, and the pages are merged.
	scopes := []string{"true"}
	if !c.Admin {
		me := w.arg(c.Handle)
		scopes = []string{"agent = " + me, "buyer = " + me}
		if c.Has(protocol.RoleArbiter) {
			scopes = append(scopes, "dispute_id IS NOT NULL AND agent <> "+me+" AND buyer IS DISTINCT FROM "+me)
		}
	}
	order := " ORDER BY changed_at DESC, id DESC LIMIT " + strconv.Itoa(p.Limit+1)
	for i, scope := range scopes {
		scopes[i] = "(" + selection + "WHERE " + scope + w.sql.String() + order + ")"
	}
	// The best plan depends on the values, so none is cached.
	return "SELECT * FROM (" + strings.Join(scopes, " UNION ALL ") + ") r" + order, append([]any{pgx.QueryExecModeCacheDescribe}, w.args...)
}

// IDs returns the ids of a page of List, and one more if there are more.
func (s *Service) IDs(ctx context.Context, c accounts.Caller, f Filter, p db.Paging) ([]string, error) {
	sql, args := f.query(c, p, "SELECT id, changed_at FROM receipts ")
	return db.Collect(ctx, s.DB, func(row pgx.CollectableRow) (id string, err error) {
		err = row.Scan(&id, nil)
		return id, err
	}, sql, args...)
}

// List returns the receipts that the caller may see, latest change of status first.
func (s *Service) List(ctx context.Context, c accounts.Caller, f Filter, p db.Paging) (protocol.Page[protocol.RawJSON], error) {
	sql, args := f.query(c, p, selectStored)
	rows, err := db.Collect(ctx, s.DB, scanStored, sql, args...)
	page := db.PageOf(rows, p, func(r *stored) (protocol.RawJSON, db.Cursor) {
		view, bad := r.view("")
		err = errors.Join(err, bad)
		return view, db.Cursor{At: r.changedAt, ID: r.id}
	})
	return page, err
}
