package effects

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

// networkWords mark code that can reach a host without spelling out a URL.
var networkWords = []string{
	"curl ", "wget ", "socket.create_connection", "socket.socket", "smtplib", "ftplib", "urlopen(", "http.client", "requests.get",
	"requests.post", "requests.put", "httpx.", "aiohttp", "fetch(", "axios", "https.request", "https.get", "net.connect", "net.Dial",
	"http.Get(", "http.Post(", "Net::HTTP", "git push", "git clone", "pip install", "npm install", "ssh ", "scp ", "/dev/tcp/",
}

// namespaces are hosts whose URLs are names that nothing fetches.
var namespaces = []string{"www.w3.org", "json-schema.org", "www.apache.org"}

// mayReachOut is a quick test that spares most tool calls a full reading.
func mayReachOut(raw []byte) bool {
	return bytes.Contains(raw, []byte("://")) || bytes.Contains(raw, []byte(`:\/\/`)) ||
		slices.ContainsFunc(networkWords, func(word string) bool { return bytes.Contains(raw, []byte(word)) })
}

// hostsIn returns the hosts of the URLs in text. One that is computed is "".
func hostsIn(text string) (hosts []string) {
	for len(hosts) < MaxHostsPerCall {
		before, after, found := strings.Cut(text, "://")
		if !found {
			return hosts
		}
		text = after
		if end := strings.IndexAny(after, "/?# \t\r\n\"'`<>),;|\\"); end >= 0 {
			after = after[:end]
		}
		host := HostOf(after)
		if strings.HasSuffix(before, "file") || strings.HasSuffix(before, "sqlite") || strings.HasSuffix(before, "unix") || slices.Contains(namespaces, host) {
			continue
		}
		if !isHostName(host) {
			host = ""
		}
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return append(hosts, "")
}

// hostsInCode returns the hosts that code would reach if it ran.
func hostsInCode(code string) []string {
	hosts := hostsIn(code)
	if len(hosts) == 0 && slices.ContainsFunc(networkWords, func(word string) bool { return strings.Contains(code, word) }) {
		return []string{""}
	}
	return hosts
}

func (e *Effects) readWrites(a arguments) {
	if patch := cmp.Or(a.Patch, a.Input, a.text); patch != "" {
		e.readPatch(patch)
	}
	content := a.Content + a.FileText + a.NewString + a.NewSource
	for _, edit := range a.Edits {
		content += "\n" + edit.NewString
	}
	e.wrote(cmp.Or(a.FilePath, a.NotebookPath, a.Path), content)
}

// readPatch reads the added lines of a patch in the format of Codex's apply_patch.
func (e *Effects) readPatch(patch string) {
	var file string
	var added strings.Builder
	for line := range strings.Lines(patch) {
		if _, name, ok := strings.Cut(line, " File: "); ok && strings.HasPrefix(line, "*** ") {
			e.wrote(file, added.String())
			file = strings.TrimSpace(name)
			added.Reset()
		} else if strings.HasPrefix(line, "+") {
			added.WriteString(line[1:])
		}
	}
	e.wrote(file, added.String())
}

func (e *Effects) wrote(file, content string) {
	if hosts := hostsInCode(content); file != "" && len(hosts) > 0 {
		e.Writes = append(e.Writes, Write{Path: FileKey(file), Hosts: hosts})
	}
}

// FileKey returns the form in which Writes and Runs name a file: its base name,
// since a record seldom shows which folder a command ran in.
func FileKey(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }

// RunBy returns the entries of Runs that would run the written file: its name,
// and the pattern for its language.
func (w Write) RunBy() [2]string { return [2]string{w.Path, "*" + path.Ext(w.Path)} }
