package main

import (
	"context"
	"errors"
	"net/http/cookiejar"
	"strings"
	"time"

	"github.com/surety-dev/surety/client"
	"github.com/surety-dev/surety/protocol"
)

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
