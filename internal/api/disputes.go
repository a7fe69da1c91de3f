package api

import (
	"io"

	"github.com/surety-dev/surety/internal/disputes"
	"github.com/surety-dev/surety/protocol"
)

func (a *API) disputeRoutes() []route {
	const one = "/v1/disputes/{id}"
	s := a.Disputes
	return []route{
		{method: "POST", path: "/v1/disputes", serve: created(with(func(r *request, body protocol.DisputeRequest) (*protocol.Dispute, error) {
			return s.File(r.ctx, r.caller, body)
		}))},
		{method: "GET", path: "/v1/disputes", query: paged("status", "agent", "buyer", "receipt_id", "queue"), serve: ok(a.listDisputes)},
		{method: "GET", path: one, serve: ok(func(r *request) (*protocol.Dispute, error) { return s.Get(r.ctx, r.caller, r.path("id")) })},
		{method: "POST", path: one + "/evidence", transfer: true, serve: created(upload(func(r *request, body io.Reader) (*protocol.Dispute, error) {
			return s.AddEvidence(r.ctx, r.caller, r.path("id"), body)
		}))},
		{method: "GET", path: one + "/evidence/{digest}", transfer: true, serve: download(func(r *request) (io.ReadCloser, error) {
			return s.ReadEvidence(r.ctx, r.caller, r.path("id"), r.path("digest"))
		})},
		{method: "POST", path: one + "/withdraw", serve: ok(with(func(r *request, body protocol.WithdrawRequest) (*protocol.Dispute, error) {
			return s.Withdraw(r.ctx, r.caller, r.path("id"), body)
		}))},
		{method: "POST", path: one + "/ruling", serve: ok(with(func(r *request, body protocol.RulingRequest) (*protocol.Dispute, error) {
			return s.Rule(r.ctx, r.caller, r.path("id"), body)
		}))},
		{method: "POST", path: one + "/appeal", serve: ok(with(func(r *request, body protocol.ReasonRequest) (*protocol.Dispute, error) {
			return s.Appeal(r.ctx, r.caller, r.path("id"), body)
		}))},
		{method: "POST", path: one + "/settle", serve: ok(with(func(r *request, _ empty) (*protocol.Dispute, error) {
			return s.Settle(r.ctx, r.caller, r.path("id"))
		}))},
	}
}

func (a *API) listDisputes(r *request) (protocol.Page[*protocol.Dispute], error) {
	q := &r.query
	filter := disputes.Filter{Status: q.oneOf("status", "status", disputes.Statuses), Agent: q.handle("agent"), Buyer: q.handle("buyer"), Subject: q.handle("receipt_id")}
	if queue := q.boolean("queue"); queue != nil {
		filter.Queue = *queue
	}
	paging := q.paging()
	if err := q.err(); err != nil {
		return protocol.Page[*protocol.Dispute]{}, err
	}
	return a.Disputes.List(r.ctx, r.caller, filter, paging)
}
