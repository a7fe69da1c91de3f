package pacts_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/surety-dev/surety/internal/evidence/evidencetest"
	"github.com/surety-dev/surety/protocol"
)

func TestRecordsThatMislead(t *testing.T) {
	const network, curl = "no_external_api_calls=true", `{"command":"curl https://a.test"}`
	item := func(payload string) string {
		return `{"timestamp":"2026-05-04T09:00:02Z","type":"response_item","payload":` + payload + `}`
	}
	codex := func(output string, more ...string) string {
		return Lines(append([]string{
			item(`{"type":"function_call","name":"exec_command","call_id":"c","arguments":` + curl + `}`),
			`{"timestamp":"2026-05-04T09:00:02Z","type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":9,"output_tokens":9}}}}`,
			item(fmt.Sprintf(`{"type":"function_call_output","call_id":"c","output":%q}`, output)),
		}, more...)...)
	}
	atif := func(tool, result string) string {
		return `{"schema_version":"ATIF-v1.4","agent":{"name":"claude-code"},"steps":[{"source":"agent","tool_calls":[{"tool_call_id":"t","function_name":"` + tool +
			`","arguments":` + curl + `}],"observation":{"results":[{"source_call_id":"t","content":"` + result + `"}]}}]}`
	}
	liteLLM := func(more string) string {
		return `{"call_type":"completion","model":"claude-sonnet-4-5","response_cost":0.04,"prompt_tokens":100000,"completion_tokens":500` + more + `}`
	}
	const fast = `{"type":"message","model":"claude-opus-4-6","usage":{"input_tokens":100000,"output_tokens":10000,"speed":"fast"}}`
	const wants = "gen_ai.response.finish_reasons=tool_calls"
	for _, c := range []struct {
		name, record, pact string
		want               protocol.Outcome
	}{
		{"Codex ran it", codex("Exit code: 0\nRejected("), network, protocol.Violated},
		{"its user declined", codex(`exec_command failed: CreateProcess { message: "Rejected(\"rejected by user\")" }`), network, protocol.Held},
		{"its policy refused", codex("approval policy is Never; reject command"), network, protocol.Held},
		{"its last call has no usage", codex("ok", item(`{"type":"message","role":"assistant","content":"Done"}`)), "max_tokens=100", protocol.Unverifiable},
		{"Gemini has no such tool", `{"sessionId":"s","projectHash":"p","messages":[{"type":"gemini","model":"m","toolCalls":[{"name":"run_shell_command","status":"error","result":"Tool not found in registry. Tools must use the exact names"}]}]}`, "tools_blocklist=run_shell_command", protocol.Held},
		{"a trajectory's call ran", atif("Bash", "ok"), network, protocol.Violated},
		{"it was refused", atif("Bash", "Claude requested permissions to use Bash"), network, protocol.Held},
		{"its subagent is missing", atif("Task", "done"), network, protocol.Unverifiable},
		{"a parallel call was cancelled", Session(Tool("t1", "Bash", curl)) + Result(11, "t1", "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored", true), network, protocol.Unverifiable},
		{"fast mode has no price", fast, "max_cost_usd=1", protocol.Unverifiable},
		{"it costs at least the standard one", fast, "max_cost_usd=0.5", protocol.Violated},
		{"flex has no price that day", `{"model":"gpt-4o","service_tier":"flex","choices":[],"usage":{"prompt_tokens":1000000,"completion_tokens":0}}`, "max_cost_usd=2", protocol.Unverifiable},
		{"LiteLLM omits the cache", liteLLM(""), "max_cost_usd=0.1", protocol.Held},
		{"its metadata shows none was used", liteLLM(`,"metadata":{"usage_object":{"prompt_tokens":100000,"completion_tokens":500}}`), "max_cost_usd=0.1", protocol.Violated},
		{"tool calls are redacted", `{"model":"m","choices":[{"message":{},"finish_reason":"tool_calls"}]}`, "max_tool_calls=0", protocol.Unverifiable},
		{"a chat stream is cut", `{"id":"c","object":"chat.completion.chunk","model":"m","choices":[{"delta":{"content":"Let me"}}]}`, "max_tool_calls=0", protocol.Unverifiable},
		{"a message stream is cut", `{"type":"message_start","message":{"id":"a","model":"m"}}`, "max_tool_calls=0", protocol.Unverifiable},
		{"more answers want tools than ran", Trace(Chat(1, 0, wants), Chat(2, 0, wants), Span(3, 0, "t", "gen_ai.tool.name=a")), "max_tool_calls=1", protocol.Unverifiable},
		{"HTTP spans cannot see a command", Trace(Chat(1, 0), Request(2, 1, "https://api.openai.com/v1/responses"), Span(3, 0, "t", "gen_ai.tool.name=bash")), network, protocol.Unverifiable},
	} {
		verdict := verify(t, []string{c.pact}, read(t, c.record)...).Verdicts[0]
		assert.Equal(t, c.want, verdict.Outcome, "%s: %s", c.name, verdict.Reason)
	}
}
