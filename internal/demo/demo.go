// Package demo walks through Surety on a throwaway server, by its real API.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/surety-dev/surety/client"
	"github.com/surety-dev/surety/internal/ids"
	"github.com/surety-dev/surety/internal/server"
)

// demo is the state that its scenes share.
type demo struct {
	ctx      context.Context //nolint:containedctx // It lives as long as the demo does.
	out      io.Writer
	url, dir string
	steps    int
	// upload is the file that the next request sends.
	upload                       string
	admin, agent, buyer, arbiter *client.Client
	receipt, disputeID           string
}

// Run plays the demo. With stay set, the server then runs until ctx ends.
func Run(ctx context.Context, out io.Writer, listen string, stay bool) (err error) {
	dir, err := os.MkdirTemp("", "surety-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	config := server.Defaults()
	if config.DataDir, config.AdminKey = dir, ids.Secret("sak"); listen != "" {
		config.Listen = listen
	} else if probe, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen); err != nil || probe.Close() != nil {
		config.Listen = "127.0.0.1:0"
	}
	s, err := server.Start(ctx, config, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close(ctx)) }()
	fmt.Fprintf(out, "Surety is at %s, on a Postgres of its own in %s.\n\n", s.URL, dir)
	d := &demo{ctx: ctx, out: out, url: s.URL, dir: dir}
	d.admin = d.client("ADMIN", config.AdminKey)
	for _, scene := range d.scenes() {
		if err := scene(); err != nil {
			return err
		}
	}
	if stay {
		fmt.Fprintln(out, "\nThe server is still running: paste the export lines, and try any curl line above. Ctrl-C stops it, and deletes its data.")
		<-ctx.Done()
	}
	return nil
}

func (d *demo) step(title string) {
	d.steps++
	fmt.Fprintf(d.out, "\n== %d. %s\n\n", d.steps, title)
}

// client returns a client that prints each request as a curl line, with its key in a variable.
func (d *demo) client(variable, key string) *client.Client {
	if key != "" {
		fmt.Fprintf(d.out, "$ export %s=%s\n", variable, key)
	}
	return client.New(d.url, key, client.WithHTTPClient(&http.Client{Transport: curl{d, variable}}))
}

type curl struct {
	*demo
	variable string
}

func (c curl) RoundTrip(req *http.Request) (*http.Response, error) {
	line := "$ curl " + quote(req.URL.String())
	if c.variable != "" {
		line += ` -H "Authorization: Bearer $` + c.variable + `"`
	}
	switch {
	case c.upload != "":
		line, c.upload = line+" --data-binary "+quote("@"+c.upload), ""
	case req.Body != nil:
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		line, req.Body = line+" -d "+quote(string(body)), io.NopCloser(bytes.NewReader(body))
	case req.Method != http.MethodGet:
		line += " -X " + req.Method
	}
	fmt.Fprintln(c.out, line)
	return http.DefaultTransport.RoundTrip(req)
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
