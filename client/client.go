// Package client is the Go client of Surety.
//
// A refusal comes back as a *protocol.Problem. A request that fails for a passing
// reason is sent again, under one Idempotency-Key, so it takes effect once.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surety-dev/surety/protocol"
)

// Limits on retries.
const (
	// DefaultRetries is how often a request is sent again.
	DefaultRetries = 4
	firstPause     = 200 * time.Millisecond
	longestPause   = 10 * time.Second
)

// Client calls one server with one key. It is safe for concurrent use.
type Client struct {
	base, key string
	http      *http.Client
	retries   int
	agentKey  ed25519.PrivateKey
	// statement holds who this agent is and which service this is, once asked.
	statement atomic.Pointer[protocol.Statement]
}

// Option changes a Client.
type Option func(*Client)

// WithHTTPClient sets the client that sends the requests.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = h } }

// WithRetries sets how often a request is sent again.
func WithRetries(n int) Option { return func(c *Client) { c.retries = n } }

// WithAgentKey signs drafts and issues with the account's own did:key.
func WithAgentKey(key ed25519.PrivateKey) Option { return func(c *Client) { c.agentKey = key } }

// New returns a client. The key is an API key, a run token, or "" for the public routes.
func New(baseURL, key string, options ...Option) *Client {
	c := &Client{base: strings.TrimRight(baseURL, "/"), key: key, http: http.DefaultClient, retries: DefaultRetries}
	for _, option := range options {
		option(c)
	}
	return c
}

type idempotencyKey struct{}

// WithIdempotencyKey returns a context whose POST carries the given key, in place
// of a random one. Use it to make a call safe to repeat after a crash.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, key)
}

// Code returns the code of a refusal, or "" for any other error.
func Code(err error) string {
	var problem *protocol.Problem
	if errors.As(err, &problem) {
		return problem.Code
	}
	return ""
}

// call is one request.
type call struct {
	method, path string
	// body is sent again only if it can seek, as a file can.
	body                io.Reader
	accept, contentType string
}

// at joins the parts of a path. Those after the first are escaped.
func at(root string, parts ...string) string {
	for _, part := range parts {
		root += "/" + url.PathEscape(part)
	}
	return root
}

func (c *Client) send(ctx context.Context, call call) (*http.Response, error) {
	key, _ := ctx.Value(idempotencyKey{}).(string)
	key = cmp.Or(key, rand.Text())
	start, size, rewinds := measure(call.body)
	for try, pause := 0, firstPause; ; try, pause = try+1, 2*pause {
		req, err := http.NewRequestWithContext(ctx, call.method, c.base+call.path, nil)
		if err != nil {
			return nil, err
		}
		if call.body != nil {
			req.Body, req.ContentLength = io.NopCloser(call.body), size
			if file, ok := call.body.(io.ReaderAt); ok && rewinds {
				req.Body = io.NopCloser(io.NewSectionReader(file, start, size))
			}
			req.Header.Set("Content-Type", cmp.Or(call.contentType, "application/json"))
		}
		req.Header.Set("Accept", cmp.Or(call.accept, "application/json"))
		if c.key != "" {
			req.Header.Set("Authorization", "Bearer "+c.key)
		}
		if call.method == http.MethodPost {
			req.Header.Set("Idempotency-Key", key)
		}
		resp, err := c.http.Do(req)
		if err == nil && resp.StatusCode < 300 {
			return resp, nil
		}
		passing, wait := err != nil, pause
		if err == nil {
			seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // With none, the pause stands.
			passing, wait = resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusBadGateway, max(pause, time.Duration(seconds)*time.Second)
			err = problemOf(resp)
		}
		if !passing || !rewinds || try >= c.retries {
			return nil, err
		}
		select {
		case <-time.After(min(wait, longestPause)):
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		}
	}
}

// measure finds the extent of a body that can be read again from its start.
func measure(body io.Reader) (start, size int64, rewinds bool) {
	file, ok := body.(interface {
		io.Seeker
		io.ReaderAt
	})
	if !ok {
		return 0, 0, body == nil
	}
	start, badStart := file.Seek(0, io.SeekCurrent)
	end, badEnd := file.Seek(0, io.SeekEnd)
	if badStart != nil || badEnd != nil {
		return 0, 0, false
	}
	return start, end - start, true
}

func problemOf(resp *http.Response) error {
	defer resp.Body.Close()
	problem := new(protocol.Problem)
	if json.UnmarshalRead(io.LimitReader(resp.Body, protocol.MaxJSONBytes), problem) != nil || problem.Code == "" {
		return &protocol.Problem{Status: resp.StatusCode, Code: "unexpected_response", Detail: "the server answered " + resp.Status + ", and may not be Surety"}
	}
	return problem
}

func decoded[Out any](ctx context.Context, c *Client, call call) (out Out, err error) {
	resp, err := c.send(ctx, call)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNoContent {
		return out, nil
	}
	if err := json.UnmarshalRead(resp.Body, &out); err != nil {
		return out, fmt.Errorf("reading the answer to %s %s: %w", call.method, call.path, err)
	}
	return out, nil
}

func get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return decoded[Out](ctx, c, call{method: http.MethodGet, path: path})
}

func submit[Out, In any](ctx context.Context, c *Client, method, path string, body In) (out Out, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return out, fmt.Errorf("encoding the request: %w", err)
	}
	return decoded[Out](ctx, c, call{method: method, path: path, body: bytes.NewReader(data)})
}

func post[Out, In any](ctx context.Context, c *Client, path string, body In) (Out, error) {
	return submit[Out](ctx, c, http.MethodPost, path, body)
}

// act is a POST with no body.
func act[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return decoded[Out](ctx, c, call{method: http.MethodPost, path: path})
}

func (c *Client) remove(ctx context.Context, path string) error {
	_, err := decoded[struct{}](ctx, c, call{method: http.MethodDelete, path: path})
	return err
}

func (c *Client) stream(ctx context.Context, path, accept string) (io.ReadCloser, error) {
	resp, err := c.send(ctx, call{method: http.MethodGet, path: path, accept: accept}) //nolint:bodyclose // The caller closes it.
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

// Paging asks for one page. Its zero value is the first, at the default length.
type Paging struct {
	Limit  int
	Cursor string
}

// query returns a query string of the paging, and of the name and value pairs whose value is set.
func (p Paging) query(pairs ...string) string {
	values := url.Values{}
	if pairs = append(pairs, "cursor", p.Cursor); p.Limit != 0 {
		values.Set("limit", strconv.Itoa(p.Limit))
	}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix("?"+values.Encode(), "?")
}

// All yields every item of a list, fetching its pages as they are needed.
func All[T any](fetch func(Paging) (protocol.Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for p := (Paging{Limit: protocol.MaxPageSize}); ; {
			page, err := fetch(p)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Data {
				if !yield(item, nil) {
					return
				}
			}
			if page.NextCursor == nil {
				return
			}
			p.Cursor = *page.NextCursor
		}
	}
}
