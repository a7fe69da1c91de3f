package client

import (
	"context"

	"github.com/surety-dev/surety/protocol"
)

// NewSpendToken makes the token with which a draft's agent calls this account's gateways.
func (c *Client) NewSpendToken(ctx context.Context, id string) (protocol.SpendToken, error) {
	return act[protocol.SpendToken](ctx, c, at("/v1/receipts", id, "spend-token"))
}

// Budget returns the pacts and the spending behind a spend token.
func (c *Client) Budget(ctx context.Context, token string) (protocol.Budget, error) {
	return post[protocol.Budget](ctx, c, at("/v1/receipts", protocol.ReceiptOfSpendToken(token), "budget"), protocol.BudgetRequest{Token: token})
}

// Reserve holds a model call's worst case against a draft's cap.
func (c *Client) Reserve(ctx context.Context, req protocol.ReservationRequest) (protocol.Reservation, error) {
	return post[protocol.Reservation](ctx, c, at("/v1/receipts", protocol.ReceiptOfSpendToken(req.Token), "reservations"), req)
}

// SettleCall says how a model call ended.
func (c *Client) SettleCall(ctx context.Context, id string, s protocol.Settlement) (protocol.Budget, error) {
	return post[protocol.Budget](ctx, c, at("/v1/receipts", id, "settlements"), s)
}
