package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/protocol"
)

const (
	megabyte       = 1_000_000
	ccusageVersion = "20.0.24"
)

// measured is the median time and the peak memory of some runs of a program.
type measured struct {
	took   time.Duration
	peakMB int64
	output []byte
}

func measure(ctx context.Context, env []string, program string, args ...string) (m measured, err error) {
	m.took, err = timed(5, func() (err error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
		if m.output, err = cmd.Output(); err != nil {
			return err
		}
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok && runtime.GOOS == "darwin" {
			m.peakMB = max(m.peakMB, usage.Maxrss/megabyte)
		} else if ok {
			m.peakMB = max(m.peakMB, usage.Maxrss*1024/megabyte)
		}
		return nil
	})
	m.took = m.took.Round(time.Millisecond)
	return m, err
}

func check(ctx context.Context, path string) (measured, error) {
	return measure(ctx, nil, binary, "check", path, "--json", "--pact", "max_cost_usd=100000", "--pact", "no_external_api_calls=true")
}

func reading(ctx context.Context, dir string) error {
	small, large, long := filepath.Join(dir, "small.jsonl"), filepath.Join(dir, "large", "projects", "shop", "large.jsonl"), filepath.Join(dir, "long.jsonl")
	err := errors.Join(writeTranscript(small, 0, 20*megabyte, 0), writeTranscript(large, 0, 200*megabyte, 0))
	for session := range 40 {
		err = errors.Join(err, writeTranscript(filepath.Join(dir, "many", "projects", "shop", fmt.Sprint(session, ".jsonl")), session, 5*megabyte, 0))
	}
	err = errors.Join(err, writeTranscript(filepath.Join(dir, "usual", "projects", "shop", "usual.jsonl"), 0, 2*megabyte, 0))
	a, badSmall := check(ctx, small)
	b, badLarge := check(ctx, large)
	if err := errors.Join(err, badSmall, badLarge); err != nil {
		return err
	}
	target("memory for a 200 MB transcript (under 150 MB)", b.peakMB < 150, "%d MB", b.peakMB)
	target("200 MB against 20 MB (at most 11 times as long)", b.took <= 11*a.took, "%v against %v", b.took, a.took)
	if err := againstCCUsage(ctx, dir); err != nil {
		return err
	}
	// This comes last: a child's peak memory is never below this process's own.
	if err := writeTranscript(long, 0, 1, 50*megabyte); err != nil {
		return err
	}
	c, err := check(ctx, long)
	target("a single line of 50 MB", err == nil, "%v", c.took)
	return err
}

func againstCCUsage(ctx context.Context, dir string) error {
	if _, err := exec.LookPath("npm"); err != nil {
		fmt.Println("ccusage was not measured: there is no npm to install it with")
		return nil
	}
	if out, err := exec.CommandContext(ctx, "npm", "install", "--silent", "--prefix", dir, "ccusage@"+ccusageVersion).CombinedOutput(); err != nil {
		return fmt.Errorf("installing ccusage: %w: %s", err, out)
	}
	for _, c := range [][2]string{{"usual", "one session of 2 MB"}, {"many", "40 sessions of 5 MB"}, {"large", "one session of 200 MB"}} {
		ours, err := check(ctx, filepath.Join(dir, c[0]))
		if err != nil {
			return err
		}
		theirs, err := measure(ctx, []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(dir, c[0])}, filepath.Join(dir, "node_modules", ".bin", "ccusage"), "claude", "daily", "--offline", "--json")
		if err != nil {
			return err
		}
		if err := sameTotals(ours.output, theirs.output); err != nil {
			return err
		}
		ratio := float64(theirs.took) / float64(ours.took)
		target(c[1]+", speed over ccusage's (at least 2)", ratio >= 2, "%.2f: %v and %d MB, against %v and %d MB", ratio, ours.took, ours.peakMB, theirs.took, theirs.peakMB)
	}
	return nil
}

func sameTotals(ours, theirs []byte) error {
	type totals struct {
		Input      int64 `json:"inputTokens"`
		CacheRead  int64 `json:"cacheReadTokens"`
		CacheWrite int64 `json:"cacheCreationTokens"`
		Output     int64 `json:"outputTokens"`
	}
	var a protocol.Check
	var b struct {
		Totals totals `json:"totals"`
	}
	if err := errors.Join(json.Unmarshal(ours, &a), json.Unmarshal(theirs, &b)); err != nil {
		return err
	}
	if r := a.Runtime; (totals{*r.InputTokens, *r.CacheReadTokens, *r.CacheWriteTokens, *r.OutputTokens}) != b.Totals {
		return fmt.Errorf("the token totals differ from ccusage's %+v", b.Totals)
	}
	return nil
}
