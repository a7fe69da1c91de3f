package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/surety-dev/surety/internal/pacts"
)

// hookMark is in the command of every hook that is Surety's.
const hookMark = " hook claude-code "

type hookInstallCmd struct {
	Settings  string `default:".claude/settings.local.json" help:"The settings file." predictor:"file"`
	Buyer     string `help:"The buyer's handle." placeholder:"HANDLE"`
	pactFlags `embed:""`
}

// The parts of Claude Code's settings that are edited. Rest keeps all else as it is.
type (
	claudeSettings struct {
		Rest  jsontext.Value         `json:",embed"`
		Hooks map[string][]hookGroup `json:"hooks"`
	}
	hookGroup struct {
		Rest  jsontext.Value `json:",embed"`
		Hooks []hookEntry    `json:"hooks"`
	}
	hookEntry struct {
		Type    string         `json:"type,omitzero"`
		Command string         `json:"command,omitzero"`
		Rest    jsontext.Value `json:",embed"`
	}
)

func (c *hookInstallCmd) Run(e *env) error {
	promised, err := c.parse(e)
	if err != nil {
		return err
	}
	if !pacts.HasAny(promised) {
		return badInput(errors.New("give at least one pact"))
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{self, "hook", "claude-code", "--pacts-json", string(promised.Spec())}
	if c.Buyer != "" {
		args = append(args, "--buyer="+c.Buyer)
	}
	path, mode := c.Settings, fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	old, err := os.ReadFile(path) //nolint:gosec // The user names it.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	edited, err := withHooks(old, shellescape.QuoteCommand(args))
	if err != nil {
		return badInput(fmt.Errorf("%s was left as it is: %w", c.Settings, err))
	}
	if err := replaceFile(path, edited, mode); err != nil {
		return err
	}
	_, err = fmt.Fprintf(e.out, "The hooks are in %s. With SURETY_API_KEY set, each session gets a receipt.\n", c.Settings)
	return err
}

// withHooks returns settings in which the command replaces any earlier hook of Surety's.
func withHooks(old []byte, command string) ([]byte, error) {
	var settings claudeSettings
	if old = bytes.TrimSpace(bytes.TrimPrefix(old, []byte("\ufeff"))); len(old) > 0 {
		if err := json.Unmarshal(old, &settings); err != nil {
			return nil, err
		}
	}
	if settings.Hooks == nil {
		settings.Hooks = map[string][]hookGroup{}
	}
	for _, event := range []string{"SessionStart", "PreToolUse", "SessionEnd"} {
		var groups []hookGroup
		for _, group := range settings.Hooks[event] {
			before := len(group.Hooks)
			if group.Hooks = slices.DeleteFunc(group.Hooks, func(h hookEntry) bool { return strings.Contains(h.Command, hookMark) }); len(group.Hooks) > 0 || before == 0 {
				groups = append(groups, group)
			}
		}
		// SessionEnd has 1.5 s unless it asks for more, and 60 at most.
		hook := hookEntry{"command", command, jsontext.Value(`{"timeout":60}`)}
		if event == "PreToolUse" {
			// Any other status, as of a binary that has gone, would let the tool run.
			hook.Command += " || exit 2"
		}
		settings.Hooks[event] = append(groups, hookGroup{Hooks: []hookEntry{hook}})
	}
	edited, err := json.Marshal(settings, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(edited, '\n'), err
}

// replaceFile writes a file whole or not at all.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".surety-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
