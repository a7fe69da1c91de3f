package dashboard

import (
	"errors"
	"net/http"
	"regexp"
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
	return show(v, "signin", "Sign in", struct{ Confirm bool }{v.Query("code") != "" && v.Problem == nil})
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
