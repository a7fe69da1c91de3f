package dashboard

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/internal/ids"
	"github.com/surety-dev/surety/internal/receipts"
	"github.com/surety-dev/surety/internal/render"
	"github.com/surety-dev/surety/internal/strictjson"
	"github.com/surety-dev/surety/protocol"
)

// templates are parsed at the first page, so that no other command pays for it.
var templates = sync.OnceValue(func() map[string]*template.Template {
	style, _ := fs.ReadFile(files, "assets/style.css") // It is embedded.
	version := hex.EncodeToString(ids.Hash(string(style))[:4])
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"usd": usd, "when": when, "words": words, "sentence": sentence, "badge": badgeOf, "percent": percent, "points": render.Points, "clip": render.Clip,
		"join": strings.Join, "list": func(items ...string) []string { return items }, "terms": render.PoolTerms, "count": count, "closed": closedAt,
		"flags": flags, "isTrue": func(b *bool) bool { return *b }, "isDay": func(s string) bool { _, err := time.Parse(time.DateOnly, s); return err == nil },
		"style": func() string { return "/assets/style.css?v=" + version },
	}).ParseFS(files, "templates/_*.html"))
	pages := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/[a-z]*.html") // The pattern is valid.
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
})

// show renders a page whole before it sends any of it.
func show[T any](v *visit, name, title string, data T) error {
	var page bytes.Buffer
	err := templates()[name].ExecuteTemplate(&page, "layout", struct {
		*visit
		Title string
		Data  T
	}{v, title, data})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(v.Problem, &protocol.Problem{Status: http.StatusOK}).Status)
	_, _ = v.w.Write(page.Bytes()) // A browser that has left cannot be told.
	return nil
}

var notices = map[string]string{
	"accept": "You accepted the draft.", "cancel": "The draft is cancelled.", "dispute": "The dispute is filed.", "appeal": "The appeal is filed.", "ruling": "The ruling is signed.",
	"withdraw": "It is withdrawn.", "settle": "It is settled.", "evidence": "The file is added.", "save": "The policy is saved.", "revoke": "The key is revoked.",
	"delete": "The webhook is deleted.", "replay": "The delivery is queued again.", "directive": "The directive is in the log.", "join": "You joined the pool.", "leave": "You left the pool.",
}

// Notice says what the last form did.
func (v *visit) Notice() string {
	if v.form != nil {
		return ""
	}
	return notices[v.Query("done")]
}

// back returns this page's address, with the notice of the form that was just sent.
func (v *visit) back() string {
	return v.r.URL.EscapedPath() + "?done=" + url.QueryEscape(v.form.Get("do"))
}

const nothing = "–"

// usd writes an amount with its thousands marked, to the cent, or to the last place if it is small.
func usd(amount *protocol.Money) string {
	if amount == nil {
		return nothing
	}
	places := int32(2)
	if math.Abs(amount.Float()) < 0.1 {
		places = 4
	}
	if amount.Round(places).Zero() {
		places = 9
	}
	text, negative := strings.CutPrefix(amount.Round(places).String(), "-")
	whole, cents, _ := strings.Cut(text, ".")
	text = "$" + thousands(whole) + "." + cents + "00"[min(2, len(cents)):]
	if negative {
		return "−" + text
	}
	return text
}

func thousands(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n *int64) string {
	return render.Or(n, func(n int64) string { return thousands(fmt.Sprint(n)) }, nothing)
}

func percent(share *float64) string {
	return render.Or(share, func(s float64) string { return strings.Replace(fmt.Sprintf("%.1f%%", 100*s), ".0%", "%", 1) }, nothing)
}

