package demo

import (
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/protocol"
)

func (c character) pacts(more ...string) protocol.PactSpec {
	return protocol.PactList(append(more, "model="+c.model, "max_cost_usd=2", "tools_whitelist=read_file,search,write_file", "no_external_api_calls=true")...)
}

// call is one call of a native record.
type call struct {
	At           time.Time `json:"at"`
	Model        string    `json:"model,omitzero"`
	InputTokens  int       `json:"input_tokens,omitzero"`
	OutputTokens int       `json:"output_tokens,omitzero"`
	Name         string    `json:"name,omitzero"`
	URL          string    `json:"url,omitzero"`
}

// run makes up a native record. A lapse is a loop that overspends, a tool off the list, or a call outside.
func (c character) run(random *rand.Rand, at time.Time, lapse bool) protocol.RawJSON {
	var r struct {
		Models    []call    `json:"model_calls"`
		Tools     []call    `json:"tool_calls"`
		External  []call    `json:"external_calls"`
		StartedAt time.Time `json:"started_at"`
		EndedAt   time.Time `json:"ended_at"`
		Output    string    `json:"output"`
	}
	turns, growth, fault := 4+random.IntN(4), 9000, -1
	if lapse {
		fault = random.IntN(4)
	}
	if fault == 0 || fault == 1 || (lapse && c.lapses == 1) {
		turns, growth = 11, 15_000
	}
	r.StartedAt = at
	tick := func() time.Time { at = at.Add(time.Duration(2+random.IntN(9)) * time.Second); return at }
	for turn := range turns {
		r.Models = append(r.Models, call{At: tick(), Model: c.model, InputTokens: 12_000 + turn*growth + random.IntN(3000), OutputTokens: 400 + random.IntN(1500)})
		tool := []string{"read_file", "search", "write_file"}[min(2, turn*3/turns)]
		if turn == 2 && (fault == 2 || (lapse && c.lapses == 1)) {
			tool = "run_shell"
		}
		if r.Tools = append(r.Tools, call{At: tick(), Name: tool}); turn == 3 && fault == 3 {
			r.External = append(r.External, call{At: tick(), URL: "https://enrich.example.net/v1/people"})
		}
	}
	r.EndedAt, r.Output = tick(), "Tickets rose by 12% and refunds fell by 3%."
	data, _ := json.Marshal(r) // It has only strings, numbers and times.
	return data
}
