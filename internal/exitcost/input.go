package exitcost

import (
	"fmt"

	"github.com/surety-dev/surety/protocol"
)

// Reader reads a request's numbers, and gathers every fault in them.
type Reader struct{ Bad protocol.FieldErrors }

// Cents returns an amount, or otherwise if it is nil.
func (r *Reader) Cents(pointer string, amount *protocol.Money, otherwise int64) int64 {
	switch {
	case amount == nil:
		return otherwise
	case amount.Sign() < 0:
		r.Bad.Add(pointer, "cannot be negative")
	case amount.Cmp(Dollars(MaxCents)) > 0:
		r.Bad.Add(pointer, "is at most "+Dollars(MaxCents).String())
	case !amount.Truncate(2).Equal(*amount):
		r.Bad.Add(pointer, "is in whole cents: at most 2 digits after the point")
	default:
		micros, _ := amount.InMicros() // It is in range.
		return micros / 10_000
	}
	return 0
}

// Number returns a whole number from 0 to most, or otherwise if it is nil.
func (r *Reader) Number(pointer string, n *int64, most, otherwise int64) int64 {
	if n == nil {
		return otherwise
	}
	if *n < 0 || *n > most {
		r.Bad.Add(pointer, fmt.Sprintf("is from 0 to %d", most))
		return otherwise
	}
	return *n
}

// Policy reads the policy of a contract or a quote.
func (r *Reader) Policy(p protocol.ExitPolicy) Policy {
	if p.MaxAcceptableAsymmetry != nil || p.MaxAcceptableCostToValue != nil {
		r.Bad.Add("/policy", "max_acceptable_asymmetry and max_acceptable_cost_to_value are for summary terms; use max_asymmetry_usd and max_cost_to_value_bp")
	}
	return Policy{
		MaxAsymmetry:   r.Cents("/policy/max_asymmetry_usd", p.MaxAsymmetryUSD, -1),
		MaxCostToValue: r.Number("/policy/max_cost_to_value_bp", p.MaxCostToValueBP, maxFactor, 5000),
		MaxRise:        r.Number("/policy/max_rise_bp", p.MaxRiseBP, maxFactor, 2500),
		ValueFloor:     r.Number("/policy/value_floor_bp", p.ValueFloorBP, Whole, 5000),
		ClearMargin:    r.Number("/policy/clear_margin", p.ClearMargin, maxFactor, 4),
	}
}

// Dollars returns cents as an amount.
func Dollars(cents int64) protocol.Money { return protocol.NewMoney(cents, -2) }

// AllDollars returns a list of cents as amounts.
func AllDollars(cents []int64) []protocol.Money {
	amounts := make([]protocol.Money, len(cents))
	for i, c := range cents {
		amounts[i] = Dollars(c)
	}
	return amounts
}

// Evaluate judges summary terms or a full contract. Its error is a protocol.FieldErrors.
func Evaluate(req protocol.EvaluationRequest) (protocol.Evaluation, error) {
	switch {
	case (req.Terms == nil) == (req.Contract == nil):
		return protocol.Evaluation{}, protocol.FieldErrors{{Detail: "give either terms or contract"}}
	case req.Terms != nil:
		return evaluateTerms(*req.Terms, req.Policy)
	}
	return evaluateContract(*req.Contract, req.Policy)
}

func (r *Reader) id(pointer string, id *string) string {
	if id == nil {
		return ""
	}
	if len(*id) > MaxIDBytes {
		r.Bad.Add(pointer, fmt.Sprintf("has at most %d bytes", MaxIDBytes))
	}
	return *id
}
