package api

import (
	"bufio"
	"context"
	"sync"

	"github.com/surety-dev/surety/internal/fault"
)

// Limits on large uploads. Each can take a few hundred MiB of memory, and one
// account's must not keep out another's.
const (
	// LargeUploadBytes is the size from which an upload is large. One that is
	// compressed, or of unknown size, may be.
	LargeUploadBytes = 1 << 20
	// MaxLargeUploads bounds the large uploads being read at once.
	MaxLargeUploads = 8
	// MaxLargeUploadsEach bounds those of one account, with all its run tokens.
	MaxLargeUploadsEach = 2
)

// gate makes large uploads wait their turn.
type gate struct {
	all  chan struct{}
	mu   sync.Mutex
	each map[string]*turns
}

type turns struct {
	slots chan struct{}
	users int
}

func newGate() *gate {
	return &gate{all: make(chan struct{}, MaxLargeUploads), each: map[string]*turns{}}
}

// enter waits, for at most RequestTimeout, until a request may read its body.
func (g *gate) enter(r *request) (leave func(), err error) {
	body := bufio.NewReader(r.body)
	r.body = body
	if head, _ := body.Peek(2); r.ContentLength >= 0 && r.ContentLength < LargeUploadBytes && string(head) != "\x1f\x8b" {
		return func() {}, nil
	}
	return g.wait(r)
}

// wait waits for a turn at a large transfer.
func (g *gate) wait(r *request) (leave func(), err error) {
	defer aside(r.api.limits.inFlight)()
	who := r.caller.Handle + r.caller.RunBy
	own := g.join(who, 1)
	ctx, cancel := context.WithTimeout(r.ctx, RequestTimeout)
	defer cancel()
	select {
	case own.slots <- struct{}{}:
		select {
		case g.all <- struct{}{}:
			return func() { <-g.all; <-own.slots; g.join(who, -1) }, nil
		case <-ctx.Done():
			<-own.slots
		}
	case <-ctx.Done():
	}
	g.join(who, -1)
	return nil, fault.New(fault.TooMany, "too_many_uploads", "too many large uploads and archives are under way; try again")
}

func (g *gate) join(who string, users int) *turns {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := g.each[who]
	if own == nil {
		own = &turns{slots: make(chan struct{}, MaxLargeUploadsEach)}
		g.each[who] = own
	}
	if own.users += users; own.users == 0 {
		delete(g.each, who)
	}
	return own
}
