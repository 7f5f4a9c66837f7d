package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/wire"
)

// probeTime is how long an explanation counts bytes for.
const probeTime = time.Second

type client struct {
	gateway.Summary
	Gateway wire.Node `json:"gateway"`
}

func clientsOf(reports []report) []client {
	all := []client{}
	for _, r := range reports {
		if r.Gateway == nil {
			continue
		}
		for _, summary := range r.Gateway.Clients {
			all = append(all, client{Summary: summary, Gateway: r.Gateway.ID})
		}
	}
	return all
}

// findClient takes an id, or a name that only one client has.
func findClient(reports []report, text string) (found client, _ error) {
	var named []string
	for _, c := range clientsOf(reports) {
		id := fmt.Sprint(c.ID)
		if id == text {
			return c, nil
		}
		if c.Name == text {
			found = c
			named = append(named, id)
		}
	}
	switch len(named) {
	case 0:
		return found, fmt.Errorf("no client has the id or the name %q; /api/clients lists them", text)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("several clients are named %q; use one of their ids: %s", text, strings.Join(named, ", "))
}

// explain passes the question to the gateway that has the client.
func (s *Server) explain(w http.ResponseWriter, r *http.Request) {
	if s.cluster == nil {
		s.explainHere(w, r)
		return
	}
	reports, _ := s.reports(r.Context(), withDetail)
	c, err := findClient(reports, r.URL.Query().Get("client"))
	if err != nil && r.URL.Query().Has("client") {
		httpd.WriteError(w, http.StatusNotFound, err)
		return
	}
	pick := func(n wire.Node) bool { return n == c.Gateway }
	if err != nil {
		pick = anyGateway // The request names no client, and any gateway will say what is wrong with it.
	}
	s.relay(w, r, pick, nil, r.URL.RequestURI())
}

func (s *Server) explainHere(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	entity, err := strconv.ParseUint(query.Get("entity"), 10, 64)
	badEntity := query.Has("entity") && (err != nil || entity == 0)
	if !query.Has("client") || badEntity {
		httpd.WriteError(w, http.StatusBadRequest, errors.New("ask for /api/explain?client=ID&entity=ID; without an entity, all that are near are explained"))
		return
	}
	var all []gateway.Explanation
	c, err := findClient([]report{{Gateway: s.gatewayReport(withDetail)}}, query.Get("client"))
	if err == nil {
		all, err = s.probe(r.Context(), c.ID, wire.EntityID(entity))
	}
	if err != nil {
		httpd.WriteError(w, http.StatusNotFound, err)
		return
	}
	all = slices.DeleteFunc(all, func(e gateway.Explanation) bool { return entity != 0 && e.ID != entity })
	httpd.WriteJSON(w, http.StatusOK, map[string]any{"entities": append([]gateway.Explanation{}, all...)})
}

// probe counts what a client is sent for a while, and then explains it.
func (s *Server) probe(ctx context.Context, client wire.ClientID, entity wire.EntityID) (all []gateway.Explanation, err error) {
	var explain func()
	s.gateway.Use(func(g *gateway.Gateway) {
		probe, failure := g.Probe(client)
		err = failure
		// Only the core that began a probe can end it, even if the process has another core by then.
		explain = func() { all, err = g.Explain(probe, entity) }
	})
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
	case <-time.After(probeTime):
	}
	s.gateway.Use(func(*gateway.Gateway) { explain() })
	return all, err
}
