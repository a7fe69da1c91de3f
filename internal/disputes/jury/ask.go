package jury

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/protocol"
)

const (
	maxReplyTokens = 4096
	maxReplyBytes  = 1 << 20
	firstPause     = 500 * time.Millisecond
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type request struct {
	Model     string    `json:"model"`
	System    string    `json:"system,omitzero"`
	Messages  []message `json:"messages"`
	MaxTokens int       `json:"max_tokens,omitzero"`
}

// wires holds, for each format, how a question is put. Neither sets a
// temperature, which reasoning models refuse.
var wires = map[string]func(j Juror, prompt string) (path string, header http.Header, body request){
	"openai": func(j Juror, prompt string) (string, http.Header, request) {
		header := http.Header{}
		if j.key != "" {
			header.Set("Authorization", "Bearer "+j.key)
		}
		return "/chat/completions", header, request{Model: j.Model, Messages: []message{{"system", instructions}, {"user", prompt}}}
	},
	"anthropic": func(j Juror, prompt string) (string, http.Header, request) {
		return "/v1/messages", http.Header{"X-Api-Key": {j.key}, "Anthropic-Version": {"2023-06-01"}},
			request{Model: j.Model, System: instructions, Messages: []message{{"user", prompt}}, MaxTokens: maxReplyTokens}
	},
}

// reply is an answer in either format.
type reply struct {
	Model   string `json:"model"`
	Choices []struct {
		Message message `json:"message"`
	} `json:"choices"`
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
}

func (r reply) text() (text string) {
	for _, block := range r.Content {
		text += block.Text
	}
	if len(r.Choices) > 0 {
		text = r.Choices[0].Message.Content
	}
	return text
}

// client follows no redirect, which could carry a key elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Ask gets one juror's vote, alone. Any failure is a void vote that says why.
func (p *Panel) Ask(ctx context.Context, j Juror, c Case) protocol.Vote {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout())
	defer cancel()
	vote := protocol.Vote{Pact: c.pact, Juror: j.Name, Model: j.Model, Finding: Void, PromptDigest: protocol.Digest([]byte(instructions + "\n" + c.prompt))}
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
		answer, wait, err := j.send(ctx, c.prompt, pause)
		if err == nil {
			if c.read(answer.text(), &vote); answer.Model != "" {
				vote.Model = clip(answer.Model)
			}
			return vote
		}
		if vote.Reason = err.Error(); wait < 0 || attempt == MaxAttempts {
			return vote
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			vote.Reason = "the juror did not answer in time: " + vote.Reason
			return vote
		}
	}
}

// send makes one request. After a failure, wait is how long to pause before
// another, and is negative if another would not help.
func (j Juror) send(ctx context.Context, prompt string, pause time.Duration) (answer reply, wait time.Duration, err error) {
	path, header, body := wires[j.API](j, prompt)
	data, err := json.Marshal(body)
	if err != nil {
		return answer, -1, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(j.BaseURL, "/")+path, bytes.NewReader(data))
	if err != nil {
		return answer, -1, err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	// The parties read these errors, so they hold neither the address nor the provider's words.
	resp, err := client.Do(req)
	if err != nil {
		return answer, pause, errors.New("the juror could not be reached")
	}
	defer resp.Body.Close()
	if status := resp.StatusCode; status != http.StatusOK {
		if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16); err == nil {
			pause = time.Duration(seconds) * time.Second //nolint:gosec // It has at most 16 bits.
		}
		if status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && status < 500 {
			pause = -1
		}
		return answer, pause, fmt.Errorf("the juror's server answered %d", status)
	}
	if json.UnmarshalRead(io.LimitReader(resp.Body, maxReplyBytes), &answer) != nil {
		return answer, pause, errors.New("the juror's answer is not in its wire format")
	}
	return answer, 0, nil
}
