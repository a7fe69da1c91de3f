// Package db is Surety's way into Postgres: the pool, transactions, batched
// commits and idempotent answers. Each feature keeps its own SQL.
package db

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Limits on the use of the database.
const (
	// DefaultConnections is the size of the pool, unless the URL sets pool_max_conns.
	DefaultConnections = 16
	// MaxAttempts bounds the tries of a transaction that meets a deadlock.
	MaxAttempts    = 5
	connectTimeout = 5 * time.Second
)

// DB is a pool of connections, and the clock of everything that it stores.
type DB struct {
	*pgxpool.Pool
	clock   func() time.Time
	writes  *Batcher[*Write, struct{}]
	replica *replica
}

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

func configOf(ctx context.Context, url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = DefaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if !strings.Contains(url, "default_query_exec_mode") && isPooled(ctx, config.ConnConfig) {
		// A statement that was prepared on one of a pooler's connections is not there on the next.
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return config, nil
}

// isPooled reports whether a pooler is in the way, which gives its clients process ids of its own making.
func isPooled(ctx context.Context, config *pgx.ConnConfig) bool {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false
	}
	defer conn.Close(ctx)
	var pid int64
	return conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid) == nil && pid != int64(conn.PgConn().PID())
}

// Connect opens one connection, for a tool.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := configOf(ctx, url)
	if err != nil {
		return nil, err
	}
	return pgx.ConnectConfig(ctx, config.ConnConfig)
}

func newPool(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := configOf(ctx, url)
	if err != nil {
		return nil, err
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// Open connects to a database and brings its schema up to date.
func Open(ctx context.Context, url string, clock func() time.Time) (*DB, error) {
	pool, err := newPool(ctx, url)
	if err != nil {
		return nil, err
	}
	d := &DB{Pool: pool, clock: clock}
	d.writes = NewBatcher(writeWorkers(), d.commitAll)
	if err := d.migrate(ctx, LatestVersion()); err != nil {
		pool.Close()
		return nil, err
	}
	return d, nil
}

// Now returns the time as Postgres keeps it: to the microsecond.
func (d *DB) Now() time.Time { return d.clock().UTC().Truncate(time.Microsecond) }

// Tx is a transaction, and the rows that it writes last, just before it commits.
type Tx struct {
	pgx.Tx
	*Write
	// Now is the time at which the transaction began.
	Now time.Time
}

// InTx runs fn in a transaction, again if it meets a deadlock. Under a Replay,
// the result is stored with it as the answer to the request.
func InTx[T any](ctx context.Context, d *DB, fn func(Tx) (T, error)) (result T, err error) {
	for range MaxAttempts {
		err = pgx.BeginFunc(ctx, d.Pool, func(inner pgx.Tx) error {
			tx := Tx{Tx: inner, Write: &Write{}, Now: d.Now()}
			if result, err = fn(tx); err != nil {
				return err
			}
			if err := Answer(ctx, tx.Write, result, tx.Now); err != nil {
				return err
			}
			return tx.Flush(ctx)
		})
		if !lostARace(err) {
			break
		}
	}
	return result, err
}

// lostARace reports a transaction that Postgres undid for another's sake, and that is safe to run again.
func lostARace(err error) bool { return hasCode(err, "40P01", "40001") }

// Do is InTx for work that is not the answer to a request.
func (d *DB) Do(ctx context.Context, fn func(Tx) error) error {
	_, err := InTx(WithReplay(ctx, nil), d, func(tx Tx) (struct{}, error) { return struct{}{}, fn(tx) })
	return err
}

// Flush writes the rows that the transaction has gathered so far.
func (tx Tx) Flush(ctx context.Context) error {
	if len(tx.rows) == 0 {
		return nil
	}
	batch := batchOf([]*Write{tx.Write})
	tx.rows = nil
	return tx.SendBatch(ctx, batch).Close()
}

// Setting returns a stored value, and stores the given one if there is none yet.
func (d *DB) Setting(ctx context.Context, name, initial string) (value string, err error) {
	err = d.QueryRow(ctx, `INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value`, name, initial).Scan(&value)
	return value, err
}

func hasCode(err error, prefixes ...string) bool {
	var pg *pgconn.PgError
	for _, prefix := range prefixes {
		if errors.As(err, &pg) && strings.HasPrefix(pg.Code, prefix) {
			return true
		}
	}
	return false
}

// IsStale reports whether a conditional write found its row changed.
func IsStale(err error) bool { return hasCode(err, "SU001") }

// Violates reports whether err is a breach of the named constraint. Citus names a shard's copy of it, in the message alone.
func Violates(err error, constraint string) bool {
	var pg *pgconn.PgError
	return errors.As(err, &pg) && (pg.ConstraintName == constraint || strings.Contains(pg.Message, `constraint "`+constraint+"_"))
}

// IsUnavailable reports whether err means that Postgres is down, full, read-only
// or too busy, so that the same request may succeed later.
func IsUnavailable(err error) bool {
	var pg *pgconn.PgError
	var connect *pgconn.ConnectError
	var network net.Error
	if errors.As(err, &connect) {
		return true
	}
	if errors.As(err, &pg) {
		return hasCode(err, "08", "53", "57", "58", "40", "25006", "55P03")
	}
	return errors.As(err, &network) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, context.DeadlineExceeded) || pgconn.SafeToRetry(err)
}

// Collect runs a query and reads each row with scan.
func Collect[T any](ctx context.Context, q Querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// UTC returns a time from the database as it is shown.
func UTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}

// Each calls fn for every id that a query finds, a thousand at a time, and goes on
// past a failure. The query selects a column named id, and $1 is the time.
func (d *DB) Each(ctx context.Context, query string, fn func(id string) error) (failed error) {
	const page = 1000
	for after, now := "", d.Now(); ; {
		ids, err := Collect(ctx, d, pgx.RowTo[string],
			`WITH due AS MATERIALIZED (`+query+`) SELECT DISTINCT id FROM due WHERE id > $2 ORDER BY id LIMIT $3`, now, after, page)
		for _, after = range ids {
			if err := fn(after); err != nil && failed == nil {
				failed = fmt.Errorf("%s: %w", after, err)
			}
		}
		if err != nil || len(ids) < page {
			return errors.Join(failed, err)
		}
	}
}
