package slashing

import (
	"time"

	"github.com/surety-dev/surety/protocol"
)

func monthOf(t time.Time) int64 { return int64(t.Year()*12 + int(t.Month())) }

// Replay works out one agent's counters and credit again, from its receipts in any order.
type Replay struct {
	Counters map[string]int64
	// earned is by buyer, and then by month.
	earned map[string]map[int64]int64
}

// NewReplay returns the record of an agent that has done nothing.
func NewReplay() *Replay {
	return &Replay{Counters: map[string]int64{}, earned: map[string]map[int64]int64{}}
}

// Add counts a closed receipt. Its credit is what it earned as it closed.
func (p *Replay) Add(r *protocol.Receipt, rulings Rulings) {
	for _, name := range TallyOf(r, rulings).Counters {
		p.Counters[name]++
	}
	if t := TallyOf(r, Rulings{}); r.AcceptedAt != nil && r.Buyer != nil && t.counted() {
		if p.earned[*r.Buyer] == nil {
			p.earned[*r.Buyer] = map[int64]int64{}
		}
		p.earned[*r.Buyer][monthOf(*r.ClosedAt)] += creditOf(r, t)
	}
}

// Credit returns the cents that the agent's standing rests on, and from how many buyers.
func (p *Replay) Credit() (cents int64, buyers int) {
	for _, months := range p.earned {
		var sum int64
		for _, month := range months {
			sum += min(month, monthCents)
		}
		cents += min(sum, buyerCents)
	}
	return cents, len(p.earned)
}
