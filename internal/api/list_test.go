package api_test

import (
	"encoding/csv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surety-dev/surety/client"
	. "github.com/surety-dev/surety/internal/servertest"
	"github.com/surety-dev/surety/protocol"
)

func (m *market) ids(as User, filter client.ReceiptFilter) (ids []string) {
	m.t.Helper()
	for r, err := range client.All(func(p client.Paging) (protocol.Page[protocol.Receipt], error) {
		return as.Receipts(m.t.Context(), filter, client.Paging{Limit: 2, Cursor: p.Cursor})
	}) {
		require.NoError(m.t, err)
		ids = append(ids, r.ID)
	}
	return ids
}

func TestFilters(t *testing.T) {
	m, ctx := newMarket(t), t.Context()
	late := m.draft("model=a").ID
	open, clean, blind := m.draft().ID, m.issue(`{"cost_usd":1}`, "max_cost_usd=2").ID, m.issue(`{}`, "max_cost_usd=2").ID
	early, costly := m.issue(`{"started_at":"2020-01-01T00:00:00+02:00"}`).ID, m.issue(`{"cost_usd":3}`, "max_cost_usd=2").ID
	reversed := Must(m.buyer.Draft(ctx, protocol.DraftRequest{Task: "x", Buyer: "scribe"}))(t).ID
	m.Jump(day)
	yesterday := m.Now().Add(-time.Hour)
	Must(m.agent.Issue(ctx, late, []byte(`{"model":"b"}`)))(t)

	type filter = client.ReceiptFilter
	for f, want := range map[filter][]string{
		{}:                                           {late, reversed, costly, early, blind, clean, open},
		{PactViolation: new(true)}:                   {late, costly},
		{PactViolation: new(false)}:                  {reversed, early, blind, clean, open},
		{Status: protocol.StatusDraft}:               {reversed, open},
		{Agent: "ACME"}:                              {reversed},
		{Buyer: "scribe"}:                            {reversed},
		{Violated: "max_cost_usd"}:                   {costly},
		{Outcome: protocol.Unverifiable}:             {blind},
		{NeedsAttention: new(true)}:                  {late, costly, early, blind},
		{Since: yesterday}:                           {late},
		{Until: yesterday, PactViolation: new(true)}: {costly},
	} {
		assert.Equal(t, want, m.ids(m.buyer, f), "%+v", f)
		assert.Equal(t, want, m.ids(m.Admin, f), "%+v", f)
		assert.Empty(t, m.ids(m.stranger, f))
	}
}

func TestExport(t *testing.T) {
	m := newMarket(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 64 {
				m.draft()
			}
		})
	}
	group.Wait()
	req := request("max_cost_usd=1")
	req.Task = "=HYPERLINK(\"x\"),\nnext"
	Must(m.agent.Issue(t.Context(), Must(m.agent.Draft(t.Context(), req))(t).ID, []byte(`{"cost_usd":2}`)))(t)

	export := Must(m.buyer.ExportReceipts(t.Context(), client.ReceiptFilter{}))(t)
	defer export.Close()
	rows := Must(csv.NewReader(export).ReadAll())(t)
	require.Len(t, rows, 1+513, "every match, past the longest page")
	assert.Equal(t, []string{"pact_violation", "true", "scribe", "acme", "'" + req.Task}, rows[1][1:6])
}
