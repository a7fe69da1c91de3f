package receipts

import (
	"errors"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/surety-dev/surety/internal/pacts"
	"github.com/surety-dev/surety/protocol"
)

// Limits on what a server remembers of its own drafts, so that an issue need not read one back.
const (
	MaxRemembered      = 4096
	MaxRememberedBytes = 4 << 10
	// distrust is how long the memory goes unused once another replica is seen to have changed
	// a draft. Each such surprise makes a shared commit fail and be repeated.
	distrust = 10 * time.Second
)

// memory is the drafts that nothing is known to have changed, the agents known to have a profile, and pacts as they were last read.
type memory struct {
	drafts   *lru.Cache[string, *stored]
	enrolled *lru.Cache[string, struct{}]
	pacts    *lru.Cache[string, protocol.Pacts]
	wary     atomic.Bool
}

func newMemory() *memory {
	m := new(memory)
	m.drafts, _ = lru.New[string, *stored](MaxRemembered) // The size is positive.
	m.enrolled, _ = lru.New[string, struct{}](MaxRemembered)
	m.pacts, _ = lru.New[string, protocol.Pacts](MaxRemembered / 4)
	return m
}

func (m *memory) keep(r *stored, draft *protocol.Receipt) {
	if m.enrolled.Add(r.agent, struct{}{}); len(r.draft) <= MaxRememberedBytes {
		r.status, r.changedAt, r.expiresAt, r.decoded = draft.Status, draft.DraftedAt, draft.ExpiresAt, draft
		m.drafts.Add(r.id, r)
	}
}

// parse reads a request's pacts, which are mostly those of some earlier job. The result is shared: do not change it.
func (m *memory) parse(spec protocol.PactSpec, bad *protocol.FieldErrors) protocol.Pacts {
	if parsed, known := m.pacts.Get(string(spec)); known {
		return parsed
	}
	parsed, err := pacts.Parse(spec)
	if faults := protocol.FieldErrors(nil); errors.As(err, &faults) {
		*bad = append(*bad, faults.Under("/pacts")...)
	} else if len(spec) <= MaxRememberedBytes {
		m.pacts.Add(string(spec), parsed)
	}
	return parsed
}

// take returns a draft, and forgets it.
func (m *memory) take(id string) (*stored, bool) {
	r, ok := m.drafts.Peek(id)
	return r, ok && m.drafts.Remove(id)
}

func (m *memory) surprised() {
	if !m.wary.Swap(true) {
		time.AfterFunc(distrust, func() { m.wary.Store(false) })
	}
}

// Remembers reports whether an issue of a draft could go by memory.
func (s *Service) Remembers(id string) bool {
	return !s.memory.wary.Load() && s.memory.drafts.Contains(id)
}
