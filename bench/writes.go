package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/surety-dev/surety/internal/db/embedded"
)

const (
	connections = 64
	rounds      = 3
	round       = 4 * time.Second
)

// writes sets drafts and issues against pgbench, in turns, on one Postgres.
func writes(ctx context.Context, dir string) error {
	s, err := startService(ctx, dir)
	if err != nil {
		return err
	}
	defer s.stop()
	keys := make([]string, connections)
	for i := range keys {
		if keys[i], err = s.account(ctx, "a"+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	var ours, theirs, ratios []float64
	var latencies []time.Duration
	rowBytes := 0
	for range rounds {
		rate, took, size, err := s.load(ctx, keys)
		if err != nil {
			return err
		}
		baseline, err := pgbench(ctx, dir, s.databaseURL, size)
		if err != nil {
			return err
		}
		ours, theirs, ratios, latencies, rowBytes = append(ours, rate), append(theirs, baseline), append(ratios, rate/baseline), append(latencies, took...), size
	}
	fmt.Printf("pgbench, %d-byte rows: %.0f a second\n", rowBytes, quantile(theirs, 0.5))
	fmt.Printf("drafts and issues: %.0f a second, p99 %v\n", quantile(ours, 0.5), quantile(latencies, 0.99).Round(100*time.Microsecond))
	target("durable writes, against pgbench (at least 0.25)", quantile(ratios, 0.5) >= 0.25, "%.2f", quantile(ratios, 0.5))
	return nil
}

// load drafts and issues for one round. Each agent's buyer is the next agent.
func (s *service) load(ctx context.Context, keys []string) (rate float64, latencies []time.Duration, meanBytes int, err error) {
	var group errgroup.Group
	var mu sync.Mutex
	began, total := time.Now(), 0
	for i, key := range keys {
		body := fmt.Sprintf(`{"task":"Summarise the support tickets","buyer":"a%d","pacts":%s}`, (i+1)%len(keys), fivePacts)
		group.Go(func() error {
			for time.Since(began) < round && ctx.Err() == nil {
				draft, drafting, err := s.post(key, "/v1/receipts", body)
				if err != nil {
					return err
				}
				receipt, issuing, err := s.post(key, "/v1/receipts/"+idOf(draft)+"/issue", `{"runtime":`+record+`}`)
				if err != nil {
					return err
				}
				mu.Lock()
				latencies, total = append(latencies, drafting, issuing), total+len(draft)+len(receipt)
				mu.Unlock()
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	return float64(len(latencies)) / time.Since(began).Seconds(), latencies, total / max(1, len(latencies)), err
}

// pgbench inserts one row a transaction, into a table with three indexes.
func pgbench(ctx context.Context, dir, url string, rowBytes int) (float64, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `
		CREATE TABLE IF NOT EXISTS baseline (id bigserial PRIMARY KEY, agent int, buyer int, at timestamptz, document bytea);
		CREATE INDEX IF NOT EXISTS baseline_by_agent ON baseline (agent, at);
		CREATE INDEX IF NOT EXISTS baseline_by_buyer ON baseline (buyer, at)`)
	if err != nil {
		return 0, err
	}
	script := filepath.Join(dir, "insert.sql")
	insert := fmt.Sprintf("INSERT INTO baseline (agent, buyer, at, document) VALUES (:client_id, :client_id, now(), repeat('x', %d)::bytea);\n", rowBytes)
	if err := os.WriteFile(script, []byte(insert), 0o600); err != nil {
		return 0, err
	}
	bin, err := embedded.BinDir(0)
	if err != nil {
		return 0, err
	}
	out, err := exec.CommandContext(ctx, filepath.Join(bin, "pgbench"), "--no-vacuum", "--protocol=prepared", "--jobs=2", "--client="+strconv.Itoa(connections),
		fmt.Sprint("--time=", round.Seconds()), "--file="+script, url).CombinedOutput()
	found := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(out)
	if err != nil || found == nil {
		return 0, fmt.Errorf("pgbench failed: %s", out)
	}
	return strconv.ParseFloat(string(found[1]), 64)
}
