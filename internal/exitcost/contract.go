package exitcost

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/protocol"
)

type side struct{ fee, penalty, minimum, payment, growth, value int64 }

type contract struct {
	id            string
	periods       int64
	commitment    int64
	session, peer side
}

func (r *Reader) side(at string, s protocol.Side) side {
	return side{
		fee: r.Cents(at+"/termination_fee_usd", s.TerminationFeeUSD, 0), penalty: r.Cents(at+"/penalty_per_period_usd", s.PenaltyPerPeriodUSD, 0),
		minimum: r.Cents(at+"/minimum_commitment_usd", s.MinimumCommitmentUSD, 0), payment: r.Cents(at+"/payment_per_period_usd", s.PaymentPerPeriodUSD, 0),
		growth: r.Number(at+"/growth_bp", s.GrowthBP, Whole, 0), value: r.Cents(at+"/value_per_period_usd", s.ValuePerPeriodUSD, 0),
	}
}

func (s side) wire() protocol.Side {
	return protocol.Side{
		TerminationFeeUSD: new(Dollars(s.fee)), PenaltyPerPeriodUSD: new(Dollars(s.penalty)), MinimumCommitmentUSD: new(Dollars(s.minimum)),
		PaymentPerPeriodUSD: new(Dollars(s.payment)), GrowthBP: &s.growth, ValuePerPeriodUSD: new(Dollars(s.value)),
	}
}

func (c contract) wire() protocol.Contract {
	return protocol.Contract{ContractID: &c.id, Periods: int(c.periods), PeerCommitmentUSD: new(Dollars(c.commitment)), Session: c.session.wire(), Peer: c.peer.wire()}
}

// over returns the cost of leaving, and the value that remains, after each number
// of finished periods. Reaching the end is completion, and is free.
func (s side) over(periods int64) (costs, values []int64) {
	grown, scale := big.NewInt(1), big.NewInt(1)
	for t := range periods {
		cost := s.fee + s.penalty*(periods-t) + max(0, s.minimum-s.payment*t)
		if s.growth > 0 {
			exact := new(big.Int).Mul(big.NewInt(cost), grown)
			if cost = Ceiling; exact.Quo(exact, scale).IsInt64() {
				cost = min(exact.Int64(), Ceiling)
			}
			grown.Mul(grown, big.NewInt(Whole+s.growth))
			scale.Mul(scale, big.NewInt(Whole))
		}
		costs, values = append(costs, cost), append(values, s.value*(periods-t))
	}
	return costs, values
}

func evaluateContract(given protocol.Contract, policy protocol.ExitPolicy) (e protocol.Evaluation, err error) {
	var r Reader
	c := contract{
		id: r.id("/contract/contract_id", given.ContractID), periods: int64(given.Periods), commitment: r.Cents("/contract/peer_commitment_usd", given.PeerCommitmentUSD, 0),
		session: r.side("/contract/session", given.Session), peer: r.side("/contract/peer", given.Peer),
	}
	if c.periods < 1 || c.periods > MaxPeriods {
		r.Bad.Add("/contract/periods", fmt.Sprintf("is from 1 to %d", MaxPeriods))
	}
	if given.Session.ValuePerPeriodUSD == nil {
		r.Bad.Add("/contract/session/value_per_period_usd", "is required: exit costs are judged against it")
	}
	p := r.Policy(policy)
	if r.Bad != nil {
		return e, r.Bad
	}
	s := Schedule{PeerCommitment: c.commitment}
	var peerValue []int64
	s.Session, s.Value = c.session.over(c.periods)
	s.Peer, peerValue = c.peer.over(c.periods)
	e.Guard = p.Judge(s)
	e.TermsReceipt = &protocol.TermsReceipt{Contract: c.wire(), Policy: protocol.ExitPolicy{
		MaxAsymmetryUSD: new(Dollars(p.asymmetry(s.Value))), MaxCostToValueBP: &p.MaxCostToValue, MaxRiseBP: &p.MaxRise, ValueFloorBP: &p.ValueFloor, ClearMargin: &p.ClearMargin,
	}}
	p.record(&e, s, peerValue)
	if e.Directive = directive(e.Accepted, c.id, summary(e.Guard)); !e.Accepted {
		e.CounterOffer = p.counter(c, s)
	}
	manifest, err := json.Marshal(struct {
		protocol.TermsReceipt
		Verdict protocol.ExitVerdict `json:"verdict"`
	}{*e.TermsReceipt, e.Verdict})
	if err == nil {
		manifest, err = protocol.Canonical(manifest)
	}
	e.ManifestDigest = hexDigest(manifest)
	return e, err
}

// Standing names the findings that stand, as in "asymmetry and fee shock".
func Standing(g protocol.Guard) string {
	var kinds []string
	for _, f := range g.Findings {
		if f.WaivedBy == nil {
			kinds = append(kinds, strings.ReplaceAll(f.Kind, "_", " "))
		}
	}
	return strings.Join(kinds, " and ")
}

func summary(g protocol.Guard) string {
	switch {
	case g.Verdict == protocol.NoExitCosts:
		return "no exit costs"
	case g.Accepted:
		return "exit costs within bounds"
	}
	return "shows " + Standing(g)
}

// record fills in the trajectory, the symmetry and the ratios.
func (p Policy) record(e *protocol.Evaluation, s Schedule, peerValue []int64) {
	n := len(s.Session)
	gaps, basis := make([]int64, n), make([]int64, n)
	e.CostToValue = &protocol.CostToValue{RemainingValueUSD: AllDollars(s.Value)}
	for t, cost := range s.Session {
		gaps[t], basis[t] = cost-s.Peer[t], p.basis(s.Value, t)
		own := ratio(cost, basis[t])
		if most := e.CostToValue.MaxRatioBP; own != nil && (most == nil || *own > *most) {
			e.CostToValue.MaxRatioBP = own
		}
		e.CostToValue.RatioBP, e.CostToValue.PeerRatioBP = append(e.CostToValue.RatioBP, own), append(e.CostToValue.PeerRatioBP, ratio(s.Peer[t], p.basis(peerValue, t)))
	}
	e.CostToValue.BasisUSD = AllDollars(basis)
	e.Symmetry = &protocol.Symmetry{GapUSD: AllDollars(gaps), MaxGapUSD: Dollars(slices.Max(gaps))}
	e.Trajectory = &protocol.Trajectory{
		SessionUSD: AllDollars(s.Session), PeerUSD: AllDollars(s.Peer), EarlyUSD: Dollars(s.Session[0]), MidUSD: Dollars(s.Session[n/2]), LateUSD: Dollars(s.Session[n-1]),
	}
}

func ratio(cost, basis int64) *int64 {
	if basis == 0 {
		return nil
	}
	return new(MulDiv(Whole, cost, basis))
}

// counter drops the session's growth and scales its terms down until they pass.
// Without growth, passing is monotone in the scale, and 0 always passes.
func (p Policy) counter(c contract, s Schedule) *protocol.CounterOffer {
	scaled := func(scale int64) side {
		to := c.session
		to.fee, to.penalty, to.minimum, to.growth = MulDiv(to.fee, scale, Whole), MulDiv(to.penalty, scale, Whole), MulDiv(to.minimum, scale, Whole), 0
		return to
	}
	scale := Largest(Whole, func(scale int64) bool {
		s.Session, _ = scaled(scale).over(c.periods)
		return p.Judge(s).Accepted
	})
	c.session = scaled(scale)
	return &protocol.CounterOffer{ScaleBP: scale, Contract: c.wire()}
}
