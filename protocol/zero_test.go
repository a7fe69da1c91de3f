package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surety-dev/surety/protocol"
)

func TestAStatedZeroIsWritten(t *testing.T) {
	assert.JSONEq(t, `{"max_cost_usd":"0"}`, string(protocol.Pacts{MaxCostUSD: new(protocol.MustMoney("0"))}.Spec()))
}
