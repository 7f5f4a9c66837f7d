package host

import (
	"fmt"
	"net/http"
	"net/http/pprof"
)

func (h *Host) adminRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-h.front.ready:
			_, _ = fmt.Fprintln(w, "ready")
		default:
			http.Error(w, "the world is starting", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /api/stats", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, h.Stats()) })
	mux.HandleFunc("GET /api/world", func(w http.ResponseWriter, _ *http.Request) {
		s := h.Stats()
		writeJSON(w, http.StatusOK, map[string]any{"entities": s.Entities, "clients": s.Clients, "workers": s.Workers})
	})
	mux.HandleFunc("GET /api/clients", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]any{"clients": h.front.clients()})
	})
	mux.Handle("GET /", inspectorPage())
	mux.HandleFunc("GET /api/inspect", h.inspect)
	mux.HandleFunc("GET /api/explain", h.explain)
	mux.HandleFunc("GET /api/settings", h.getSettings)
	mux.HandleFunc("PATCH /api/settings", h.changeSettings)
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	// A page on another site must not reach this through an operator's browser.
	return http.NewCrossOriginProtection().Handler(mux)
}
