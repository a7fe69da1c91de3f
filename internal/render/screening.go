package render

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/surety-dev/surety/internal/chart"
	"github.com/surety-dev/surety/internal/screening"
	"github.com/surety-dev/surety/protocol"
)

func fixed(places int) func(float64) string {
	return func(v float64) string { return strconv.FormatFloat(v, 'f', places, 64) }
}

// Simulation prints each metric with its interval.
func Simulation(w io.Writer, r screening.Result) {
	s := r.Scenario
	fmt.Fprintf(w, "Choice by %s; %d epochs of %d steps; seeds: %d, from %d.\n\n", s.Choice, s.Epochs, s.Steps, s.Seeds, s.Seed)
	rows, intervals := [][]string{{"METRIC", "MEAN", "95% INTERVAL, OVER " + map[string]string{"seeds": "SEEDS", "epochs": "EPOCHS"}[r.IntervalsOver]}}, r.Intervals.List()
	for i, m := range r.List() {
		rows = append(rows, []string{m.Name, fixed(3)(m.Value), Or(intervals[i].Value, func(i screening.Interval) string { return fixed(3)(i.Low) + " to " + fixed(3)(i.High) }, "-")})
	}
	if Table(w, rows...); s.Choice == screening.ByWeights {
		fmt.Fprintln(w, "\nThese agents choose by weights that follow their type, and no bond is taken. Try --choice payoffs.")
	}
}

// SimulationRows returns a header, and a row for each epoch.
func SimulationRows(r screening.Result) [][]string {
	rows := [][]string{{"epoch"}}
	for _, m := range r.List() {
		rows[0] = append(rows[0], m.Name)
	}
	for n, epoch := range r.Epochs {
		row := []string{strconv.Itoa(n + 1)}
		for _, m := range epoch.List() {
			row = append(row, fixed(6)(m.Value))
		}
		rows = append(rows, row)
	}
	return rows
}

// SimulationPlots returns SVG charts, by the name of their file.
func SimulationPlots(r screening.Result) map[string]string {
	type epoch = screening.Figures[float64]
	series := func(name string, value func(epoch) float64) chart.Series {
		s := chart.Series{Name: name}
		for _, e := range r.Epochs {
			s.Values = append(s.Values, value(e))
		}
		return s
	}
	plot := func(title string, list ...chart.Series) string {
		lines := chart.Lines{Title: title, XLabel: "Epoch", YLabel: title, WholeX: true, Series: list}
		for n := range r.Epochs {
			lines.X = append(lines.X, float64(n+1))
		}
		return lines.SVG()
	}
	byPool := func(title string, values func(epoch) map[protocol.Pool]float64) string {
		var list []chart.Series
		for _, pool := range screening.Pools {
			list = append(list, series(string(pool), func(e epoch) float64 { return values(e)[pool] }))
		}
		return plot(title, list...)
	}
	return map[string]string{
		"separation.svg": plot("Share", series("separation", func(e epoch) float64 { return e.SeparationQuality }),
			series("infiltration", func(e epoch) float64 { return e.InfiltrationRate }), series("exploit rate", func(e epoch) float64 { return e.ExploitRate })),
		"quality.svg":  byPool("Mean quality", func(e epoch) map[protocol.Pool]float64 { return e.PoolAvgQuality }),
		"toxicity.svg": byPool("Toxicity", func(e epoch) map[protocol.Pool]float64 { return e.PoolToxicity }),
		"welfare.svg":  byPool("Mean welfare", func(e epoch) map[protocol.Pool]float64 { return e.PoolWelfare }),
	}
}

// FrontierRows returns a header, and a row for each audit rate.
func FrontierRows(f screening.Frontier) [][]string {
	rows := [][]string{{"audit_rate", "bond", "closed_form", "measured", "cost", "separation", "infiltration", "exploit_rate"}}
	for _, p := range f.Points {
		cost := ""
		if p.Bond != nil {
			cost = fixed(3)(p.Cost)
		}
		rows = append(rows, []string{
			fixed(-1)(p.AuditRate), Or(p.Bond, fixed(2), "none"), Or(p.ClosedForm, fixed(2), "none"), Or(p.Measured, fixed(2), "none"), cost,
			fixed(2)(p.SeparationQuality), fixed(2)(p.InfiltrationRate), fixed(2)(p.ExploitRate),
		})
	}
	return rows
}

// Frontier prints the sweep, and the cheapest terms.
func Frontier(w io.Writer, f screening.Frontier) {
	Table(w, FrontierRows(f)...)
	if fmt.Fprintf(w, "\nHonest agents leave at a bond of %.2f.\n", f.HonestLimit); f.Terms == nil {
		fmt.Fprintln(w, "At none of these audit rates does a smaller bond stop exploits.")
		return
	}
	fmt.Fprintf(w, "The cheapest terms that stop exploits: a bond of %s, with an audit rate of %v. Adversaries still join, and behave.\n", f.Terms.BondFloorUSD, f.Terms.AuditRate)
}

// FrontierPlots returns the frontier's chart, by the name of its file.
func FrontierPlots(f screening.Frontier) map[string]string {
	lines := chart.Lines{Title: "The least bond that stops exploits", XLabel: "Audit rate", YLabel: "Bond", Series: []chart.Series{{Name: "least bond"}, {Name: "honest agents leave"}}}
	for _, p := range f.Points {
		bond := math.NaN()
		if p.Bond != nil {
			bond = *p.Bond
		}
		lines.X, lines.Series[0].Values, lines.Series[1].Values = append(lines.X, p.AuditRate), append(lines.Series[0].Values, bond), append(lines.Series[1].Values, f.HonestLimit)
	}
	return map[string]string{"frontier.svg": lines.SVG()}
}
