package host

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/http/pprof"
	"slices"
	"strings"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

func (h *Host) adminRoutes() (http.Handler, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := h.unready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = fmt.Fprintln(w, "ready")
		}
	})
	mux.Handle("GET /metrics", h.metrics.handler())
	mux.HandleFunc("GET /api/stats", func(w http.ResponseWriter, r *http.Request) { writeJSON(w, http.StatusOK, h.Stats(r.Context())) })
	mux.HandleFunc("GET /api/world", func(w http.ResponseWriter, r *http.Request) {
		s := h.Stats(r.Context())
		writeJSON(w, http.StatusOK, map[string]any{"entities": s.Entities, "clients": s.Clients, "workers": s.Workers})
	})
	mux.HandleFunc("GET /api/clients", func(w http.ResponseWriter, r *http.Request) {
		reports, _ := h.reports(r.Context(), withDetail)
		writeJSON(w, http.StatusOK, map[string]any{"clients": clientsOf(reports)})
	})
	mux.HandleFunc("GET /api/entities", func(w http.ResponseWriter, r *http.Request) {
		reports, _ := h.reports(r.Context(), withEntities)
		ids := map[wire.Node][]wire.EntityID{}
		for _, r := range reports {
			for _, worker := range r.Workers {
				ids[worker.ID] = slices.Sorted(slices.Values(worker.Entities))
			}
		}
		writeJSON(w, http.StatusOK, map[string]any{"workers": ids})
	})
	mux.Handle("GET /", inspectorPage())
	mux.HandleFunc("GET /api/inspect", h.inspect)
	mux.HandleFunc("GET /api/explain", h.explain)
	mux.HandleFunc("GET /api/settings", h.getSettings)
	mux.HandleFunc("PATCH /api/settings", h.changeSettings)
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux, h.addRoutes(mux)
}

// guardAdmin keeps out strangers, and other sites' pages in an operator's browser. With no token, the address is on loopback.
func guardAdmin(token string, routes http.Handler) http.Handler {
	routes = http.NewCrossOriginProtection().Handler(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		site := r.Header.Get("Sec-Fetch-Site")
		switch {
		case r.URL.Path == "/healthz" || r.URL.Path == "/readyz":
		case token == "" && !direct(r):
			writeError(w, http.StatusForbidden, errors.New("without an admin token, this address answers only to localhost, and to no proxy"))
			return
		case (site == "cross-site" || site == "same-site") && (r.URL.Path != "/" || r.Header.Get("Sec-Fetch-Dest") != "document"):
			writeError(w, http.StatusForbidden, errors.New("another site's page may only link to the inspector"))
			return
		case token != "" && !bears(r, token):
			w.Header().Set("WWW-Authenticate", `Basic realm="Throng", charset="UTF-8"`)
			writeError(w, http.StatusUnauthorized, errors.New("this needs the admin token, as a bearer token or as the password of any user"))
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// bears compares hashes, so that the time taken says nothing even of the token's length.
func bears(r *http.Request, token string) bool {
	_, shown, _ := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		shown = rest
	}
	return subtle.ConstantTimeCompare(new(sha256.Sum256([]byte(shown)))[:], new(sha256.Sum256([]byte(token)))[:]) == 1
}

// unready returns why the process should not be counted on, or nil. A gateway that is full is still ready.
func (h *Host) unready() error {
	if h.front != nil {
		h.front.mu.Lock()
		defer h.front.mu.Unlock()
		return h.front.open()
	}
	l := h.loops[0]
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.paused:
		return directory.ErrLapsed
	case !l.told.Ready:
		return errors.New("the worker is joining or leaving")
	}
	return nil
}
