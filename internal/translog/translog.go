// Package translog is the transparency log: an RFC 6962 tree over everything that
// the service signs, kept as C2SP tiles.
//
// Features only queue statements. A sequencer moves them into the tree and signs a
// checkpoint, in one transaction. No checkpoint leaves a server before that server
// has it on its own disk, which is how a database that has gone back is noticed.
package translog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/surety-dev/surety/internal/db"
	"github.com/surety-dev/surety/internal/fault"
	"github.com/surety-dev/surety/internal/ids"
	"github.com/surety-dev/surety/internal/keys"
	"github.com/surety-dev/surety/protocol"
)

// Limits on the log.
const (
	// Interval is how often the queue is sequenced.
	Interval = 250 * time.Millisecond
	// MaxLeavesAtOnce bounds what one checkpoint adds.
	MaxLeavesAtOnce = 20_000
	// ProofWait bounds the wait for a statement to reach a checkpoint.
	ProofWait = 5 * time.Second
	// roundTimeout bounds one round, and how long a frozen sequencer keeps the others out.
	roundTimeout = 20 * time.Second
	proofPoll    = 10 * time.Millisecond
)

// Config is what the log stands on.
type Config struct {
	DB      *db.DB
	Keys    *keys.Ring
	Logger  *slog.Logger
	Metrics prometheus.Registerer
	// Dir holds this server's copy of the last checkpoint.
	Dir string
	// StartNew goes on under a new origin if the database is behind a published checkpoint.
	StartNew bool
}

// Log is the log of one installation, as one server sees it.
type Log struct {
	Config
	// seen is the latest checkpoint on this server's disk. Writing it takes the mutex.
	seen    atomic.Pointer[protocol.Checkpoint]
	writing sync.Mutex
	halted  atomic.Bool
	// caughtUp is when the queue was last found empty or emptied, by the process's own clock.
	caughtUp atomic.Pointer[time.Time]
	wake     chan struct{}
}

// Open makes the log at the first start, and refuses a database that would fork it.
func Open(ctx context.Context, config Config) (*Log, error) {
	l := &Log{Config: config, wake: make(chan struct{}, 1)}
	l.caughtUp.Store(new(time.Now()))
	empty, _ := (&Tree{}).Head() // An empty tree reads no tile.
	first, err := l.Keys.Signer().SignCheckpoint(l.newOrigin(), empty)
	if err != nil {
		return nil, err
	}
	if _, err := l.DB.Exec(ctx, `INSERT INTO log (checkpoint) VALUES ($1) ON CONFLICT DO NOTHING`, first.Note); err != nil {
		return nil, err
	}
	seen, err := ReadCheckpoint(CheckpointFile(l.Dir, l.Keys.Service))
	if err != nil {
		return nil, err
	}
	l.seen.Store(seen)
	if _, err = l.Latest(ctx); errors.Is(err, protocol.ErrFork) && l.StartNew {
		if err = l.succeed(ctx); err == nil {
			_, err = l.Latest(ctx)
		}
	}
	if errors.Is(err, protocol.ErrFork) {
		return nil, fmt.Errorf("%w\nRestore a later backup, or start once with --start-new-log, which admits the loss in public", err)
	}
	if err == nil {
		l.register()
	}
	return l, err
}

func (l *Log) newOrigin() string { return protocol.OriginPrefix(l.Keys.Service) + ids.New("log") }

func (l *Log) register() {
	metrics := promauto.With(l.Metrics)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "surety_log_size", Help: "Leaves in the latest checkpoint."}, func() float64 { return float64(l.seen.Load().N) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "surety_log_lag_seconds", Help: "Time since the log last covered all that was committed."},
		func() float64 { return time.Since(*l.caughtUp.Load()).Seconds() })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "surety_log_halted", Help: "1 while the database is behind a published checkpoint."}, func() float64 {
		if l.Ready() != nil {
			return 1
		}
		return 0
	})
}

var errHalted = fault.New(fault.Unavailable, "log_halted", "the database is behind a published checkpoint, so the log signs nothing until the operator acts")

