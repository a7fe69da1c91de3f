package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/surety-dev/surety/client"
)

// history sets an agent with 100,000 receipts against one with few, in turns.
func history(ctx context.Context, dir string) error {
	const many, samples = 100_000, 100
	s, err := startService(ctx, dir)
	if err != nil {
		return err
	}
	defer s.stop()
	keys := map[string]string{}
	for _, handle := range []string{"veteran", "novice", "buyer"} {
		if keys[handle], err = s.account(ctx, handle); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(connections)
	for i := 0; i < many && ctx.Err() == nil; i++ {
		group.Go(func() error { _, err := s.job(keys["veteran"], record); return err })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	filing, reading := map[string][]time.Duration{}, map[string][]time.Duration{}
	anyone := client.New(s.url, "")
	for i := range 2 * samples {
		agent := []string{"veteran", "novice"}[i%2]
		id, err := s.job(keys[agent], `{"cost_usd":11}`)
		if err != nil {
			return err
		}
		_, filed, err := s.post(keys["buyer"], "/v1/disputes", fmt.Sprintf(`{"receipt_id":%q,"reason":"Over"}`, id))
		if err != nil {
			return err
		}
		read, err := timed(3, func() error { _, err := anyone.Agent(ctx, agent); return err })
		if err != nil {
			return err
		}
		filing[agent], reading[agent] = append(filing[agent], filed), append(reading[agent], read)
	}
	for _, c := range []struct {
		what string
		took map[string][]time.Duration
	}{{"filing a dispute", filing}, {"reading a profile", reading}} {
		long, short := quantile(c.took["veteran"], 0.5), quantile(c.took["novice"], 0.5)
		target(c.what+" at 100,000 receipts (under twice)", long < 2*short, "%v against %v", long.Round(time.Microsecond), short.Round(time.Microsecond))
	}
	return nil
}

func (s *service) job(key, runtime string) (id string, err error) {
	draft, _, err := s.post(key, "/v1/receipts", `{"task":"Summarise the support tickets","buyer":"buyer","pacts":`+fivePacts+`}`)
	if err == nil {
		_, _, err = s.post(key, "/v1/receipts/"+idOf(draft)+"/issue", `{"runtime":`+runtime+`}`)
	}
	return idOf(draft), err
}
