package api

import "github.com/surety-dev/surety/protocol"

func (a *API) spendRoutes() []route {
	const path = "/v1/receipts/{id}"
	s := a.Receipts
	return []route{
		{method: "POST", path: path + "/spend-token", repeatable: true, serve: created(func(r *request) (protocol.SpendToken, error) {
			return s.NewSpendToken(r.ctx, r.caller, r.path("id"))
		})},
		{method: "POST", path: path + "/budget", repeatable: true, serve: ok(with(func(r *request, body protocol.BudgetRequest) (protocol.Budget, error) {
			return s.Budget(r.ctx, r.caller, r.path("id"), body)
		}))},
		{method: "POST", path: path + "/reservations", repeatable: true, serve: ok(with(func(r *request, body protocol.ReservationRequest) (protocol.Reservation, error) {
			return s.Reserve(r.ctx, r.caller, r.path("id"), body)
		}))},
		{method: "POST", path: path + "/settlements", repeatable: true, serve: ok(with(func(r *request, body protocol.Settlement) (protocol.Budget, error) {
			return s.Settle(r.ctx, r.caller, r.path("id"), body)
		}))},
	}
}
