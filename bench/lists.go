package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/protocol"
)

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
