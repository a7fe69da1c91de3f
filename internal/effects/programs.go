package effects

import (
	"slices"
	"strings"
)

// inert programs run nothing else and reach no host, whatever their arguments say.
const inert = `: . [ alias awk base64 basename bc break cal cd chgrp chmod chown clear cmp column comm continue cp cut date dd df diff
	dirname du egrep exit export expr false fd fgrep file fold free getent grep gunzip gzip head hexdump hostname id jobs jq kill
	killall less ln local ls lsof man md5sum mkdir mktemp more mv netstat nl nproc od paste patch pgrep pkill popd printenv ps pushd
	pwd read readlink realpath return rev rg rm rmdir sed seq set sha1sum sha256sum shasum shift sleep sort split ss stat strings
	tac tail tar test touch tr tree true type ulimit umask uname uniq unset unzip uptime wait wc whereis which whoami xxd xz yes yq zcat zip`

// wrapper is a program that runs the command in its arguments.
type wrapper struct {
	valued string
	// skip is the number of operands before the command.
	skip int
}

var wrappers = map[string]wrapper{
	"sudo": {valued: "ugCDhpRrTtU user group chdir"}, "doas": {valued: "uC"}, "env": {valued: "uCS unset chdir split-string"},
	"nice": {valued: "n adjustment"}, "ionice": {valued: "cn"}, "stdbuf": {valued: "ioe"}, "time": {valued: "fo"},
	"timeout": {valued: "sk signal kill-after", skip: 1}, "gtimeout": {valued: "sk", skip: 1}, "flock": {valued: "wEc", skip: 1},
	"chroot": {skip: 1}, "taskset": {skip: 1}, "strace": {valued: "eosp"}, "exec": {valued: "a"}, "watch": {valued: "n interval"},
	"xargs": {valued: "aEILnPsd max-args max-procs delimiter"}, "parallel": {valued: "j jobs"},
	"nohup": {}, "setsid": {}, "command": {}, "builtin": {}, "busybox": {}, "caffeinate": {}, "torsocks": {}, "proxychains": {valued: "f"},
}

// interpreter is a program that runs code from its arguments, a file or its input.
type interpreter struct{ inline, valued, files string }

const (
	pythonFiles = "*.py *.ipynb"
	nodeFiles   = "*.js *.mjs *.cjs *.ts *.mts *.jsx *.tsx"
)

var interpreters = map[string]interpreter{
	"python": {"c", "cmWX", pythonFiles}, "node": {"e p eval print", "epr eval print require import", nodeFiles},
	"ruby": {"e", "erI", "*.rb"}, "perl": {"e E", "eEIM", "*.pl"}, "php": {"r", "rd", "*.php"}, "lua": {"e", "el", "*.lua"},
	"rscript": {"e", "e", "*.R"}, "tsx": {"e eval", "e eval", nodeFiles}, "ts-node": {"e eval", "e eval", nodeFiles},
}

// runners build or test a project, and so run files that they are not given by name.
var runners = map[string]string{
	"go": "*.go", "cargo": "*.rs", "pytest": pythonFiles, "tox": pythonFiles, "jest": nodeFiles, "vitest": nodeFiles, "deno": nodeFiles,
	"npm": nodeFiles, "npx": nodeFiles, "yarn": nodeFiles, "pnpm": nodeFiles, "bun": nodeFiles, "rake": "*.rb", "rspec": "*.rb",
	"mvn": "*.java", "gradle": "*.java *.kt", "java": "*.java", "dotnet": "*.cs", "docker": "Dockerfile",
	"make": "Makefile makefile *.mk *.sh *.go *.c *.rs " + pythonFiles + " " + nodeFiles,
}

// programName returns "python" for "/usr/bin/python3.12" and "curl" for "curl.exe".
func programName(word string) string {
	name := strings.TrimSuffix(strings.ToLower(FileKey(word)), ".exe")
	if stem := strings.TrimRight(name, "0123456789."); stem == "python" || stem == "pip" || stem == "php" {
		return stem
	}
	return name
}

// run reads one simple command, and returns what it is known to print.
func (s *shell) run(argv []string, stdin string) string {
	if len(argv) == 0 {
		return ""
	}
	c := command{name: programName(argv[0]), args: argv[1:], stdin: stdin}
	if strings.Contains(c.name, hole) || s.depth > 2*MaxShellDepth {
		s.doubt("a shell command runs a program that the record does not name")
		return hole
	}
	s.depth++
	defer func() { s.depth-- }()
	if strings.HasPrefix(argv[0], "./") {
		s.runs(FileKey(argv[0]))
	}
	if w, ok := wrappers[c.name]; ok {
		return s.unwrap(c, w)
	}
	switch c.name {
	case "echo", "printf":
		return strings.Join(c.args, " ") + "\n"
	case "cat", "tee":
		_, files := split(c.args, "", false)
		if c.name == "cat" && len(files) > 0 {
			return hole
		}
		for _, file := range files {
			s.wrote(file, stdin)
		}
		return stdin
	case "eval":
		s.script(strings.Join(c.args, " "), stdin)
	case "trap":
		s.script(first(c.args), "")
	case "source", ".":
		s.runFile(c.name, first(c.args))
	case "sh", "bash", "zsh", "dash", "ksh", "su", "pwsh", "powershell":
		s.subshell(c)
	case "find":
		s.find(c)
	case "apply_patch":
		s.readPatch(first(c.args) + stdin)
	default:
		s.program(c, argv[0])
	}
	return hole
}

