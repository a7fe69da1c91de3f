package pacts

import (
	"strconv"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/protocol"
)

var maxRuntimePact = kind{
	name: "max_runtime_seconds", example: "600",
	description: "From the first event to the last takes at most this long.",
	parse: func(p *protocol.Pacts, v value) error {
		limit, err := v.limit()
		if err == nil {
			seconds, _ := strconv.ParseFloat(limit.String(), 64) // A decimal in range always parses.
			p.MaxRuntimeSeconds = &seconds
		}
		return err
	},
	in:    func(p *protocol.Pacts) bool { return p.MaxRuntimeSeconds != nil },
	judge: judgeDuration,
	meets: func(policy, draft *protocol.Pacts) bool {
		return draft.MaxRuntimeSeconds != nil && *draft.MaxRuntimeSeconds <= *policy.MaxRuntimeSeconds
	},
}

const noTimes = "the evidence does not say how long the run took; add a record with times"

func judgeDuration(p *protocol.Pacts, r *run) (f finding) {
	f.Limit = strconv.FormatFloat(*p.MaxRuntimeSeconds, 'f', -1, 64)
	if r.Duration == nil {
		f.lacks(r.gap(evidence.Time))
		f.lacks(noTimes)
		return f
	}
	micros := r.Duration.Microseconds()
	if f.observe(protocol.Micros(micros)); float64(micros)/1e6 > *p.MaxRuntimeSeconds {
		f.Outcome, f.Calls, f.Reason = protocol.Violated, r.TimeRefs, "ran for "+f.Observed+" s, over the limit of "+f.Limit+" s"
	}
	f.lacks(r.gap(evidence.Time))
	return f.otherwiseHeld("ran for " + f.Observed + " s of at most " + f.Limit + " s")
}
