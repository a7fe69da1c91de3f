package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/surety-dev/surety/client"
	"github.com/surety-dev/surety/protocol"
)

// seeded is how many receipts are made through the API. The rest are copies of their rows, dated earlier.
const seeded = 2000

// seed gives one buyer a mixed history with eight agents, and returns its key and a violated receipt.
func (s *service) seed(ctx context.Context, total int) (key, violated string, err error) {
	agents, err := s.agents(ctx)
	if err == nil {
		key, err = s.account(ctx, "buyer")
	}
	var group errgroup.Group
	group.SetLimit(connections)
	for i := 0; i < seeded && err == nil; i++ {
		group.Go(func() error { return s.mixedJob(agents[i/100%8], i%100) })
	}
	if err = errors.Join(err, group.Wait()); err == nil {
		violated, err = s.job(agents[0], `{"cost_usd":11}`)
	}
	if err == nil {
		_, err = s.db.Exec(ctx, `
			WITH originals AS MATERIALIZED (SELECT * FROM receipts ORDER BY changed_at)
			INSERT INTO receipts (id, agent, buyer, status, changed_at, expires_at, needs_attention, violated, outcomes, run_token_hash, disputable_until, draft_digest, draft, closed)
			SELECT r.* FROM generate_series($1::integer - 1, 1, -1) n, LATERAL (
				SELECT 'rcp_0' || lpad(($1 - n)::text, 5, '0') || right(id, 20), agent, buyer, status, changed_at - n * interval '30 minutes', expires_at, needs_attention, violated, outcomes,
				       run_token_hash, disputable_until, draft_digest, CASE WHEN closed IS NULL THEN draft ELSE '' END, closed FROM originals OFFSET 0) r`,
			total/seeded)
	}
	if err == nil {
		_, err = s.db.Exec(ctx, `INSERT INTO receipt_tags SELECT who, tag, changed_at, id FROM receipts, unnest(ARRAY[agent, buyer, '']) who, unnest(violated || outcomes) tag
			WHERE tag NOT IN ('held', 'violated') ON CONFLICT DO NOTHING`)
	}
	if err == nil {
		_, err = s.db.Exec(ctx, `VACUUM ANALYZE`)
	}
	return key, violated, err
}

// mixedJob makes, of each hundred, 80 honoured receipts, 10 violations, and a few of the other kinds.
func (s *service) mixedJob(key string, n int) error {
	pacts, action, body := fivePacts, "/issue", `{"runtime":`+record+`}`
	switch {
	case n%10 == 0:
		body = strings.Replace(body, "3.2", "13.2", 1)
		if n%50 == 0 {
			body = strings.Replace(body, "gpt-4o-2024-08-06", "o3", 1)
		}
	case n%25 == 1:
		body = `{"runtime":{"cost_usd":1}}`
	case n%40 == 2:
		action, body = "/cancel", ""
	case n%50 == 3:
		pacts = `["output_quality=Clear"]`
	}
	draft, _, err := s.post(key, "/v1/receipts", `{"task":"Summarise the support tickets","buyer":"buyer","pacts":`+pacts+`}`)
	if err == nil && n != 99 {
		_, _, err = s.post(key, "/v1/receipts/"+idOf(draft)+action, body)
	}
	return err
}

func (s *service) get(key, path string) (body []byte, err error) {
	req, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := s.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %.200s", path, body)
	}
	return body, err
}

// deepest returns the address of the 1,000th page, or of the last full one.
func (s *service) deepest(ctx context.Context, key, first string) (path string, err error) {
	for n, next := 0, first; n < 1000; n++ {
		var page protocol.Page[struct{}]
		body, err := s.get(key, next)
		if err := errors.Join(err, json.Unmarshal(body, &page)); err != nil || page.NextCursor == nil || ctx.Err() != nil {
			return cmp.Or(path, first), cmp.Or(err, ctx.Err())
		}
		path, next = next, first+"&cursor="+*page.NextCursor
	}
	return path, nil
}

// lists sets each filter at 2,000,000 receipts against the same at 20,000, in turns. It needs 5 GB of disk.
func lists(ctx context.Context, dir string) error {
	var services [2]*service
	var keys [2]string
	for i, total := range []int{20_000, 2_000_000} {
		s, err := startService(ctx, filepath.Join(dir, fmt.Sprint(total)))
		if err != nil {
			return err
		}
		defer s.stop()
		if keys[i], _, err = s.seed(ctx, total); err != nil {
			return err
		}
		services[i] = s
	}
	hourAgo := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	for _, filter := range []string{
		"pact_violation=true", "pact_violation=false", "needs_attention=true", "status=draft", "status=cancelled", "status=expired", "agent=a3", "buyer=buyer",
		"violated=model", "violated=max_tokens", "outcome=unverifiable", "outcome=needs_jury", "outcome=held", "since=" + hourAgo, "until=" + hourAgo,
	} {
		first := "/v1/receipts?" + filter
		requests := [][2]string{{first, first}, {}}
		for i, s := range services {
			var err error
			if requests[1][i], err = s.deepest(ctx, keys[i], first); err != nil {
				return err
			}
		}
		var ratios [2]float64
		var large [2]time.Duration
		for page, paths := range requests {
			var took [2][]time.Duration
			for n := range 2 * 41 {
				once, err := timed(1, func() error { _, err := services[n%2].get(keys[n%2], paths[n%2]); return err })
				if took[n%2] = append(took[n%2], once); err != nil {
					return err
				}
			}
			large[page] = quantile(took[1], 0.5).Round(100 * time.Microsecond)
			ratios[page] = float64(quantile(took[1], 0.5)) / float64(quantile(took[0], 0.5))
		}
		target(filter+" (within 2)", max(ratios[0], ratios[1]) <= 2, "first page %.2f (%v); deepest %.2f (%v)", ratios[0], large[0], ratios[1], large[1])
	}
	return nil
}

// pages times the dashboard for a buyer with 100,000 receipts, all of the last 30 days.
func pages(ctx context.Context, dir string) error {
	s, err := startService(ctx, dir)
	if err != nil {
		return err
	}
	defer s.stop()
	key, violated, err := s.seed(ctx, 100_000)
	if err != nil {
		return err
	}
	buyer := client.New(s.url, key)
	dispute, err := buyer.FileDispute(ctx, protocol.DisputeRequest{ReceiptID: violated, Reason: "Over"})
	link, failed := buyer.SignInURL(ctx)
	if s.http.Jar, _ = cookiejar.New(nil); errors.Join(err, failed) != nil {
		return errors.Join(err, failed)
	}
	if _, err := s.get("", strings.TrimPrefix(link, s.url)); err != nil {
		return err
	}
	for _, path := range []string{
		"/", "/receipts", "/receipts?pact_violation=true", "/receipts/" + violated, "/receipts/" + violated + "/report", "/disputes", "/disputes/" + dispute.ID, "/agents", "/agents/a0",
		"/engagements", "/defections", "/contracts", "/contracts/bond", "/pools", "/try", "/reference", "/policy", "/keys", "/webhooks", "/ledger",
	} {
		took, err := timed(21, func() error { _, err := s.get("", path); return err })
		if err != nil {
			return err
		}
		target(path+" (under 100 ms)", took < 100*time.Millisecond, "%v", took.Round(100*time.Microsecond))
	}
	return nil
}
