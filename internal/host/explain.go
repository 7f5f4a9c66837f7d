package host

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
		for i := 0; r.Gateway != nil && i < len(r.Gateway.Clients); i++ {
			all = append(all, client{r.Gateway.Clients[i], r.Gateway.ID})
		}
	}
	return all
}

// findClient takes an id, or a name that only one client has.
func findClient(reports []report, text string) (found client, _ error) {
	var named []string
	for _, c := range clientsOf(reports) {
		if id := fmt.Sprint(c.ID); id == text {
			return c, nil
		} else if c.Name == text {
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
func (h *Host) explain(w http.ResponseWriter, r *http.Request) {
	if h.cluster == nil {
		h.explainHere(w, r)
		return
	}
	reports, _ := h.reports(r.Context(), withDetail)
	c, err := findClient(reports, r.URL.Query().Get("client"))
	if err != nil && r.URL.Query().Has("client") {
		writeError(w, http.StatusNotFound, err)
		return
	}
	h.cluster.relay(w, r, func(n wire.Node) bool { return err != nil || n == c.Gateway }, nil, r.URL.RequestURI())
}

func (h *Host) explainHere(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	entity, err := strconv.ParseUint(query.Get("entity"), 10, 64)
	if !query.Has("client") || query.Has("entity") && (err != nil || entity == 0) {
		writeError(w, http.StatusBadRequest, errors.New("ask for /api/explain?client=ID&entity=ID; without an entity, all that are near are explained"))
		return
	}
	var all []gateway.Explanation
	c, err := findClient([]report{{Gateway: h.front.report(withDetail)}}, query.Get("client"))
	if err == nil {
		all, err = h.front.probe(r.Context(), c.ID, wire.EntityID(entity))
	}
	if err != nil {
		writeError(w, http.StatusNotFound, err)
		return
	}
	all = slices.DeleteFunc(all, func(e gateway.Explanation) bool { return entity != 0 && e.ID != entity })
	writeJSON(w, http.StatusOK, map[string]any{"entities": append([]gateway.Explanation{}, all...)})
}

func (f *front) probe(ctx context.Context, client wire.ClientID, entity wire.EntityID) ([]gateway.Explanation, error) {
	f.mu.Lock()
	g := f.gateway
	probe, err := g.Probe(client)
	f.mu.Unlock()
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
	case <-time.After(probeTime):
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return g.Explain(probe, entity)
}
