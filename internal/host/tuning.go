package host

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Settings returns the settings in force.
func (h *Host) Settings() settings.Settings {
	if h.front == nil {
		return h.game.Settings.Clone()
	}
	h.front.mu.Lock()
	defer h.front.mu.Unlock()
	return h.front.gateway.Settings()
}

// Change makes changes to this process, all or none. They are made to base, or if that is nil, to the settings in force.
func (h *Host) Change(base *settings.Settings, changes ...settings.Change) (warnings []string, err error) {
	h.changing.Lock()
	defer h.changing.Unlock()
	before := h.Settings()
	next := before.Clone()
	if base != nil {
		next = base.Clone()
	}
	if warnings, err = tuning.Apply(&next, changes...); err == nil {
		err = tuning.CheckLive(&before, &next)
	}
	if err == nil && h.front != nil { // workers have no use for what can change
		h.front.mu.Lock()
		err = h.front.gateway.SetSettings(&next)
		h.front.mu.Unlock()
	}
	if err != nil {
		return warnings, err
	}
	var changed []any
	was := before.Map()
	is := next.Map()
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

func anyGateway(wire.Node) bool { return true }

func (h *Host) getSettings(w http.ResponseWriter, r *http.Request) {
	if h.front == nil {
		h.cluster.relay(w, r, anyGateway, nil, r.URL.Path)
	} else {
		h.settingsHere(w, r)
	}
}

func (h *Host) settingsHere(w http.ResponseWriter, _ *http.Request) {
	s := h.Settings()
	writeJSON(w, http.StatusOK, s.Map())
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience))
	return io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
}

// changeSettings asks every gateway whether it would take the changes, before it has any make them.
func (h *Host) changeSettings(w http.ResponseWriter, r *http.Request) {
	if h.cluster == nil {
		h.changeHere(w, r)
	} else if body, err := readBody(w, r); err != nil {
		writeError(w, http.StatusBadRequest, err)
	} else {
		h.cluster.relay(w, r, anyGateway, body, r.URL.Path+"?check", r.URL.Path)
	}
}

func (h *Host) changeHere(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(w, r)
	var changes []settings.Change
	var warnings []string
	if err == nil {
		changes, err = tuning.Parse("the request", body)
	}
	if err == nil && len(changes) == 0 {
		err = errors.New("the request has no setting in it; curl sends a file's lines only with --data-binary")
	}
	if before, next := h.Settings(), h.Settings(); err == nil && r.URL.Query().Has("check") {
		if _, err = tuning.Apply(&next, changes...); err == nil {
			err = tuning.CheckLive(&before, &next)
		}
	} else if err == nil {
		warnings, err = h.Change(nil, changes...)
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	s := h.Settings()
	writeJSON(w, http.StatusOK, map[string]any{"settings": s.Map(), "warnings": append([]string{}, warnings...)})
}
