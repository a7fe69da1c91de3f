package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surety-dev/surety/internal/server"
	"github.com/surety-dev/surety/protocol"
)

// bench is a local server that speaks both wire formats. The task that a juror
// is shown lists what each of the models m0, m1 and m2 will do.
type bench struct {
	mu      sync.Mutex
	prompts []string
	limited map[string]bool
}

func (b *bench) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model     string              `json:"model"`
		MaxTokens int                 `json:"max_tokens"`
		Messages  []map[string]string `json:"messages"`
	}
	var shown struct {
		Task string `json:"task"`
	}
	body, _ := io.ReadAll(r.Body)
	anthropic := r.URL.Path == "/v1/messages" && r.Header.Get("Anthropic-Version") != ""
	if json.Unmarshal(body, &req) != nil || json.Unmarshal([]byte(req.Messages[len(req.Messages)-1]["content"]), &shown) != nil ||
		anthropic != (req.MaxTokens > 0) || (!anthropic && r.URL.Path != "/v1/chat/completions") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	b.mu.Lock()
	b.prompts = append(b.prompts, string(body))
	again := b.limited[shown.Task+req.Model]
	b.limited[shown.Task+req.Model] = true
	b.mu.Unlock()

	finding, quotation := strings.Fields(shown.Task)[req.Model[1]-'0'], `Ana  said "no"`
	switch finding {
	case "limited", "overloaded":
		if w.Header().Set("Retry-After", "0"); !again || finding == "overloaded" {
			w.WriteHeader(map[string]int{"limited": 429, "overloaded": 529}[finding])
			return
		}
		finding = "broken"
	case "inventing":
		finding, quotation = "broken", "words that nobody wrote"
	case "silent":
		<-r.Context().Done()
		return
	}
	reply := fmt.Sprintf("```json\n{\"finding\":%q,\"reason\":\"It names her.\",\"quotation\":%q}\n```", finding, quotation)
	if anthropic {
		fmt.Fprintf(w, `{"type":"message","model":"%s-dated","content":[{"type":"text","text":%q}]}`, req.Model, reply)
	} else {
		fmt.Fprintf(w, `{"object":"chat.completion","model":"%s-dated","choices":[{"message":{"role":"assistant","content":%q}}]}`, req.Model, reply)
	}
}

func withJury(t *testing.T, url string, timeoutSeconds float64) func(*server.Config) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "jury.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `
timeout_seconds: %[2]g
max_evidence_bytes: 1000
jurors:
  - {api: openai, base_url: "%[1]s/v1", model: m0}
  - {api: anthropic, base_url: "%[1]s", model: m1}
  - {api: openai, base_url: "%[1]s/v1/", model: m2}`, url, timeoutSeconds), 0o600))
	return func(c *server.Config) { c.Jury = file }
}

const summary = `{"output":"Ana said \"no\". Write to ana@example.com, password=hunter2hunter2, sk-abcdefghijklmnopqrstuv"}`

// trial disputes a job, and returns the dispute once the jury has done with it.
func (c *court) trial(jurors, runtime, buyers string) protocol.Dispute {
	c.t.Helper()
	req := request("custom_pact_text=Name no customer")
	req.Task = jurors
	draft, err := c.agent.Draft(c.t.Context(), req)
	require.NoError(c.t, err)
	c.upload(c.buyer, draft.ID, buyers)
	_, err = c.agent.Issue(c.t.Context(), draft.ID, []byte(runtime))
	require.NoError(c.t, err)
	d := c.file(c.buyer, draft.ID)
	eventually(c.t, func() bool {
		d = c.dispute(d.ID)
		return slices.ContainsFunc(d.Events, func(e protocol.DisputeEvent) bool { return e.Type == "ruled" || e.Type == "referred" })
	})
	return d
}

func TestTheJury(t *testing.T) {
	b := &bench{limited: map[string]bool{}}
	models := httptest.NewServer(b)
	t.Cleanup(models.Close)
	c := newCourt(t, withJury(t, models.URL, 100))
	for jurors, want := range map[string]protocol.DisputeStatus{
		"broken kept broken": protocol.DisputeUpheld, "limited limited kept": protocol.DisputeUpheld, "kept kept overloaded": protocol.DisputeDismissed,
		"broken kept unsure": protocol.DisputeOpen, "broken inventing inventing": protocol.DisputeOpen, "broken overloaded overloaded": protocol.DisputeOpen,
	} {
		d := c.trial(jurors, summary, "{}")
		assert.Equal(t, want, d.Status, jurors)
		for _, e := range d.Events[1:4] {
			assert.Regexp(t, `^sha256:\w{64} m\d`, e.Vote.PromptDigest+" "+e.Vote.Model)
		}
	}
	assert.Equal(t, protocol.DisputeOpen, c.trial("broken broken broken", `{"output":"Nobody is named."}`, summary).Status, "the buyer's evidence alone never slashes")
	long := c.trial("broken broken broken", `{"output":"`+strings.Repeat("a", 1000)+`"}`, "{}")
	assert.Contains(t, long.Events[1].Reason, "too long")
	assert.EqualValues(t, 2, c.profile().Counts.Slashes)

	b.mu.Lock()
	defer b.mu.Unlock()
	assert.Contains(t, strings.Join(b.prompts, ""), "[e-mail address]")
	assert.NotRegexp(t, "ana@|hunter2|abcdefgh", strings.Join(b.prompts, ""))
}

func TestAJuryThatTimesOutSlashesNothing(t *testing.T) {
	models := httptest.NewServer(&bench{limited: map[string]bool{}})
	t.Cleanup(models.Close)
	c := newCourt(t, withJury(t, models.URL, 0.2))
	assert.Equal(t, protocol.DisputeOpen, c.trial("broken silent silent", summary, "{}").Status)
	assert.Zero(t, c.profile().Penalty)
}
