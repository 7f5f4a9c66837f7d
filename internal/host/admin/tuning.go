package admin

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/settings"
)

// Settings returns the settings in force.
func (s *Server) Settings() (inForce settings.Settings) {
	if s.gateway == nil {
		return s.game.Settings.Clone()
	}
	s.gateway.Use(func(g *gateway.Gateway) { inForce = g.Settings() })
	return inForce
}

// Change makes changes to this process, all or none. They are made to base, or if that is nil, to the settings in force.
func (s *Server) Change(base *settings.Settings, changes ...settings.Change) (warnings []string, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	before := s.Settings()
	next, warnings, err := withChanges(&before, cmp.Or(base, &before), changes)
	if err == nil && s.gateway != nil { // workers have no use for what can change
		s.gateway.Use(func(g *gateway.Gateway) { err = g.SetSettings(&next) })
	}
	if err != nil {
		return warnings, err
	}
	s.log.Info("took new settings", differences(&before, &next)...)
	return append(warnings, s.game.Warnings(&next)...), nil
}

// withChanges returns a copy of base with some changes, or an error if a running server could not go from inForce to that.
func withChanges(inForce, base *settings.Settings, changes []settings.Change) (next settings.Settings, warnings []string, err error) {
	next = base.Clone()
	warnings, err = tuning.Apply(&next, changes...)
	if err == nil {
		err = tuning.CheckLive(inForce, &next)
	}
	return next, warnings, err
}

// differences returns each key that has changed, followed by its new value.
func differences(before, after *settings.Settings) (pairs []any) {
	was := before.Map()
	is := after.Map()
	for _, key := range slices.Sorted(maps.Keys(is)) {
		if is[key] != was[key] {
			pairs = append(pairs, key, is[key])
		}
	}
	return pairs
}

func (s *Server) getSettings(w http.ResponseWriter, r *http.Request) {
	if s.gateway == nil {
		s.relay(w, r, anyGateway, nil, r.URL.Path)
		return
	}
	s.settingsHere(w, r)
}

func (s *Server) settingsHere(w http.ResponseWriter, _ *http.Request) {
	inForce := s.Settings()
	httpd.WriteJSON(w, http.StatusOK, inForce.Map())
}

// changeSettings asks every gateway whether it would take the changes, before it has any gateway make them.
func (s *Server) changeSettings(w http.ResponseWriter, r *http.Request) {
	if s.cluster == nil {
		s.changeHere(w, r)
		return
	}
	body, err := readBody(w, r)
	if err != nil {
		httpd.WriteError(w, http.StatusBadRequest, err)
		return
	}
	s.relay(w, r, anyGateway, body, r.URL.Path+"?check", r.URL.Path)
}

// changeHere makes a request's changes to this process, or with ?check only says whether it would.
func (s *Server) changeHere(w http.ResponseWriter, r *http.Request) {
	changes, err := readChanges(w, r)
	if err != nil {
		httpd.WriteError(w, http.StatusBadRequest, err)
		return
	}
	var warnings []string
	if r.URL.Query().Has("check") {
		before := s.Settings()
		_, _, err = withChanges(&before, &before, changes)
	} else {
		warnings, err = s.Change(nil, changes...)
	}
	if err != nil {
		httpd.WriteError(w, http.StatusBadRequest, err)
		return
	}
	inForce := s.Settings()
	httpd.WriteJSON(w, http.StatusOK, map[string]any{"settings": inForce.Map(), "warnings": append([]string{}, warnings...)})
}

func readChanges(w http.ResponseWriter, r *http.Request) ([]settings.Change, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	changes, err := tuning.Parse("the request", body)
	if err == nil && len(changes) == 0 {
		err = errors.New("the request has no setting in it; curl sends a file's lines only with --data-binary")
	}
	return changes, err
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(httpd.Patience))
	return io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
}
