package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// probeTime is how long an explanation counts bytes for.
const probeTime = time.Second

// Settings returns the settings in force.
func (h *Host) Settings() settings.Settings {
	h.front.mu.Lock()
	defer h.front.mu.Unlock()
	return h.front.gateway.Settings()
}

// Change makes changes to the running world, all or none. They are made to base, or if that is nil, to the settings in force.
func (h *Host) Change(base *settings.Settings, changes ...settings.Change) (warnings []string, err error) {
	h.changing.Lock()
	defer h.changing.Unlock()
	before := h.Settings()
	next := before.Clone()
	if base != nil {
		next = base.Clone()
	}
	if warnings, err = next.Apply(changes...); err == nil {
		h.front.mu.Lock()
		err = h.front.gateway.SetSettings(&next)
		h.front.mu.Unlock()
	}
	if err != nil {
		return warnings, err
	}
	var changed []any
	was, is := before.Map(), next.Map()
	for _, key := range slices.Sorted(maps.Keys(is)) {
		if is[key] != was[key] {
			changed = append(changed, key, is[key])
		}
	}
	h.log.Info("took new settings", changed...)
	return append(warnings, h.game.Warnings(&next)...), nil
}

func writeError(w http.ResponseWriter, status int, err error) {
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

func (h *Host) getSettings(w http.ResponseWriter, _ *http.Request) {
	s := h.Settings()
	writeJSON(w, http.StatusOK, s.Map())
}

func (h *Host) changeSettings(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
	var changes []settings.Change
	var warnings []string
	if err == nil {
		changes, err = settings.Parse("the request", body)
	}
	if err == nil && len(changes) == 0 {
		err = errors.New("the request has no setting in it; curl sends a file's lines only with --data-binary")
	}
	if err == nil {
		warnings, err = h.Change(nil, changes...)
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	s := h.Settings()
	writeJSON(w, http.StatusOK, map[string]any{"settings": s.Map(), "warnings": append([]string{}, warnings...)})
}

func (f *front) clients() []gateway.Summary {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.gateway.Clients()
}

// findClient takes an id, or a name that only one client has.
func (f *front) findClient(text string) (wire.ClientID, error) {
	var named []string
	var found wire.ClientID
	for _, c := range f.clients() {
		if id := fmt.Sprint(c.ID); id == text {
			return c.ID, nil
		} else if c.Name == text {
			found, named = c.ID, append(named, id)
		}
	}
	switch len(named) {
	case 0:
		return 0, fmt.Errorf("no client has the id or the name %q; /api/clients lists them", text)
	case 1:
		return found, nil
	}
	return 0, fmt.Errorf("several clients are named %q; use one of their ids: %s", text, strings.Join(named, ", "))
}

func (f *front) explain(ctx context.Context, client wire.ClientID, entity wire.EntityID) ([]gateway.Explanation, error) {
	f.mu.Lock()
	probe, err := f.gateway.Probe(client)
	if f.mu.Unlock(); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
	case <-time.After(probeTime):
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.gateway.Explain(probe, entity)
}

func (h *Host) explain(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	entity, err := strconv.ParseUint(query.Get("entity"), 10, 64)
	if !query.Has("client") || query.Has("entity") && (err != nil || entity == 0) {
		writeError(w, http.StatusBadRequest, errors.New("ask for /api/explain?client=ID&entity=ID; without an entity, all that are near are explained"))
		return
	}
	var all []gateway.Explanation
	client, err := h.front.findClient(query.Get("client"))
	if err == nil {
		all, err = h.front.explain(r.Context(), client, wire.EntityID(entity))
	}
	if err != nil {
		writeError(w, http.StatusNotFound, err)
		return
	}
	all = slices.DeleteFunc(all, func(e gateway.Explanation) bool { return entity != 0 && e.ID != entity })
	writeJSON(w, http.StatusOK, map[string]any{"entities": append([]gateway.Explanation{}, all...)})
}
