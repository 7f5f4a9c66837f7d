package front

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/transport"
)

// originOf returns a URL's origin as a browser writes it, or nothing if it has none.
func originOf(address string) string {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil {
		return ""
	}
	if u.Scheme == "" || u.Host == "" || strings.Contains(u.Host, "*") {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPorts[u.Scheme])
}

var usualPorts = map[string]string{"http": ":80", "https": ":443"}

// allowPages refuses a page from elsewhere, which could otherwise make joins though it could not read their answers.
func (f *Front) allowPages(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Origin")
		if origin := r.Header.Get("Origin"); origin != "" {
			// The page may read its refusal too, or its maker would never learn the reason.
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
			if !f.allowsOrigin(origin, r.Host) {
				f.refuse(w, r, &refusal{status: http.StatusForbidden, reason: "origin", error: errors.New("this page's origin is not among the server's --origins")})
				return
			}
		}
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
		} else {
			next(w, r)
		}
	}
}

// allowsOrigin lets in a page from this server, from the visitor's own machine, from --origins, or from another gateway of the cluster.
func (f *Front) allowsOrigin(origin, ownHost string) bool {
	_, host, _ := strings.Cut(origin, "://")
	if strings.EqualFold(host, ownHost) || transport.IsLoopback(host) {
		return true
	}
	matches := func(address string) bool { return address == "*" || originOf(address) == origin }
	if matches(f.PublicURL()) || slices.ContainsFunc(f.origins, matches) {
		return true
	}
	return slices.ContainsFunc(f.view().Members, func(m directory.Member) bool { return matches(m.Public) })
}
