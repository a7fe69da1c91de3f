package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	connections = 64
	rounds      = 3
	round       = 4 * time.Second
)

// figures are those of one round of load.
type figures struct {
	rate        float64
	median, p99 time.Duration
	meanBytes   int
}

func figuresOf(latencies []time.Duration, over time.Duration) figures {
	return figures{rate: float64(len(latencies)) / over.Seconds(), median: quantile(latencies, 0.5), p99: quantile(latencies, 0.99)}
}

// middle returns the median of each figure of some rounds.
func middle(all []figures) (m figures) {
	var rates []float64
	var medians, tails []time.Duration
	for _, m = range all {
		rates, medians, tails = append(rates, m.rate), append(medians, m.median), append(tails, m.p99)
	}
	return figures{quantile(rates, 0.5), quantile(medians, 0.5), quantile(tails, 0.5), m.meanBytes}
}

func (m figures) String() string {
	return fmt.Sprintf("%.0f a second, median %v, p99 %v", m.rate, m.median.Round(time.Microsecond), m.p99.Round(100*time.Microsecond))
}

func (s *service) agents(ctx context.Context) (keys []string, err error) {
	keys = make([]string, connections)
	for i := 0; i < len(keys) && err == nil; i++ {
		keys[i], err = s.account(ctx, "a"+strconv.Itoa(i))
	}
	return keys, err
}

// writes sets drafts and issues against pgbench, in turns, on one Postgres.
func writes(ctx context.Context, dir string) error {
	s, keys, err := startWithAgents(ctx, dir)
	if err != nil {
		return err
	}
	defer s.stop()
	var rowBytes int
	turns := []struct {
		name string
		run  func() (figures, error)
	}{
		{"drafts and issues", func() (figures, error) { return s.load(ctx, keys, connections) }},
		{"pgbench", func() (figures, error) { return s.pgbench(ctx, connections, rowBytes) }},
		{"one agent and one buyer", func() (figures, error) { return s.load(ctx, keys[:1], connections) }},
		{"one client", func() (figures, error) { return s.load(ctx, keys, 1) }},
		{"pgbench, one client", func() (figures, error) { return s.pgbench(ctx, 1, rowBytes) }},
	}
	all := make([][]figures, len(turns))
	for n := range rounds * len(turns) {
		m, err := turns[n%len(turns)].run()
		if err != nil {
			return err
		}
		all[n%len(turns)], rowBytes = append(all[n%len(turns)], m), max(rowBytes, m.meanBytes)
	}
	for i, turn := range turns {
		fmt.Printf("%-26s %v\n", turn.name, middle(all[i]))
	}
	many, baseline, one, alone, baselineAlone := middle(all[0]), middle(all[1]), middle(all[2]), middle(all[3]), middle(all[4])
	target("durable writes, against pgbench (at least 0.6)", many.rate >= 0.6*baseline.rate, "%.2f, on rows of %d bytes", many.rate/baseline.rate, rowBytes)
	target("their p99, against pgbench's (at most 2)", many.p99 <= 2*baseline.p99, "%.2f", float64(many.p99)/float64(baseline.p99))
	target("one agent and one buyer, against many (at least 0.8)", one.rate >= 0.8*many.rate, "%.2f", one.rate/many.rate)
	target("one client's median, against pgbench's (at most 3)", alone.median <= 3*baselineAlone.median, "%.2f", float64(alone.median)/float64(baselineAlone.median))
	return s.footprint(ctx)
}

func (s *service) footprint(ctx context.Context) error {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid)) // Only Linux has it.
	if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
		kb, _ := strconv.Atoi(string(peak[1])) // They are digits.
		target("the server's peak memory (under 150 MB)", kb < 150<<10, "%d MB", kb>>10)
	}
	var each float64
	err := s.db.QueryRow(ctx, `
		SELECT sum(pg_total_relation_size(oid)) / (SELECT count(*) FROM receipts) FROM pg_class
		WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND relname NOT IN ('baseline', 'evidence', 'evidence_chunks')`).Scan(&each)
	target("disk for a receipt, evidence aside (under 6 KB)", each < 6000, "%.0f bytes", each)
	return err
}

// hammer has some clients each repeat a step for one round. The step returns the times of its requests.
func hammer(ctx context.Context, url string, clients int, step func(client int, c *conn) ([]time.Duration, error)) (figures, error) {
	conns, closeAll, err := dial(url, clients)
	if err != nil {
		return figures{}, err
	}
	defer closeAll()
	var group errgroup.Group
	var mu sync.Mutex
	var latencies []time.Duration
	began := time.Now()
	for i := range clients {
		group.Go(func() error {
			for time.Since(began) < round && ctx.Err() == nil {
				took, err := step(i, conns[i])
				if err != nil {
					return err
				}
				mu.Lock()
				latencies = append(latencies, took...)
				mu.Unlock()
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return figures{}, err
	}
	return figuresOf(latencies, time.Since(began)), nil
}

// load drafts and issues for one round. Each agent's buyer is the next agent.
func (s *service) load(ctx context.Context, keys []string, clients int) (figures, error) {
	sizes := make([]int, clients)
	m, err := hammer(ctx, s.url, clients, func(i int, c *conn) ([]time.Duration, error) {
		agent := i % len(keys)
		draft, drafting, err := c.post(keys[agent], "/v1/receipts", fmt.Sprintf(`{"task":"Summarise the support tickets","buyer":"a%d","pacts":%s}`, (agent+1)%connections, fivePacts))
		if err != nil {
			return nil, err
		}
		receipt, issuing, err := c.post(keys[agent], "/v1/receipts/"+idOf(draft)+"/issue", `{"runtime":`+record+`}`)
		sizes[i] = (len(draft) + len(receipt)) / 2
		return []time.Duration{drafting, issuing}, err
	})
	m.meanBytes = sizes[0]
	return m, err
}
