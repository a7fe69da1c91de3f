package pacts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surety-dev/surety/examples"
	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/internal/pacts"
	"github.com/surety-dev/surety/internal/pricing"
	"github.com/surety-dev/surety/protocol"
)

func TestATimelineBlamesOnlyTheCallsThatBrokeAPact(t *testing.T) {
	record, err := evidence.Read(strings.NewReader(examples.Transcript))
	require.NoError(t, err)
	for pact, want := range map[string]string{
		"max_cost_usd=0.75": "7 9", "no_external_api_calls=true": "6", "tools_whitelist=read,write": "6", "max_tool_calls=3": "8", "max_cost_usd=1": "", "model=gpt-4o": "1 3 5 7 9",
	} {
		run := pacts.Submission{Role: pacts.RoleAgent, Records: []*evidence.Record{record}}
		in := pacts.Input{Prices: pricing.Embedded(), Submissions: []pacts.Submission{run}}
		in.Pacts, err = pacts.Parse(protocol.PactList(pact))
		require.NoError(t, err)
		var blamed []string
		for _, call := range pacts.Timeline(in, run, pacts.Verify(in).Verdicts).Calls {
			if call.Broke != nil {
				blamed = append(blamed, fmt.Sprint(call.N))
			}
		}
		assert.Equal(t, want, strings.Join(blamed, " "), pact)
	}
}
