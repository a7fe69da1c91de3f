package pacts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/protocol"
)

// Limits on a timeline.
const (
	MaxTimelineCalls = 300
	MaxSpendPoints   = 200
)

// Timeline lists one submission's calls, and marks those that some verdicts blame.
func Timeline(in Input, s Submission, verdicts []protocol.Verdict) (line protocol.TimelineRun) {
	r := in.runOf(s)
	var calls []protocol.TimelineCall
	var tokens, tools int64
	add := func(c protocol.TimelineCall, at time.Time) {
		if !at.IsZero() {
			c.At = &at
		}
		for _, v := range verdicts {
			if v.Outcome == protocol.Violated && !c.Denied && breaks(c, v, &in.Pacts, tokens, tools) {
				c.Broke = append(c.Broke, v.Pact)
			}
		}
		calls = append(calls, c)
	}
	n, every := 0, len(r.ModelCalls)/MaxSpendPoints+1
	sumUsage(r.Run, in.Prices, cmp.Or(r.Start, in.DraftedAt, in.Now), func(call *evidence.ModelCall, soFar *tally) {
		c := protocol.TimelineCall{Kind: "model", Name: call.Model, Ref: call.Ref}
		if low, _ := soFar.cost(); low.Sign() > 0 {
			c.SpentUSD = &low
		}
		if call.Tokens != nil {
			c.Tokens, tokens = new(call.Tokens.Total()), soFar.tokens.Total()
		}
		if n++; c.SpentUSD != nil && (n%every == 0 || n == len(r.ModelCalls)) {
			line.Spend = append(line.Spend, protocol.SpendPoint{Calls: n, SpentUSD: *c.SpentUSD})
		}
		if call.Remainder {
			c.Kind = "total"
		}
		add(c, call.At)
	})
	for _, call := range r.ToolCalls {
		if !call.Denied {
			tools++
		}
		add(protocol.TimelineCall{Kind: "tool", Name: call.Name, Denied: call.Denied, Ref: call.Ref}, call.At)
	}
	for _, call := range r.NetCalls {
		if !call.ToModel {
			add(protocol.TimelineCall{Kind: "network", Name: call.Reach.Host, Ref: call.Ref}, call.At)
		}
	}
	line.Calls, line.Omitted = shorten(calls), max(0, len(calls)-MaxTimelineCalls)
	return line
}

// breaks reports whether a call is to blame for a violated verdict, given the tokens and tool calls up to it.
// The verdict's own places are not enough: one line can hold several calls, a limit points at the calls
// within it too, and only the first places are listed.
func breaks(c protocol.TimelineCall, v protocol.Verdict, p *protocol.Pacts, tokens, tools int64) bool {
	isModel := c.Kind == "model" || c.Kind == "total"
	named := slices.ContainsFunc(v.Offenders, func(name string) bool { return strings.EqualFold(name, c.Name) })
	switch v.Pact {
	case "max_cost_usd":
		return c.SpentUSD != nil && c.SpentUSD.Cmp(*p.MaxCostUSD) > 0
	case "max_tokens":
		return isModel && tokens > *p.MaxTokens
	case "max_tool_calls":
		return c.Kind == "tool" && tools > *p.MaxToolCalls
	case "model", "approved_models":
		return isModel && named
	case "tools_whitelist", "tools_blocklist":
		return c.Kind == "tool" && named
	case "no_external_api_calls", "allowed_hosts", "no_human_data_transfer":
		return !isModel && slices.Contains(v.Calls, c.Ref)
	}
	return false
}

// shorten puts calls in order, those with no time last, and keeps the offending ones and then the first.
func shorten(calls []protocol.TimelineCall) []protocol.TimelineCall {
	never := time.Unix(1<<40, 0)
	slices.SortStableFunc(calls, func(a, b protocol.TimelineCall) int { return cmp.Or(a.At, &never).Compare(*cmp.Or(b.At, &never)) })
	for i := range calls {
		calls[i].N = i + 1
	}
	slices.SortStableFunc(calls, func(a, b protocol.TimelineCall) int { return min(1, len(b.Broke)) - min(1, len(a.Broke)) })
	calls = calls[:min(len(calls), MaxTimelineCalls)]
	slices.SortFunc(calls, func(a, b protocol.TimelineCall) int { return a.N - b.N })
	return calls
}
