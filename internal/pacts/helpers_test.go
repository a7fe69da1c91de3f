package pacts_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/internal/pacts"
	"github.com/surety-dev/surety/internal/pricing"
	"github.com/surety-dev/surety/protocol"
)

var (
	prices    = pricing.Embedded()
	draftedAt = time.Date(2026, 5, 4, 9, 0, 0, 0, time.UTC)
)

func read(t testing.TB, texts ...string) (records []*evidence.Record) {
	t.Helper()
	for _, text := range texts {
		record, err := evidence.Read(strings.NewReader(text))
		require.NoError(t, err)
		records = append(records, record)
	}
	return records
}

func parse(t testing.TB, list ...string) protocol.Pacts {
	t.Helper()
	p, err := pacts.Parse(protocol.PactList(list...))
	require.NoError(t, err)
	return p
}

func verify(t testing.TB, list []string, records ...*evidence.Record) pacts.Result {
	t.Helper()
	return pacts.Verify(pacts.Input{
		Pacts: parse(t, list...), Prices: prices, DraftedAt: draftedAt, Submissions: []pacts.Submission{{Role: pacts.RoleAgent, Records: records}},
	})
}
