package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/wire"
)

// askPatience is how long another process has to say how it is.
const askPatience = 500 * time.Millisecond

// AddPeerRoutes adds what the other processes of a cluster ask of this one. Each route answers for this process alone.
func (s *Server) AddPeerRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /report", func(w http.ResponseWriter, r *http.Request) {
		wanted := depth(r.URL.Query().Get("depth"))
		httpd.WriteJSON(w, http.StatusOK, s.report(r.Context(), wanted))
	})
	if s.gateway != nil {
		mux.HandleFunc("GET /api/explain", s.explainHere)
		mux.HandleFunc("GET /api/settings", s.settingsHere)
		mux.HandleFunc("PATCH /api/settings", s.changeHere)
	}
}

// clusterReports asks every process at once, and names those that do not answer.
func (s *Server) clusterReports(ctx context.Context, d depth) (all []report, silent []string) {
	patience := askPatience
	if d == withEntities {
		patience *= 10
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	members := s.cluster.Members()
	answers := make([]report, len(members))
	errs := make([]error, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		asking.Go(func() { errs[i] = s.cluster.Get(ctx, m, "/report?depth="+string(d), &answers[i]) })
	}
	asking.Wait()
	for i, m := range members {
		if errs[i] != nil || !answers[i].isOf(m.Node) {
			silent = append(silent, fmt.Sprint(m.Node))
		} else {
			all = append(all, answers[i])
		}
	}
	return all, silent
}

func anyGateway(wire.Node) bool { return true }

// relay sends a request to each path in turn, on each of the gateways that are picked. It passes on the first refusal,
// or else the last answer. A GET needs only one answer.
func (s *Server) relay(w http.ResponseWriter, r *http.Request, pick func(wire.Node) bool, body []byte, paths ...string) {
	status := http.StatusServiceUnavailable
	answer := []byte(`{"error": "the cluster has no gateway"}`)
asking:
	for _, path := range paths {
		for _, m := range s.cluster.Members() {
			if !m.Gateway || !pick(m.Node) {
				continue
			}
			ctx, cancel := context.WithTimeout(r.Context(), httpd.Patience)
			var err error
			status, answer, err = s.cluster.Ask(ctx, m, r.Method, path, body)
			cancel()
			if err != nil {
				httpd.WriteError(w, http.StatusBadGateway, err)
				return
			}
			if status != http.StatusOK || r.Method == http.MethodGet {
				break asking
			}
		}
	}
	httpd.WriteJSON(w, status, json.RawMessage(answer))
}
