package pacts

import (
	"slices"
	"time"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/internal/pricing"
	"github.com/surety-dev/surety/protocol"
)

// breach returns the first verdict that the records violate, or nil.
func breach(p protocol.Pacts, records ...*evidence.Record) *protocol.Verdict {
	r := &run{Run: evidence.Combine(records...), role: RoleAgent}
	for i := range kinds {
		if k := &kinds[i]; k.judge != nil && k.in(&p) {
			if f := k.judge(&p, r); f.violated() {
				f.Pact = k.name
				return &f.Verdict
			}
		}
	}
	return nil
}

// ModelBreach returns the verdict that a call to a model would violate, or nil.
func ModelBreach(p protocol.Pacts, model string) *protocol.Verdict {
	return breach(protocol.Pacts{Model: p.Model, ApprovedModels: p.ApprovedModels}, &evidence.Record{ModelCalls: []evidence.ModelCall{{ID: "next", Model: model}}})
}

// ToolBreach returns the verdict that one more tool call would violate, or nil.
// Earlier records bear on max_tool_calls alone: an old breach is not this call's.
func ToolBreach(p protocol.Pacts, call evidence.ToolCall, earlier ...*evidence.Record) *protocol.Verdict {
	next := &evidence.Record{ToolCalls: []evidence.ToolCall{call}}
	alone := protocol.Pacts{
		ToolsWhitelist: p.ToolsWhitelist, ToolsBlocklist: p.ToolsBlocklist, NoExternalAPICalls: p.NoExternalAPICalls, AllowedHosts: p.AllowedHosts,
		NoHumanDataTransfer: p.NoHumanDataTransfer, LocalTools: p.LocalTools, LocalHosts: p.LocalHosts,
	}
	if v := breach(alone, next); v != nil || p.MaxToolCalls == nil {
		return v
	}
	return breach(protocol.Pacts{MaxToolCalls: p.MaxToolCalls}, append(slices.Clip(earlier), next)...)
}

// CostOf returns the most that max_cost_usd can count for a record's calls, and
// false if it has no such bound.
func CostOf(record *evidence.Record, prices *pricing.Table, at time.Time) (protocol.Money, bool) {
	u := sumUsage(evidence.Combine(record), prices, at, nil)
	_, high := u.cost()
	return high, u.calls > 0 && u.unpriced == "" && u.uncounted == ""
}
