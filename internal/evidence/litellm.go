package evidence

import (
	"cmp"

	"github.com/go-json-experiment/json"
)

// liteLLMEntry is LiteLLM's standard logging payload, or a row of its spend logs.
type liteLLMEntry struct {
	ID         string    `json:"id"`
	RequestID  string    `json:"request_id"`
	CallType   label     `json:"call_type"`
	Status     label     `json:"status"`
	CacheHit   flag      `json:"cache_hit"`
	Model      string    `json:"model"`
	Provider   label     `json:"custom_llm_provider"`
	Start      stamp     `json:"startTime"`
	End        stamp     `json:"endTime"`
	Cost       floatCost `json:"response_cost"`
	Spend      floatCost `json:"spend"`
	Prompt     count     `json:"prompt_tokens"`
	Completion count     `json:"completion_tokens"`
	Response   rawJSON   `json:"response"`
	Metadata   object[struct {
		Usage object[openAIUsage] `json:"usage_object"`
	}] `json:"metadata"`
}

func isLiteLLM(p *probe) bool { return p.has("calltype") && p.has("responsecost", "spend") }

type liteLLMReader struct{ *builder }

func newLiteLLM(b *builder) reader { return liteLLMReader{b} }

func (r liteLLMReader) finish() {}

func (r liteLLMReader) read(data []byte) (bool, error) {
	var p probe
	if err := json.Unmarshal(data, &p, tolerant); err != nil || !isLiteLLM(&p) {
		return false, err
	}
	var e liteLLMEntry
	if err := json.Unmarshal(data, &e, tolerant); err != nil {
		return false, err
	}
	r.event(e.Start, e.End)
	call := ModelCall{
		ID: r.callID(cmp.Or(e.ID, e.RequestID), data), Model: e.Model, Provider: string(e.Provider), At: e.Start.at(),
		ReportedCost: cmp.Or(e.Cost.amount, e.Spend.amount), Tokens: cmp.Or(e.Metadata.v.Usage.v.tokens(), unsplit(e)), Ref: r.here(""),
	}
	if e.Status == "failure" && e.Completion.n == 0 {
		// No model answered; a fallback has an entry of its own.
		return true, nil
	}
	first := len(r.ModelCalls)
	if err := r.response(e, call); err != nil {
		return false, err
	}
	if e.CacheHit {
		// The proxy replayed an answer, and the provider was not paid again.
		r.ModelCalls[first].ID += " cached"
		r.ModelCalls[first].Tokens = &Tokens{}
	}
	return true, nil
}

// unsplit returns an entry's own counts, which do not say how much of the prompt was cached.
func unsplit(e liteLLMEntry) *Tokens {
	t := inclusive(e.Prompt, e.Completion, 0, 0)
	if t != nil {
		t.Unsplit = true
	}
	return t
}

func (r liteLLMReader) response(e liteLLMEntry, call ModelCall) error {
	var p probe
	if e.Response.Kind() != '{' || json.Unmarshal(e.Response, &p, tolerant) != nil || !p.has("choices", "output", "content", "data") {
		r.modelCall(call)
		r.Covers |= bareResponse
		r.gap(Tools|Network|Answer, "a LiteLLM entry omits its response, and so its tool calls; turn on message logging", call.At, call.Ref)
		return nil
	}
	if isAnthropic(&p) {
		var m anthropicMessage
		err := json.Unmarshal(e.Response, &m, tolerant)
		call.Model = cmp.Or(m.Model, call.Model)
		r.anthropicAnswer(m, call)
		return err
	}
	var body openAIBody
	err := json.Unmarshal(e.Response, &body, tolerant)
	r.openAIAnswer(&body, call)
	return err
}