func when(t *time.Time) string {
	return render.Or(t, func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") }, nothing)
}

func closedAt(r protocol.Receipt) *time.Time { return cmp.Or(r.ClosedAt, &r.DraftedAt) }

// flags says in a line what a list's reader should know of a receipt.
func flags(r protocol.Receipt) string {
	var notes []string
	for _, v := range r.Verdicts {
		if (v.Outcome == protocol.Violated || v.Outcome == protocol.Unverifiable) && receipts.NeedsAttention(&r) {
			notes = append(notes, v.Pact+" "+string(v.Outcome))
		}
	}
	if r.PreHoc != nil && !*r.PreHoc {
		notes = append(notes, "drafted after the run began")
	}
	if r.Unsigned.DisputeID != nil {
		notes = append(notes, "disputed")
	}
	return strings.Join(notes, " · ")
}

// words turns a name such as "pact_violation", of any string type, into "Pact violation".
func words(name any) string {
	return capital(strings.ToLower(strings.ReplaceAll(fmt.Sprint(name), "_", " ")))
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(text string) string { return capital(strings.TrimSuffix(text, ".")) + "." }

// badge is a status in words, with a sign and a colour that say the same.
type badge struct{ Tone, Sign, Text string }

func badgeOf(status any) badge {
	b := badge{"plain", "•", words(status)}
	switch strings.ToLower(fmt.Sprint(status)) {
	case "held", "issued", "completed", "paid", "done", "delivered", "kept", "verified", "witnessed", "exit_cost_within_bounds", "no_exit_costs":
		b.Tone, b.Sign = "good", "✓"
	case "violated", "pact_violation", "upheld", "broken", "abandoned", "failed", "asymmetric_leverage_detected", "lock_in_extraction_detected":
		b.Tone, b.Sign = "bad", "✕"
	case "unverifiable", "needs_jury", "expired", "open", "appealed", "suspended", "pending", "void":
		b.Tone, b.Sign = "warn", "!"
	}
	return b
}

// promise is one pact or qualifier, and its verdict if it has one.
type promise struct {
	Name, Value string
	Verdict     *protocol.Verdict
}

// Observed is what the evidence showed, in the pact's own unit.
func (p promise) Observed() string {
	if p.Verdict.Observed == "" {
		return strings.Join(p.Verdict.Offenders, ", ")
	}
	return inUnit(p.Name, p.Verdict.Observed)
}

func inUnit(pact, value string) string {
	if amount, err := protocol.ParseMoney(value); err == nil && pact == "max_cost_usd" {
		return amount.Dollars()
	} else if pact == "max_runtime_seconds" {
		return value + " s"
	}
	return value
}

// promises pairs each pact with its verdict, the broken ones first.
func promises(pacts protocol.Pacts, verdicts []protocol.Verdict) (list []promise) {
	for name, raw := range strictjson.Members(jsontext.Value(pacts.Spec())) {
		p := promise{Name: name, Value: string(raw)}
		var names []string
		if json.Unmarshal(raw, &names) == nil {
			p.Value = cmp.Or(strings.Join(names, ", "), "none")
		} else if text := ""; json.Unmarshal(raw, &text) == nil {
			p.Value = text
		}
		if at := slices.IndexFunc(verdicts, func(v protocol.Verdict) bool { return v.Pact == name }); at >= 0 {
			p.Verdict = &verdicts[at]
		}
		p.Value = inUnit(name, p.Value)
		list = append(list, p)
	}
	rank := func(p promise) int {
		return -slices.Index([]protocol.Outcome{protocol.Held, protocol.NeedsJury, protocol.Unverifiable, protocol.Violated}, cmp.Or(p.Verdict, &protocol.Verdict{}).Outcome)
	}
	slices.SortStableFunc(list, func(a, b promise) int { return rank(a) - rank(b) })
	return list
}

// svg marks a chart as markup. The package chart has escaped every text in it.
func svg(c interface{ SVG() string }) template.HTML { return template.HTML(c.SVG()) } //nolint:gosec // See above.

func floats(amounts []protocol.Money) (values []float64) {
	for _, amount := range amounts {
		values = append(values, amount.Float())
	}
	return values
}

// upTo returns 0, 1, 2… for an axis of n points.
func upTo(n int) (values []float64) {
	for i := range n {
		values = append(values, float64(i))
	}
	return values
}

// dayAxis names the points of an axis of days that starts on the given one.
func dayAxis(first string) func(float64) string {
	start, _ := time.Parse(time.DateOnly, first) // The API wrote it.
	return func(n float64) string { return start.AddDate(0, 0, int(n)).Format("2 Jan") }
}
