package dashboard

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/surety-dev/surety/internal/accounts"
)

const cookieName = "surety_session"

// identify finds who is signed in. Anyone else counts against the rate limit of callers with no key.
func (v *visit) identify() error {
	if cookie, err := v.r.Cookie(cookieName); err == nil {
		c, err := v.site.Accounts.Session(v.ctx(), cookie.Value)
		if err == nil {
			v.Me, v.session = &c, cookie.Value
		}
		if !errors.Is(err, accounts.ErrNoSession) {
			return err
		}
	}
	return v.site.Admit(v.r)
}

func (v *visit) setCookie(token string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // It is Secure wherever the page came over TLS.
		Name: cookieName, Value: token, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https://"),
	})
}

// signInPage follows a link at once, unless another site sent the visitor: that could be signing them in as someone else.
func signInPage(v *visit) error {
	if from := v.r.Header.Get("Sec-Fetch-Site"); v.r.Method == http.MethodGet && v.Query("code") != "" && (from == "" || from == "none") {
		next, err := signIn(v)
		if err == nil {
			v.redirect(next)
			return nil
		}
		v.Problem = v.problemOf(err)
	}
	return show(v, "signin", "Sign in", signInData{Confirm: v.Query("code") != "" && v.Problem == nil})
}

type signInData struct {
	Confirm bool
	// Unsent is what was typed into a form whose session had ended, and Action where to sign in and go back to it.
	Unsent []string
	Action string
}

// askToSignIn answers a stranger at a page for accounts. The text of a form is handed back.
func askToSignIn(v *visit) error {
	d := signInData{Action: "/sign-in?" + url.Values{"next": {v.r.URL.RequestURI()}}.Encode()}
	if v.r.Body = http.MaxBytesReader(v.w, v.r.Body, MaxFormBytes); v.r.Method == http.MethodPost && v.site.origins.Check(v.r) == nil && v.r.ParseForm() == nil {
		for _, name := range slices.Sorted(maps.Keys(v.r.PostForm)) {
			if text := strings.Join(v.r.PostForm[name], "\n"); text != "" && !slices.Contains([]string{"do", "token", "nonce", "has_pacts"}, name) {
				d.Unsent = append(d.Unsent, words(name)+": "+text)
			}
		}
	}
	if d.Unsent == nil {
		v.redirect(d.Action)
		return nil
	}
	v.Problem = refusal(http.StatusUnauthorized, "Your session has ended, so nothing was done. Copy what you typed, and sign in again.")
	return show(v, "signin", "Sign in", d)
}

func signIn(v *visit) (next string, err error) {
	var c accounts.Caller
	if v.form.Has("key") {
		c, err = v.site.Accounts.Authenticate(v.ctx(), v.text("key"))
	} else {
		c, err = v.site.Accounts.UseLink(v.ctx(), v.Query("code"))
	}
	if err != nil {
		return "", err
	}
	token, err := v.site.Accounts.StartSession(v.ctx(), c)
	if err := errors.Join(err, v.site.Accounts.EndSession(v.ctx(), v.session)); err != nil {
		return "", err
	}
	v.setCookie(token, int(accounts.SessionLifetime.Seconds()))
	if next = v.Query("next"); !localPath.MatchString(next) {
		next = "/"
	}
	return next, nil
}

// localPath is an address on this site, and none that a browser could read as another host's.
var localPath = regexp.MustCompile(`^/[a-z][\w./%:=&?+~-]*$`)

func signOut(v *visit) (string, error) {
	v.setCookie("", -1)
	return "/sign-in", v.site.Accounts.EndSession(v.ctx(), v.session)
}
