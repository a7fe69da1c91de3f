package dashboard

import (
	"html/template"
	"time"

	"github.com/surety-dev/surety/protocol"
)

// svg marks a chart as markup. The package chart has escaped every text in it.
func svg(c interface{ SVG() string }) template.HTML { return template.HTML(c.SVG()) } //nolint:gosec // See above.

func floats(amounts []protocol.Money) (values []float64) {
	for _, amount := range amounts {
		values = append(values, amount.Float())
	}
	return values
}

// upTo returns 0, 1, 2… for an axis of n points.
func upTo(n int) (values []float64) {
	for i := range n {
		values = append(values, float64(i))
	}
	return values
}

// dayAxis names the points of an axis of days that starts on the given one.
func dayAxis(first string) func(float64) string {
	start, _ := time.Parse(time.DateOnly, first) // The API wrote it.
	return func(n float64) string { return start.AddDate(0, 0, int(n)).Format("2 Jan") }
}
