package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/internal/accounts"
	"github.com/surety-dev/surety/protocol"
)

// answer holds the API's response.
type answer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (a *answer) Header() http.Header    { return a.header }
func (a *answer) WriteHeader(status int) { a.status = status }

// at joins the parts of a path. Those after the first are escaped.
func at(root string, parts ...string) string {
	for _, part := range parts {
		root += "/" + url.PathEscape(part)
	}
	return root
}

func (v *visit) request(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	// With no session the caller is nobody, whose page has already counted against the rate limit.
	req, err := http.NewRequestWithContext(accounts.WithCaller(ctx, *cmp.Or(v.Me, &accounts.Caller{})), method, path, body)
	if err == nil && method == http.MethodPost && v.form.Get("nonce") != "" {
		// A form that is sent twice takes effect once.
		req.Header.Set("Idempotency-Key", v.form.Get("nonce"))
	}
	return req, err
}

func call[Out any](ctx context.Context, v *visit, method, path string, body []byte) (out Out, err error) {
	req, err := v.request(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	a := &answer{header: http.Header{}}
	switch v.site.API.ServeHTTP(a, req); {
	case a.status == http.StatusNoContent:
		return out, nil
	case a.status < http.StatusMultipleChoices:
		err = json.Unmarshal(a.Bytes(), &out)
		return out, err
	}
	problem := new(protocol.Problem)
	return out, cmp.Or(json.Unmarshal(a.Bytes(), problem), error(problem))
}

func get[Out any](v *visit, path string) (Out, error) {
	return call[Out](v.ctx(), v, http.MethodGet, path, nil)
}

// into is get for one of several, whose errors are joined.
func into[Out any](v *visit, out *Out, path string) (err error) {
	*out, err = get[Out](v, path)
	return err
}

func send[Out, In any](v *visit, method, path string, body In) (out Out, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return out, err
	}
	return call[Out](v.ctx(), v, method, path, data)
}

// post sends a request whose answer the page does not need.
func post[In any](v *visit, path string, body In) error {
	_, err := send[struct{}](v, http.MethodPost, path, body)
	return err
}

// unless returns nil for a refusal with one of some statuses, and any other error as it is.
func unless(err error, statuses ...int) error {
	if problem := (*protocol.Problem)(nil); errors.As(err, &problem) && slices.Contains(statuses, problem.Status) {
		return nil
	}
	return err
}

// downloads are the pages that are the API's own answer, as a file.
var downloads = map[string]string{
	"/receipts.csv":                    "/v1/receipts",
	"/compliance.zip":                  "/v1/exports/compliance",
	"/receipts/{id}/bundle.json":       "/v1/receipts/{id}/bundle",
	"/receipts/{id}/evidence/{digest}": "/v1/receipts/{id}/evidence/{digest}",
	"/disputes/{id}/evidence/{digest}": "/v1/disputes/{id}/evidence/{digest}",
}

func download(route string) page {
	return func(v *visit) error {
		// An arbiter's reading of evidence is recorded, so another site must not be able to cause one.
		if v.r.Header.Get("Sec-Fetch-Site") == "cross-site" {
			return refusal(http.StatusForbidden, "Open this file from its own page here.")
		}
		path := strings.NewReplacer("{id}", url.PathEscape(v.r.PathValue("id")), "{digest}", url.PathEscape(v.r.PathValue("digest"))).Replace(route)
		req, err := v.request(v.ctx(), http.MethodGet, path+"?"+v.filters().Encode(), http.NoBody)
		if err == nil {
			req.Header.Set("Accept", "text/csv")
			v.w.Header().Set("Content-Disposition", "attachment")
			v.site.API.ServeHTTP(v.w, req)
		}
		return err
	}
}
