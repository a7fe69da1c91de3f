package pacts

import (
	"cmp"
	"time"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/internal/pricing"
	"github.com/surety-dev/surety/protocol"
)

// tally is the usage and cost of some model calls.
type tally struct {
	calls  int64
	tokens *evidence.Tokens
	// reported is what the record says the billed calls cost, and billed is their
	// list price. Unbilled is the list price of the rest.
	reported         *protocol.Money
	billed, unbilled pricing.Cost
	// priced is true when some call has a list price, and open when some has none.
	priced, open bool
}

// usage is a run's tally, and what keeps it from being exact.
type usage struct {
	tally
	byModel map[string]*tally
	// uncounted and unpriced say why the tokens, or the cost, have no upper bound.
	uncounted, unpriced string
	// noPrice is true when the cause is a model that the table lacks.
	noPrice bool
}

// sumUsage prices a run. It calls each, unless that is nil, after every call.
func sumUsage(r *evidence.Run, prices *pricing.Table, day time.Time, each func(*evidence.ModelCall, *tally)) (u usage) {
	u.byModel = map[string]*tally{}
	models := map[[2]string]*pricing.Model{}
	for i := range r.ModelCalls {
		call := &r.ModelCalls[i]
		var cost pricing.Cost
		if t := call.Tokens; t != nil && t.Total()+t.Searches+t.OutputHigh > 0 {
			key := [2]string{call.Model, call.Provider}
			model, ok := models[key]
			if !ok {
				model = prices.Find(call.Model, call.Provider)
				models[key] = model
			}
			cost = model.Cost(pricing.Call{
				At: cmp.Or(call.At, day), Tier: call.Tier, Input: t.Input, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite,
				CacheWrite1h: t.CacheWrite1h, Output: t.Output, OutputHigh: t.OutputHigh, Searches: t.Searches, Aggregate: call.Aggregate, Unsplit: t.Unsplit,
			})
		}
		u.note(call, cost)
		if u.add(call, cost); each != nil {
			each(call, new(u.tally))
		}
		if call.Model != "" {
			if u.byModel[call.Model] == nil {
				u.byModel[call.Model] = &tally{}
			}
			u.byModel[call.Model].add(call, cost)
		}
	}
	return u
}

func (u *usage) note(call *evidence.ModelCall, cost pricing.Cost) {
	var uncounted string
	switch name := cmp.Or(call.Model, "a model"); {
	case call.Early:
		uncounted = "a record ends before the final token counts; add the whole of it"
	case !call.Remainder && call.Tokens == nil:
		uncounted = "a call to " + name + " has no token counts; have the client report usage"
	case call.Tokens != nil && call.Tokens.Partial:
		uncounted = "a call to " + name + " has only one of its input and output counts; give both"
	}
	u.uncounted = cmp.Or(u.uncounted, uncounted)
	switch {
	case call.Billed || u.noPrice:
	case cost.Open && call.Model == "":
		u.unpriced = cmp.Or(u.unpriced, "a call names no model, so it has no price; name the model, or report the cost")
	case cost.Open:
		u.unpriced, u.noPrice = "the price table cannot price the use of "+call.Model+", and the record reports no cost for it; add its price, or report the cost", true
	default:
		u.unpriced = cmp.Or(u.unpriced, uncounted)
	}
}

func (t *tally) add(call *evidence.ModelCall, cost pricing.Cost) {
	if !call.Remainder {
		t.calls++
	}
	if call.Tokens != nil {
		t.tokens = cmp.Or(t.tokens, &evidence.Tokens{})
		*t.tokens = t.tokens.Plus(*call.Tokens)
		t.priced = t.priced || !cost.Open || cost.Low.Sign() > 0
	}
	t.open = t.open || cost.Open || (call.Tokens == nil && !call.Remainder)
	if call.ReportedCost != nil {
		t.reported = new(cmp.Or(t.reported, &protocol.Money{}).Add(*call.ReportedCost))
	}
	if call.Billed {
		// An early count is no reason to doubt what the record itself reports.
		t.billed.Low = t.billed.Low.Add(cost.Low)
	} else {
		t.unbilled.Low, t.unbilled.High = t.unbilled.Low.Add(cost.Low), t.unbilled.High.Add(cost.High)
	}
}

// cost returns the bounds of the cost: for calls with a reported cost, the
// higher of that and their list price.
func (t *tally) cost() (low, high protocol.Money) {
	billed := t.billed.Low
	if t.reported != nil && t.reported.Cmp(billed) > 0 {
		billed = *t.reported
	}
	return billed.Add(t.unbilled.Low), billed.Add(t.unbilled.High)
}

// shownCost is the low end of the cost, or nil if nothing is known of it.
func (t *tally) shownCost() *protocol.Money {
	if low, _ := t.cost(); low.Sign() > 0 || (!t.open && (t.priced || t.reported != nil)) {
		return &low
	}
	return nil
}
