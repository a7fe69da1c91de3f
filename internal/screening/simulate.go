package screening

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Result is the mean of a scenario's runs.
type Result struct {
	Figures[float64]
	// Intervals are over the runs, or over the epochs of a single run. IntervalsOver says which.
	Intervals     Figures[*Interval] `json:"confidence_95"`
	IntervalsOver string             `json:"confidence_over"`
	Scenario      Scenario           `json:"scenario"`
	// Epochs are the means of each epoch, in which a figure with nothing to count is 0.
	Epochs []Figures[float64] `json:"epochs"`
}

// Progress is told how much of the whole work has just been done, as a share of 1. It is called from several goroutines.
type Progress func(share float64)

// Simulate runs a scenario's seeds in parallel. The result depends on the scenario alone.
func Simulate(ctx context.Context, s Scenario, progress Progress) (r Result, err error) {
	if err := s.Check(); err != nil {
		return r, err
	}
	runs, err := runAll(ctx, &s, progress)
	if err != nil {
		return r, err
	}
	r = summarise(s, runs)
	for n := range s.Epochs {
		r.Epochs = append(r.Epochs, figures(1, func(m metric) (mean float64) {
			for _, run := range runs {
				mean += ratio(m(&run[n]))
			}
			return mean / float64(len(runs))
		}))
	}
	return r, nil
}

func summarise(s Scenario, runs [][]tally) Result {
	r, samples := Result{Scenario: s, IntervalsOver: "seeds"}, runs
	if len(runs) == 1 {
		r.IntervalsOver, samples = "epochs", slices.Collect(slices.Chunk(runs[0], 1))
	}
	r.Figures = figures(s.Epochs, func(m metric) float64 { return m.mean(runs) })
	r.Intervals = figures(s.Epochs, func(m metric) *Interval { return m.interval(m.mean(runs), samples) })
	return r
}

func runAll(ctx context.Context, s *Scenario, progress Progress) ([][]tally, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	runs := make([][]tally, s.Seeds)
	for i := range runs {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(s.Seed+uint64(i), 0x5c4ee9)) //nolint:gosec // A simulation must be repeatable.
			var epoch func(int) tally
			if s.Choice == ByPayoffs {
				epoch = newPayoffsRun(s, random).epoch
			} else {
				epoch = newWeightsRun(s, random).epoch
			}
			runs[i] = make([]tally, s.Epochs)
			for n := 0; n < s.Epochs && ctx.Err() == nil; n++ {
				if runs[i][n] = epoch(n); progress != nil {
					progress(1 / float64(s.Seeds*s.Epochs))
				}
			}
			return ctx.Err()
		})
	}
	return runs, group.Wait()
}
