package cli

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

// child is a command that runs under pacts.
type child struct {
	args, env []string
	limit     *time.Duration
}

// run passes signals on, and returns the status that a shell would give.
func (c child) run(e *env) (status int, err error) {
	cmd := exec.CommandContext(e.ctx, c.args[0], c.args[1:]...) //nolint:gosec // Running it is the point.
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.env, e.in, e.out, e.errOut, time.Second
	// On a terminal the command must stay in the foreground group, where it gets
	// the keyboard's signals itself. Elsewhere a group of its own catches its children.
	in, isFile := e.in.(*os.File)
	interactive := isFile && term.IsTerminal(int(in.Fd())) //nolint:gosec // A descriptor fits an int.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !interactive}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Stop(signals)
	var ask, force <-chan time.Time
	if c.limit != nil {
		// Both come early, so that a run which is stopped has kept its pact.
		ask, force = time.After(*c.limit-min(*c.limit/4, 5*time.Second)), time.After(*c.limit-min(*c.limit/8, 500*time.Millisecond))
	}
	if err := cmd.Start(); err != nil {
		return exitNoCommand, err
	}
	target := -cmd.Process.Pid
	if interactive {
		target = cmd.Process.Pid
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for timedOut := false; ; {
		// A signal fails only if the command has just ended.
		select {
		case s := <-signals:
			if number, ok := s.(syscall.Signal); ok && (!interactive || (number != syscall.SIGINT && number != syscall.SIGQUIT)) {
				_ = syscall.Kill(target, number)
			}
		case <-ask:
			timedOut, _ = true, syscall.Kill(target, syscall.SIGTERM)
		case <-force:
			timedOut, _ = true, syscall.Kill(target, syscall.SIGKILL)
		case <-done:
			if timedOut {
				if !interactive {
					_ = syscall.Kill(target, syscall.SIGKILL)
				}
				return exitTimedOut, errors.New("the command was stopped to keep max_runtime_seconds")
			}
			if how, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && how.Signaled() {
				return 128 + int(how.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