// Ready returns an error while the log is halted.
func (l *Log) Ready() error {
	if l.halted.Load() {
		return errHalted
	}
	return nil
}

// Info describes the log.
func (l *Log) Info(ctx context.Context) (info protocol.LogInfo, err error) {
	c, err := l.Latest(ctx)
	if err != nil {
		return info, err
	}
	set, err := l.Keys.JWKS(ctx)
	if err != nil {
		return info, err
	}
	info = protocol.LogInfo{Origin: c.Origin, Size: c.N, VerifierKeys: set.VerifierKeys(c.Origin)}
	info.Successions, err = successions(ctx, l.DB)
	return info, err
}

func successions(ctx context.Context, q db.Querier) ([]protocol.Succession, error) {
	return db.Collect(ctx, q, func(row pgx.CollectableRow) (s protocol.Succession, err error) {
		var document []byte
		if err = row.Scan(&document); err == nil {
			err = json.Unmarshal(document, &s)
		}
		return s, err
	}, `SELECT document FROM attestations WHERE subject = 'log' ORDER BY seq`)
}

// Tile returns a tile that a checkpoint covers, by its path.
func (l *Log) Tile(ctx context.Context, path string) ([]byte, error) {
	tile, err := protocol.ParseTilePath(path)
	if err != nil || tile.L > 7 {
		return nil, fault.Missing("tile")
	}
	place, tiles := Place{tile.L, tile.N}, Tiles{}
	if err := errors.Join(l.Ready(), tiles.Load(ctx, l.DB, []Place{place})); err != nil {
		return nil, err
	}
	if data := cut(tiles[place], tile); data != nil {
		return data, nil
	}
	return nil, fault.Missing("tile")
}

// Prove returns a checkpoint, and a proof for each of a subject's documents. It waits for those that are still queued.
func (l *Log) Prove(ctx context.Context, subject string, documents []protocol.Signed) (c protocol.Checkpoint, proofs []protocol.Proof, err error) {
	proofs = make([]protocol.Proof, len(documents))
	for i, s := range documents {
		if proofs[i].Digest, err = protocol.DigestOf(s.Document); err != nil {
			return c, nil, err
		}
		proofs[i].Kind = s.Kind
	}
	if err := l.await(ctx, subject, proofs); err != nil {
		return c, nil, err
	}
	if c, err = l.Latest(ctx); err != nil {
		return c, nil, err
	}
	hashes := Hashes(ctx, l.DB)
	for i, p := range proofs {
		path, err := tlog.ProveRecord(c.N, p.Index, hashes)
		if err != nil {
			return c, nil, err
		}
		for _, hash := range path {
			proofs[i].Hashes = append(proofs[i].Hashes, hash.String())
		}
	}
	return c, proofs, nil
}

// await sets the index of each proof.
func (l *Log) await(ctx context.Context, subject string, proofs []protocol.Proof) error {
	for limit := time.After(ProofWait); ; {
		if missing, err := l.locate(ctx, subject, proofs); err != nil || !missing {
			return err
		}
		if err := l.Ready(); err != nil {
			return err
		}
		select {
		case l.wake <- struct{}{}:
		default:
		}
		select {
		case <-time.After(proofPoll):
		case <-limit:
			return fault.New(fault.Unavailable, "not_logged_yet", "the receipt is not in a checkpoint yet; try again")
		}
	}
}

func (l *Log) locate(ctx context.Context, subject string, proofs []protocol.Proof) (missing bool, err error) {
	indexes := map[string]int64{}
	_, err = db.Collect(ctx, l.DB, func(row pgx.CollectableRow) (n int64, err error) {
		var digest string
		err = row.Scan(&digest, &n)
		indexes[digest] = n
		return n, err
	}, `SELECT digest, n FROM leaves WHERE subject = $1`, subject)
	for i := range proofs {
		index, found := indexes[proofs[i].Digest]
		proofs[i].Index, missing = index, missing || !found
	}
	return missing, err
}
