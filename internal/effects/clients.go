package effects

import (
	"regexp"
	"slices"
	"strings"
)

// The options that take a value, in the form that split reads.
const (
	curlValued = `AbcCdDeEFHKmoPQrtTuUwxXyYz url data data-raw data-binary data-urlencode data-ascii json form form-string header
		request output output-dir upload-file user user-agent referer cookie cookie-jar dump-header write-out max-time connect-timeout
		retry retry-delay retry-max-time max-redirs max-filesize limit-rate range cacert capath cert key proxy proxy-user noproxy socks5
		resolve connect-to interface unix-socket config oauth2-bearer aws-sigv4 url-query proto continue-at trace trace-ascii stderr`
	wgetValued = `OoaPtTwUeilQARDIX output-document output-file directory-prefix tries timeout wait user-agent header post-data post-file
		body-data body-file method user password input-file level accept reject domains save-cookies load-cookies referer ca-certificate http-user http-password`
	sshValued = "bcDeEFiIJlLmoOpQRSwW"
)

// client reads a program whose whole job is to talk to a host.
func (s *shell) client(c command) bool {
	switch c.name {
	case "curl":
		s.curl(c)
	case "wget", "aria2c", "lynx", "w3m":
		s.wget(c)
	case "http", "https", "xh":
		s.httpie(c)
	case "invoke-webrequest", "invoke-restmethod", "iwr", "irm", "websocat", "grpcurl":
		s.firstURL(c)
	case "ssh", "mosh", "sftp":
		if opts, operands := split(c.args, sshValued, true); len(operands) > 0 && !opts.has("G") {
			s.reach(c.name, operands[0], append([]string{c.stdin}, operands[1:]...)...)
		}
	case "scp", "rsync":
		_, operands := split(c.args, map[string]string{"scp": "ciPoFJlS", "rsync": "efBT exclude include rsh filter chown chmod usermap groupmap"}[c.name], false)
		for i, operand := range operands {
			if host, ok := remoteHost(operand); ok && i == len(operands)-1 {
				s.reach(c.name, host, hole)
			} else if ok {
				s.reach(c.name, host)
			}
		}
	case "nc", "ncat", "netcat", "telnet", "ftp":
		if opts, operands := split(c.args, "wpsiqxXe", false); len(operands) > 0 && !opts.has("l listen U") {
			s.reach(c.name, operands[0], c.stdin)
		}
	case "ping", "ping6", "traceroute", "mtr", "dig", "nslookup", "host", "whois", "nmap", "ssh-keyscan":
		_, operands := split(c.args, "ciWwstpmI", false)
		if at := slices.IndexFunc(operands, func(o string) bool { return strings.IndexAny(o, "+@") != 0 && !inList("A AAAA MX NS TXT CNAME", o) }); at >= 0 {
			s.reach(c.name, operands[at])
		}
	case "socat", "openssl":
		for i, arg := range c.args {
			if kind, address, _ := strings.Cut(arg, ":"); inList("tcp tcp4 tcp6 udp ssl openssl", strings.ToLower(kind)) {
				s.reach(c.name, address, hole)
			} else if arg == "-connect" {
				s.reach(c.name, first(c.args[i+1:]), c.stdin)
			}
		}
	case "psql", "pg_dump", "mysql", "mysqldump", "redis-cli", "mongosh":
		s.database(c)
	case "mail", "mailx", "sendmail", "mutt", "msmtp":
		s.reach(c.name, "", append([]string{c.stdin}, c.args...)...)
	default:
		return false
	}
	return true
}

func (s *shell) curl(c command) {
	opts, urls := split(c.args, curlValued, false)
	if opts.has("unix-socket version V help") {
		return
	}
	if opts.has("K config resolve connect-to") {
		s.doubt("curl takes its target from options that the record does not settle")
	}
	sent := opts.values("H header u user b cookie A user-agent e referer data-raw form-string url-query")
	for _, data := range opts.values("d data data-binary data-ascii data-urlencode json F form") {
		switch name, field, _ := strings.Cut(data, "="); {
		case data == "@-":
			data = c.stdin
		case strings.Contains(name, "@") && slices.Contains(opts.values("data-urlencode"), data):
			data = hole
		case strings.HasPrefix(data, "@") || strings.HasPrefix(field, "@") || strings.HasPrefix(field, "<"):
			data = hole
		}
		sent = append(sent, data, plainText([]byte(data)))
	}
	if opts.has("T upload-file") {
		sent = append(sent, hole)
	}
	s.fetch(c.name, slices.Concat(urls, opts.values("url x proxy socks5")), sent)
}

func (s *shell) wget(c command) {
	opts, urls := split(c.args, wgetValued, false)
	if opts.has("i input-file") {
		urls = append(urls, hole)
	}
	sent := opts.values("header post-data body-data user")
	if opts.has("post-file body-file") {
		sent = append(sent, hole)
	}
	s.fetch(c.name, urls, sent)
}

