package effects

// Harness is the program that offered the tools. It decides what a tool's name means.
type Harness int

// The harnesses whose tools are known.
const (
	// App is an application with tools of its own, as in a native record or a trace.
	App Harness = iota
	ClaudeCode
	Codex
	Gemini
	Terminus
)

// OfTool returns the effects of one tool call.
func OfTool(name string, arguments []byte, harness Harness) Effects { return Effects{} }

// OfRequest returns the reach of one HTTP or RPC request.
func OfRequest(via, url string, body []byte, bodyKnown bool) Reach {
	return Reach{Via: via, Host: HostOf(url), Opaque: !bodyKnown}
}

// SameFile reports whether a Write's path and an entry of Runs may be one file.
func SameFile(written, run string) bool { return written == run }
