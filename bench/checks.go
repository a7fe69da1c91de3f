package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Both are given the same request, which breaks all three rules.
const (
	threePacts = `{"pacts":{"model":"gpt-4o","max_cost_usd":10,"tools_whitelist":["read_file","write_file"]},` +
		`"runtime":{"model":"o3","cost_usd":13.2,"tool_calls":["read_file","bash","write_file"]}}`
	policy = `package pacts

violated contains "model" if not startswith(input.runtime.model, input.pacts.model)

violated contains "max_cost_usd" if input.runtime.cost_usd > input.pacts.max_cost_usd

violated contains "tools_whitelist" if {
	some tool in input.runtime.tool_calls
	not tool in input.pacts.tools_whitelist
}
`
)

func startOPA(ctx context.Context, dir string) (url string, stop func(), err error) {
	address, err := freeAddress()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "pacts.rego"), []byte(policy), 0o600)
	}
	cmd := exec.Command("opa", "run", "--server", "--addr", address, "--log-level", "error", "--skip-version-check", filepath.Join(dir, "pacts.rego"))
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return "", nil, fmt.Errorf("this part needs Open Policy Agent, which \"scripts/setup opa\" installs: %w", err)
	}
	for try := 0; try < 100 && ctx.Err() == nil; try++ {
		if c, err := net.Dial("tcp", address); err == nil && c.Close() == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return "http://" + address, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }, nil
}

// checks sets POST /v1/checks against Open Policy Agent, in turns.
func checks(ctx context.Context, dir string) error {
	s, keys, err := startWithAgents(ctx, dir)
	if err != nil {
		return err
	}
	defer s.stop()
	opa, stop, err := startOPA(ctx, dir)
	if err != nil {
		return err
	}
	defer stop()
	var all [2][]figures
	for n := range 2 * (rounds + 2) {
		to := [][4]string{{s.url, "/v1/checks", threePacts, `"offenders":["bash"]`}, {opa, "/v1/data/pacts/violated", `{"input":` + threePacts + `}`, `["max_cost_usd","model","tools_whitelist"]`}}[n%2]
		m, err := hammer(ctx, to[0], connections, func(i int, c *conn) ([]time.Duration, error) {
			answer, took, err := c.post(keys[i], to[1], to[2])
			if err == nil && !bytes.Contains(answer, []byte(to[3])) {
				err = fmt.Errorf("a wrong answer: %s", answer)
			}
			return []time.Duration{took}, err
		})
		if all[n%2] = append(all[n%2], m); err != nil {
			return err
		}
	}
	ours, theirs := middle(all[0]), middle(all[1])
	fmt.Printf("%-26s %v\n%-26s %v\n", "POST /v1/checks", ours, "Open Policy Agent", theirs)
	target("checks, against Open Policy Agent (at least 1)", ours.rate >= theirs.rate, "%.2f", ours.rate/theirs.rate)
	return nil
}
