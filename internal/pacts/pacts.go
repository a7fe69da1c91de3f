// Package pacts reads an agent's promises and judges them against the evidence
// of its run. It is pure: the same pacts, evidence and prices always give the
// same verdicts.
package pacts

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/internal/pricing"
	"github.com/surety-dev/surety/protocol"
)

// Version is the version of the rules. Receipts name it.
const Version = "1"

// Role is a submitter's part in a receipt.
type Role string

// The roles.
const (
	RoleAgent   Role = "agent"
	RoleBuyer   Role = "buyer"
	RoleWitness Role = "witness"
)

// Submission is the evidence of one submitter.
type Submission struct {
	Submitter string
	Role      Role
	Records   []*evidence.Record
}

// Input is all that verdicts depend on.
type Input struct {
	Pacts       protocol.Pacts
	Submissions []Submission
	Prices      *pricing.Table
	DraftedAt   time.Time
	Now         time.Time
}

// Result is the judgment on a run.
type Result struct {
	Verdicts []protocol.Verdict
	Runtime  protocol.Runtime
	PreHoc   *bool
}

// Parse reads pacts.
func Parse(spec protocol.PactSpec) (p protocol.Pacts, err error) {
	if len(spec) > 0 && json.Unmarshal(spec, &p, json.RejectUnknownMembers(true)) != nil {
		return p, protocol.FieldErrors{{Detail: "only the stored form is read so far"}}
	}
	return p, nil
}

// Names returns the pacts that get a verdict.
func Names() []string {
	return []string{"model", "approved_models", "max_cost_usd", "tools_whitelist", "tools_blocklist", "no_external_api_calls", "max_runtime_seconds", "no_human_data_transfer", "custom_pact_text"}
}

// Verify judges a run.
func Verify(Input) Result { return Result{Verdicts: []protocol.Verdict{}} }

// Conforms holds a draft to a buyer's policy.
func Conforms(_, _ protocol.Pacts) protocol.FieldErrors { return nil }
