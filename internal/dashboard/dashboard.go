// Package dashboard is the pages, rendered on the server with no script.
//
// A page gets its data by calling the API in this process, as the account that is
// signed in, so it can show and do nothing that the API would not.
package dashboard

import (
	"embed"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/surety-dev/surety/internal/accounts"
	"github.com/surety-dev/surety/internal/pricing"
)

//go:embed templates/*.html assets
var files embed.FS

// Limits on a page.
const (
	// MaxFormBytes bounds a form, and MaxUploadBytes one with a file.
	MaxFormBytes   = 1 << 20
	MaxUploadBytes = 32 << 20
	// MaxUploads bounds the forms with a file that are in memory at once, from accounts and again from strangers.
	MaxUploads = 2
	// Timeout bounds a page or a form.
	Timeout  = time.Minute
	pageSize = "25"
)

const contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the pages stand on.
type Config struct {
	API      http.Handler
	Accounts *accounts.Service
	Prices   *pricing.Table
	Logger   *slog.Logger
	Clock    func() time.Time
	// DisputeWindow only decides whether a form is offered.
	DisputeWindow time.Duration
	// Admit applies the rate limit of callers with no key, and returns an error past it.
	Admit func(*http.Request) error
}

// Site serves the pages, and hands every other request to the API.
type Site struct {
	Config
	mux     *http.ServeMux
	origins *http.CrossOriginProtection
	// uploads has turns for those who are signed in, and for those who are not.
	uploads map[bool]chan struct{}
}

// page renders a page, or returns what stopped it.
type page func(*visit) error

// action does what a form asks, and returns where to go next, or "" if it has answered.
type action func(*visit) (next string, err error)

// access is who may open a page.
type access bool

const (
	anyone   access = true
	signedIn access = false
)

// New returns the site.
func New(config Config) *Site {
	s := &Site{Config: config, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), uploads: map[bool]chan struct{}{true: make(chan struct{}, MaxUploads), false: make(chan struct{}, MaxUploads)}}
	s.mux.HandleFunc("GET /assets/{name}", serveAsset)
	s.add("/{$}", signedIn, overview, nil)
	s.add("/sign-in", anyone, signInPage, map[string]action{"": signIn})
	s.add("/sign-out", anyone, nil, map[string]action{"": signOut})
	s.add("/receipts", signedIn, receiptList, nil)
	s.add("/receipts/{id}", signedIn, receiptPage("receipt"), receiptActions)
	s.add("/receipts/{id}/report", signedIn, receiptPage("report"), nil)
	s.add("/disputes", signedIn, disputeList, nil)
	s.add("/disputes/{id}", signedIn, disputePage, disputeActions)
	s.add("/agents", anyone, agentList, nil)
	s.add("/agents/{handle}", anyone, agentPage, nil)
	s.add("/engagements", signedIn, engagementList, nil)
	s.add("/engagements/{id}", signedIn, engagementPage, map[string]action{"directive": sendDirective, "contest": contestForfeit})
	s.add("/defections", signedIn, defections, nil)
	s.add("/contracts", anyone, exitCosts, nil)
	s.add("/contracts/bond", anyone, bondQuote, nil)
	s.add("/pools", anyone, poolsPage, map[string]action{"join": changePool("join"), "leave": changePool("leave")})
	s.add("/try", anyone, tryPage, map[string]action{"": tryIt})
	s.add("/reference", anyone, reference, nil)
	s.add("/policy", signedIn, ownPage(policyPage), map[string]action{"save": savePolicy, "withdraw": withdrawPolicy})
	s.add("/keys", signedIn, ownPage(keysPage), map[string]action{"add": addKey, "revoke": revokeKey})
	s.add("/webhooks", signedIn, ownPage(webhooksPage), map[string]action{"add": addWebhook, "delete": deleteWebhook})
	s.add("/webhooks/{id}", signedIn, ownPage(deliveriesPage), map[string]action{"replay": replayDelivery})
	s.add("/ledger", signedIn, ownPage(ledgerPage), nil)
	for from, to := range downloads {
		s.add(from, signedIn, download(to), nil)
	}
	return s
}

// add serves a page, and its forms, which post to the page's own address and name their action in "do".
func (s *Site) add(path string, who access, show page, actions map[string]action) {
	if show != nil {
		s.mux.Handle("GET "+path, s.handler(who, show))
	}
	if actions != nil {
		s.mux.Handle("POST "+path, s.handler(who, func(v *visit) error { return v.submit(show, actions) }))
	}
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		s.API.ServeHTTP(w, r)
		return
	}
	switch _, pattern := s.mux.Handler(r); {
	case pattern != "":
		s.mux.ServeHTTP(w, r)
	case isAPI(r.URL.Path) || !strings.Contains(r.Header.Get("Accept"), "text/html"):
		s.API.ServeHTTP(w, r)
	default:
		s.handler(anyone, func(*visit) error { return refusal(http.StatusNotFound, "There is no such page.") }).ServeHTTP(w, r)
	}
}

func isAPI(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return slices.Contains([]string{"log", "healthz", "readyz", "metrics", "openapi.yaml", ".well-known"}, first)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=86400")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if name := r.PathValue("name"); name == "style.css" || name == "icon.svg" {
		http.ServeFileFS(w, r, files, "assets/"+name) //nolint:gosec // It is one of two names.
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
}
