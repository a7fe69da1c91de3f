package receipts

import (
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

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

// memory is the drafts that nothing is known to have changed, and the agents known to have a profile.
type memory struct {
	drafts   *lru.Cache[string, *stored]
	enrolled *lru.Cache[string, struct{}]
	wary     atomic.Bool
}

func newMemory() *memory {
	m := new(memory)
	m.drafts, _ = lru.New[string, *stored](MaxRemembered) // The size is positive.
	m.enrolled, _ = lru.New[string, struct{}](MaxRemembered)
	return m
}

func (m *memory) keep(r *stored, draft *protocol.Receipt) {
	if m.enrolled.Add(r.agent, struct{}{}); len(r.draft) <= MaxRememberedBytes {
		r.status, r.changedAt, r.expiresAt, r.decoded = draft.Status, draft.DraftedAt, draft.ExpiresAt, draft
		m.drafts.Add(r.id, r)
	}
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