// fileItem is an item of HTTPie's that sends a file: @f, name@f, name=@f or name:=@f.
var fileItem = regexp.MustCompile(`^[^=:@]*(:?=|:)?@`)

func (s *shell) httpie(c command) {
	opts, operands := split(c.args, "aAops auth auth-type bearer output print pretty style session timeout verify proxy cert raw", false)
	if len(operands) > 1 && inList("GET HEAD POST PUT PATCH DELETE OPTIONS", strings.ToUpper(operands[0])) {
		operands = operands[1:]
	}
	if len(operands) == 0 || strings.HasPrefix(operands[0], ":") || opts.has("offline help") {
		return
	}
	sent := append(opts.values("a auth raw"), c.stdin)
	for _, item := range operands[1:] {
		if fileItem.MatchString(item) {
			item = hole
		}
		sent = append(sent, item)
	}
	s.fetch(c.name, operands[:1], sent)
}

func (s *shell) firstURL(c command) {
	at := slices.IndexFunc(c.args, func(arg string) bool { return strings.Contains(arg, "://") })
	if at < 0 {
		at = slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, ".:"+hole) })
	}
	if at >= 0 && !strings.HasPrefix(c.args[at], ":") {
		s.fetch(c.name, c.args[at:at+1], append([]string{c.stdin}, c.args[at+1:]...))
	}
}

func (s *shell) fetch(via string, urls, sent []string) {
	named := slices.ContainsFunc(urls, func(url string) bool { return strings.Contains(url, "://") || IsLoopback(HostOf(url)) })
	for _, url := range urls {
		switch host := HostOf(url); {
		case url == "" || strings.HasPrefix(strings.ToLower(url), "file:"):
		case !strings.Contains(url, "://") && !IsLoopback(host) && (named || !strings.ContainsAny(url, ".:")):
			// More likely the value of an option that is not in our list than a host.
			s.doubt(via + " is given an argument that may be a host")
		default:
			_, rest, _ := strings.Cut(url, host)
			s.reach(via, url, append([]string{rest}, sent...)...)
		}
	}
}

// remoteHost returns the host of "user@host:path" or of a URL.
func remoteHost(operand string) (string, bool) {
	if strings.HasPrefix(operand, "file:") {
		return "", false
	}
	host, _, ok := strings.Cut(operand, ":")
	return operand, ok && len(host) > 1 && !strings.Contains(host, "/")
}

func (s *shell) database(c command) {
	valued, variable := "hpPUudcefnv", map[string]string{"psql": "PGHOST", "pg_dump": "PGHOST", "mysql": "MYSQL_HOST", "mysqldump": "MYSQL_HOST"}[c.name]
	if variable == "MYSQL_HOST" {
		// Its -p takes a password only when joined to it, and a password is no run of options.
		valued, c.args = "hPuDe", slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.HasPrefix(arg, "-p") })
	}
	opts, operands := split(c.args, valued+" host port user dbname command execute", false)
	targets := opts.values("h host")
	for _, operand := range append(operands, opts.values("d dbname u")...) {
		if (strings.Contains(operand, "://") && HostOf(operand) != "") || operand == hole {
			targets = append(targets, operand)
		}
		for field := range strings.FieldsSeq(operand) {
			if key, host, _ := strings.Cut(field, "="); key == "host" || key == "hostaddr" {
				targets = append(targets, host)
			}
		}
	}
	if targets == nil {
		targets = []string{s.vars[variable]}
	}
	s.ran(c.name, nil)
	for _, target := range targets {
		if target != "" && !strings.HasPrefix(target, "/") {
			s.reach(c.name, target, append(opts.values("c e command execute"), hole)...)
		}
	}
}

func (s *shell) git(c command) bool {
	if c.name != "git" {
		return false
	}
	_, rest := split(c.args, "Cc git-dir work-tree", true)
	if len(rest) == 0 {
		return true
	}
	via := "git " + rest[0]
	opts, operands := split(rest[1:], "boj branch depth origin filter reference jobs config", false)
	remote := first(operands)
	switch verb := rest[0]; {
	case opts.has("help"):
	case inList("push pull fetch clone ls-remote send-email", verb):
		sent := ""
		if verb == "push" || verb == "send-email" {
			sent = hole
		}
		switch _, isRemote := remoteHost(remote); {
		case isRemote || strings.HasPrefix(remote, hole):
			s.reach(via, remote, sent)
		case verb != "clone" && !strings.HasPrefix(remote, "file:") && strings.IndexAny(remote, "./~") != 0:
			s.reach(via, "", sent)
		}
	case inList("remote submodule lfs", verb) && inList("update prune pull push fetch", remote), verb == "submodule" && remote == "add", verb == "archive" && opts.has("remote"):
		s.doubt(via + " may contact a remote")
	}
	return true
}
