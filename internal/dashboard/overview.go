package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/surety-dev/surety/internal/chart"
	"github.com/surety-dev/surety/internal/disputes"
	"github.com/surety-dev/surety/protocol"
)

// task is something that waits for the visitor.
type task struct{ Status, Link, What, Why string }

type overviewData struct {
	Stats                protocol.ViolationStats
	Empty                bool
	Tasks                []task
	ByDay, ByPact, Spend template.HTML
	Capped, OverCap      int
	SpentUSD, CapsUSD    protocol.Money
}

// The overview reads this many of the latest receipts, and lists this many tasks of each kind.
const overviewReceipts, tasksOfAKind = 100, 4

func overview(v *visit) (err error) {
	var d overviewData
	var latest protocol.Page[protocol.Receipt]
	if err := errors.Join(into(v, &d.Stats, "/v1/stats/violations"), into(v, &latest, fmt.Sprint("/v1/receipts?limit=", overviewReceipts))); err != nil {
		return err
	}
	if d.Tasks, err = waiting(v); err != nil {
		return err
	}
	days := chart.Lines{Title: "Violations by day", XLabel: "Day (UTC)", YLabel: "Violations", X: upTo(len(d.Stats.ByDay)), XText: dayAxis(d.Stats.ByDay[0].Name), WholeX: true, WholeY: true, Columns: true, Series: []chart.Series{{}}}
	for _, day := range d.Stats.ByDay {
		days.Series[0].Values = append(days.Series[0].Values, float64(day.Count))
	}
	pacts := chart.Bars{Title: "Violations by pact", XLabel: "Violations", Whole: true}
	for _, pact := range d.Stats.ByPact {
		pacts.Bars = append(pacts.Bars, chart.Bar{Label: pact.Name, Value: float64(pact.Count)})
	}
	d.Empty, d.ByDay, d.ByPact, d.Spend = len(latest.Data) == 0, svg(days), svg(pacts), svg(d.spend(latest.Data))
	return show(v, "overview", "Overview", &d)
}

// spend sums the receipts that have both a cap and a cost, and draws each agent's.
func (d *overviewData) spend(receipts []protocol.Receipt) chart.Bars {
	const mostAgents = 8
	spent, caps := map[string]protocol.Money{}, map[string]protocol.Money{}
	for _, r := range receipts {
		if r.Pacts.MaxCostUSD == nil || r.Runtime == nil || r.Runtime.CostUSD == nil {
			continue
		}
		cost, limit := *r.Runtime.CostUSD, *r.Pacts.MaxCostUSD
		d.Capped, d.SpentUSD, d.CapsUSD, spent[r.Agent], caps[r.Agent] = d.Capped+1, d.SpentUSD.Add(cost), d.CapsUSD.Add(limit), spent[r.Agent].Add(cost), caps[r.Agent].Add(limit)
		if cost.Cmp(limit) > 0 {
			d.OverCap++
		}
	}
	bars := chart.Bars{Title: "Spend against caps, by agent", XLabel: "Share of the caps spent (%)", Include: []float64{100}}
	for _, agent := range slices.Sorted(maps.Keys(caps)) {
		if !caps[agent].Zero() {
			bars.Bars = append(bars.Bars, chart.Bar{Label: agent, Value: 100 * spent[agent].Float() / caps[agent].Float(), Text: usd(new(spent[agent].Round(2))) + " of " + usd(new(caps[agent]))})
		}
	}
	slices.SortStableFunc(bars.Bars, func(a, b chart.Bar) int { return cmp.Compare(b.Value, a.Value) })
	bars.Bars = bars.Bars[:min(mostAgents, len(bars.Bars))]
	return bars
}

// waiting lists what the visitor can act on now, among the latest of each kind.
func waiting(v *visit) (tasks []task, err error) {
	var violations, drafts protocol.Page[protocol.Receipt]
	var own, queue protocol.Page[protocol.Dispute]
	var offers protocol.Page[protocol.Offer]
	if v.Me.IsJudge() {
		err = into(v, &queue, "/v1/disputes?queue=true&limit=10")
	}
	if !v.Me.Admin {
		err = errors.Join(err, into(v, &violations, "/v1/receipts?pact_violation=true&buyer="+v.Me.Handle), into(v, &drafts, "/v1/receipts?status=draft&buyer="+v.Me.Handle),
			into(v, &own, "/v1/disputes"), into(v, &offers, "/v1/offers?limit=10"))
	}
	kinds := map[string]int{}
	add := func(t task) {
		if kinds[t.Status]++; kinds[t.Status] <= tasksOfAKind {
			tasks = append(tasks, t)
		}
	}
	for _, d := range queue.Data {
		add(task{string(d.Status), "/disputes/" + d.ID, d.Reason, "A dispute with " + d.Agent + " needs a ruling"})
	}
	for _, r := range violations.Data {
		if r.Unsigned.DisputeID == nil && v.site.Clock().Sub(*r.ClosedAt) < v.site.DisputeWindow {
			add(task{"violated", "/receipts/" + r.ID, r.Task, r.Agent + " " + complaint(r.Verdicts)})
		}
	}
	for _, r := range drafts.Data {
		if r.Unsigned.AcceptedAt == nil {
			add(task{"draft", "/receipts/" + r.ID, r.Task, r.Agent + " asks you to accept its pacts"})
		}
	}
	for _, d := range own.Data {
		if mayAppeal(v, &d) {
			add(task{"ruling", "/disputes/" + d.ID, d.Reason, "It went against you. You can appeal until " + when(d.DueAt)})
		}
	}
	for _, o := range offers.Data {
		add(task{"offer", "/engagements/" + o.EngagementID, o.Title, o.Buyer + " offers " + usd(&o.ValueUSD)})
	}
	return tasks, err
}

func complaint(verdicts []protocol.Verdict) string {
	var broken []string
	for _, v := range verdicts {
		if v.Outcome == protocol.Violated {
			broken = append(broken, v.Pact)
		}
	}
	return "broke " + strings.Join(broken, " and ")
}

func mayAppeal(v *visit, d *protocol.Dispute) bool {
	return !d.Final && d.Status != protocol.DisputeAppealed && v.Is(disputes.Loser(d))
}
