package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/surety-dev/surety/internal/pacts"
	"github.com/surety-dev/surety/internal/render"
	"github.com/surety-dev/surety/internal/server"
	"github.com/surety-dev/surety/protocol"
)

// stateDir returns a private folder for what must outlast a command.
func stateDir(name string) (string, error) {
	root := os.Getenv("XDG_STATE_HOME")
	if root == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("set HOME or XDG_STATE_HOME, under which records are kept")
		}
		root = filepath.Join(home, ".local", "state")
	}
	dir := filepath.Join(root, "surety", name)
	return dir, os.MkdirAll(dir, 0o700) //nolint:gosec // The user names it.
}

// conclude issues a draft on some records, or with no draft judges them here.
// If that fails, its error gives the command that finishes the job.
func (c *terms) conclude(e *env, id string, promised protocol.Pacts, prices server.Prices, paths []string) ([]protocol.Verdict, error) {
	if id == "" {
		check, names, err := judgeFiles(e, promised, prices, paths)
		if err != nil {
			return nil, fmt.Errorf("%w; the record is kept in %s", err, paths[0])
		}
		return check.Verdicts, show(e, c.output, renderCheck(names))(check, nil)
	}
	api, err := c.signer()
	if err == nil {
		_, err = uploadFiles(e, api, id, paths)
	}
	var receipt protocol.Receipt
	if err == nil {
		receipt, err = api.Issue(e.ctx, id, nil)
	}
	if err != nil {
		finish := shellescape.QuoteCommand(append([]string{"surety", "issue", "--url", c.URL, id}, paths...))
		return nil, fmt.Errorf("the receipt was not issued (%w). The record is kept; finish with: %s", err, finish)
	}
	return receipt.Verdicts, show(e, c.output, render.Receipt)(receipt, nil)
}

func judgeFiles(e *env, promised protocol.Pacts, prices server.Prices, paths []string) (check protocol.Check, names map[string]string, err error) {
	in := pacts.Input{Pacts: promised, Now: time.Now()}
	if in.Prices, err = prices.Table(); err != nil {
		return check, nil, err
	}
	files, err := readFiles(e, paths)
	if err != nil {
		return check, nil, err
	}
	names = map[string]string{}
	for _, f := range files {
		names[f.record.Digest] = f.path
	}
	in.Submissions = []pacts.Submission{{Role: pacts.RoleAgent, Records: recordsOf(files)}}
	return pacts.Verify(in).Check, names, nil
}

func renderCheck(names map[string]string) func(io.Writer, protocol.Check) {
	return func(w io.Writer, c protocol.Check) {
		render.Runtime(w, c.Runtime)
		render.Verdicts(w, c.Verdicts, names)
	}
}
