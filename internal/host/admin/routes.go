package admin

import (
	"fmt"
	"net/http"
	"net/http/pprof"
	"slices"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/wire"
)

func (s *Server) routes(phases *Phases) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.getReady)
	mux.Handle("GET /metrics", s.metricsHandler(phases))
	mux.HandleFunc("GET /api/stats", s.getStats)
	mux.HandleFunc("GET /api/world", s.getWorld)
	mux.HandleFunc("GET /api/clients", s.getClients)
	mux.HandleFunc("GET /api/entities", s.getEntities)
	mux.Handle("GET /", inspectorPage())
	mux.HandleFunc("GET /api/inspect", s.inspect)
	mux.HandleFunc("GET /api/explain", s.explain)
	mux.HandleFunc("GET /api/settings", s.getSettings)
	mux.HandleFunc("PATCH /api/settings", s.changeSettings)
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

// addGameRoutes turns the mux's panic at a bad pattern into an error.
func addGameRoutes(mux *http.ServeMux, routes []Route) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a route of the game's: %v", cause)
		}
	}()
	for _, route := range routes {
		mux.HandleFunc(route.Pattern, route.Handler)
	}
	return nil
}

func (s *Server) getReady(w http.ResponseWriter, _ *http.Request) {
	if err := s.unready(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ready")
}

// unready returns why the process should not be counted on, or nil. A process with no gateway has one worker.
func (s *Server) unready() error {
	if s.gateway != nil {
		return s.gateway.Unready()
	}
	return s.workers[0].Unready()
}

func (s *Server) getStats(w http.ResponseWriter, r *http.Request) {
	httpd.WriteJSON(w, http.StatusOK, s.Stats(r.Context()))
}

func (s *Server) getWorld(w http.ResponseWriter, r *http.Request) {
	stats := s.Stats(r.Context())
	httpd.WriteJSON(w, http.StatusOK, map[string]any{"entities": stats.Entities, "clients": stats.Clients, "workers": stats.Workers})
}

func (s *Server) getClients(w http.ResponseWriter, r *http.Request) {
	reports, _ := s.reports(r.Context(), withDetail)
	httpd.WriteJSON(w, http.StatusOK, map[string]any{"clients": clientsOf(reports)})
}

func (s *Server) getEntities(w http.ResponseWriter, r *http.Request) {
	reports, _ := s.reports(r.Context(), withEntities)
	ids := map[wire.Node][]wire.EntityID{}
	for _, report := range reports {
		for _, worker := range report.Workers {
			ids[worker.ID] = slices.Sorted(slices.Values(worker.Entities))
		}
	}
	httpd.WriteJSON(w, http.StatusOK, map[string]any{"workers": ids})
}