func (s *shell) program(c command, path string) {
	if len(c.args) == 1 && inList("--version -V --help -h version help", c.args[0]) {
		return
	}
	if in, ok := interpreters[c.name]; ok {
		s.interpret(c, in)
		return
	}
	if c.name == "awk" || c.name == "sed" {
		if code := strings.Join(c.args, " "); strings.Contains(code, "system(") || strings.Contains(code, "/inet/") {
			s.inline(c.name, code)
		}
	}
	if s.client(c) || s.git(c) || s.service(c) || inList(inert, c.name) {
		return
	}
	s.ran(c.name, c.args)
	s.runs(FileKey(path))
	s.runs(strings.Fields(runners[c.name])...)
}

// ran notes a local program, whose own traffic no record shows.
func (s *shell) ran(name string, args []string) {
	if !slices.Contains(s.Programs, name) {
		s.Programs = append(s.Programs, name)
	}
	if hosts := hostsIn(strings.Join(args, " ")); len(hosts) > 0 {
		s.doubt(name+" is given a URL", hosts...)
	}
}

func (s *shell) runs(files ...string) {
	for _, file := range files {
		if !slices.Contains(s.Runs, file) {
			s.Runs = append(s.Runs, file)
		}
	}
}

func (s *shell) runFile(name, file string) {
	if strings.Contains(FileKey(file), hole) {
		s.doubt(name + " runs a script that the record does not name")
	}
	s.ran(name, nil)
	s.runs(FileKey(file))
}

func (s *shell) unwrap(c command, w wrapper) string {
	opts, argv := split(c.args, w.valued, true)
	if c.name == "command" && opts.has("v V") {
		return hole
	}
	argv = argv[min(w.skip, len(argv)):]
	for len(argv) > 0 && strings.Contains(argv[0], "=") && !strings.Contains(argv[0], " ") {
		name, value, _ := strings.Cut(argv[0], "=")
		s.set(name, value)
		argv = argv[1:]
	}
	switch {
	case c.name == "env" && opts.has("S split-string"):
		s.script(strings.Join(append(opts.values("S split-string"), argv...), " "), c.stdin)
		return hole
	case c.name == "flock" && first(argv) == "-c":
		s.script(first(argv[1:]), c.stdin)
		return hole
	case c.name == "watch" || (c.name == "parallel" && strings.Contains(first(argv), " ")):
		s.script(strings.Join(argv, " "), c.stdin)
		return hole
	case (c.name == "xargs" || c.name == "parallel") && len(argv) > 0:
		items := strings.Fields(c.stdin)
		if len(items) == 0 || strings.Contains(c.stdin, hole) {
			items = []string{hole}
		}
		if mark := first(opts.values("I")); mark != "" {
			return s.run(replaced(argv, mark, hole), "")
		}
		return s.run(append(slices.Clone(argv), items...), "")
	}
	return s.run(argv, c.stdin)
}

func replaced(argv []string, mark, with string) []string {
	out := make([]string, len(argv))
	for i, arg := range argv {
		out[i] = strings.ReplaceAll(arg, mark, with)
	}
	return out
}

func (s *shell) find(c command) {
	for args := c.args; ; {
		at := slices.IndexFunc(args, func(arg string) bool { return inList("-exec -execdir -ok", arg) })
		if at < 0 {
			return
		}
		args = args[at+1:]
		end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 0 {
			end = len(args)
		}
		s.run(replaced(args[:end], "{}", hole), "")
		args = args[end:]
	}
}

func (s *shell) subshell(c command) {
	if at := slices.IndexFunc(c.args, func(arg string) bool { return inList("-command --command", strings.ToLower(arg)) }); at >= 0 {
		s.script(strings.Join(c.args[at+1:], " "), c.stdin)
		return
	}
	if c.name == "su" {
		opts, _ := split(c.args, "cs", false)
		s.script(first(opts.values("c")), c.stdin)
		return
	}
	switch opts, operands := split(c.args, "oO rcfile", true); {
	case opts.has("n") && !strings.HasPrefix(c.name, "p"):
		// A syntax check runs nothing.
	case opts.has("c"):
		s.script(first(operands), c.stdin)
	case len(operands) > 0 && operands[0] != "-" && !opts.has("s"):
		s.runFile(c.name, operands[0])
		s.ran(c.name, operands[1:])
	default:
		s.script(c.stdin, "")
	}
}

func (s *shell) interpret(c command, in interpreter) {
	if at := slices.Index(c.args, "-m"); c.name == "python" && at >= 0 && inList("pip pipx uv poetry twine", first(c.args[at+1:])) {
		s.run(c.args[at+1:], c.stdin)
		return
	}
	opts, operands := split(c.args, in.valued, true)
	s.ran(c.name, operands)
	// Whatever it runs can import a file that the run wrote.
	s.runs(strings.Fields(in.files)...)
	switch {
	case opts.has(in.inline):
		s.inline(c.name, strings.Join(opts.values(in.inline), "\n"))
	case len(operands) > 0 && operands[0] != "-":
		s.runs(FileKey(operands[0]))
	case c.stdin == hole && !opts.has("m"):
		s.doubt(c.name + " runs code that the record does not show")
	case !opts.has("m"):
		s.inline(c.name, c.stdin)
	}
}

func (s *shell) inline(name, code string) {
	if hosts := hostsInCode(code); len(hosts) > 0 {
		s.doubt("inline "+name+" code names a URL or opens a connection", hosts...)
	} else if strings.TrimSpace(code) == hole {
		s.doubt(name + " runs code that the record does not show")
	}
}
