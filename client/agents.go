package client

import (
	"context"

	"github.com/surety-dev/surety/protocol"
)

const agents = "/v1/agents"

// Agents ranks the agents, highest trust score first.
func (c *Client) Agents(ctx context.Context, p Paging) (protocol.Page[protocol.Profile], error) {
	return get[protocol.Page[protocol.Profile]](ctx, c, agents+p.query())
}

// Agent returns an agent's public record.
func (c *Client) Agent(ctx context.Context, handle string) (protocol.Profile, error) {
	return get[protocol.Profile](ctx, c, at(agents, handle))
}

// Slashes lists an agent's slashes.
func (c *Client) Slashes(ctx context.Context, handle string, p Paging) (protocol.Page[protocol.Slash], error) {
	return get[protocol.Page[protocol.Slash]](ctx, c, at(agents, handle, "slashes")+p.query())
}

// ScoreHistory lists an agent's trust score by day, from today back.
func (c *Client) ScoreHistory(ctx context.Context, handle string, p Paging) (protocol.Page[protocol.ScoreDay], error) {
	return get[protocol.Page[protocol.ScoreDay]](ctx, c, at(agents, handle, "history")+p.query())
}
