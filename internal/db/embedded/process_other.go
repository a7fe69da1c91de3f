//go:build !linux

package embedded

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

func (p *Postgres) childDir() string  { return p.dir }
func (p *Postgres) socketDir() string { return p.dir }

// dieWithParent has no means here. The next start stops the orphan instead.
func dieWithParent(*syscall.SysProcAttr) {}

// clearStalePID stops a Postgres that outlived its server. The data folder's
// lock is held, so nothing else is using it.
func clearStalePID(files ...string) {
	content, _ := os.ReadFile(files[0])
	line, _, _ := strings.Cut(string(content), "\n")
	if pid, err := strconv.Atoi(line); err == nil && pid > 1 && isPostgres(line) {
		_ = syscall.Kill(pid, syscall.SIGINT)
	}
}

func isPostgres(pid string) bool {
	name, _ := exec.Command("ps", "-o", "comm=", "-p", pid).Output()
	return strings.HasSuffix(strings.TrimSpace(string(name)), "postgres")
}
