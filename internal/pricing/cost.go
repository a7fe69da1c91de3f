package pricing

import (
	"cmp"
	"time"

	"github.com/surety-dev/surety/protocol"
)

// Call is the usage of one model call. CacheWrite1h is a part of CacheWrite;
// no other counts overlap.
type Call struct {
	At                                                           time.Time
	Tier                                                         string
	Input, CacheRead, CacheWrite, CacheWrite1h, Output, Searches int64
	// OutputHigh, if above Output, is the most that the output can have been.
	OutputHigh int64
	// Aggregate marks the sum of several calls, each of unknown size.
	Aggregate bool
	// Unsplit is true when any of Input may have been read from a cache.
	Unsplit bool
}

// Cost is the bounds of a list price, which are equal when it is known exactly.
type Cost struct {
	Low, High protocol.Money
	// Open is true when some of the usage has no rate, so that High is no bound.
	Open bool
}

// Cost returns the list price of a call on its day. A nil Model has no rates.
func (m *Model) Cost(c Call) Cost {
	p := m.priceOf(c)
	if p == nil {
		return Cost{Open: true}
	}
	low, high := &p.Rates, &p.Rates
	if p.LongContext != nil && c.Input+c.CacheRead+c.CacheWrite > p.LongContext.Above {
		if high = &p.LongContext.Rates; !c.Aggregate {
			low = high
		}
	}
	cost := Cost{Open: (c.Output > 0 && high.Output == nil) || (c.Searches > 0 && p.SearchesPer1000 == nil)}
	searches, least, most := charge(c.Searches, -3, p.SearchesPer1000), c, c
	if most.Output = max(c.Output, c.OutputHigh); c.Unsplit {
		least.Input, least.CacheRead = 0, c.Input+c.CacheRead
	}
	tokens := low.tokens(least)
	if cost.Low = tokens.Add(searches); high != low || least != most {
		cost.High = high.tokens(most).Add(searches)
	} else {
		cost.High = cost.Low
	}
	// For a tier that the table lacks, the standard price is only a bound.
	switch {
	case p.Tier != "":
	case c.Tier == "fast":
		cost.Open = true
	case c.Tier == "batch" || c.Tier == "flex":
		cost.Low = tokens.Mul(protocol.NewMoney(5, -1)).Add(searches)
	}
	return cost
}

func (m *Model) priceOf(c Call) *Price {
	if m == nil {
		return nil
	}
	var standard, tiered *Price
	for i := range m.Prices {
		switch p := &m.Prices[i]; {
		case !p.appliesAt(c.At):
		case p.Tier == "":
			standard = p
		case p.Tier == c.Tier:
			tiered = p
		}
	}
	return cmp.Or(tiered, standard)
}

// tokens prices a call's tokens. With no cache rate listed, cached input is plain input.
func (r *Rates) tokens(c Call) protocol.Money {
	long := min(c.CacheWrite1h, c.CacheWrite)
	sum := charge(c.Input, -6, r.Input).Add(charge(c.Output, -6, r.Output))
	if c.CacheRead > 0 || c.CacheWrite > 0 {
		sum = sum.Add(charge(c.CacheRead, -6, cmp.Or(r.CacheRead, r.Input))).
			Add(charge(c.CacheWrite-long, -6, cmp.Or(r.CacheWrite, r.Input))).
			Add(charge(long, -6, cmp.Or(r.CacheWrite1h, r.CacheWrite, r.Input)))
	}
	return sum
}

func charge(count int64, exponent int32, rate *protocol.Money) protocol.Money {
	if count == 0 || rate == nil {
		return protocol.Money{}
	}
	return protocol.NewMoney(count, exponent).Mul(*rate)
}
