package admin

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"slices"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/worker"
)

// inspectorFiles are built from web/inspector.
//
//go:embed inspector
var inspectorFiles embed.FS

func mergeTraffic(all, more []gateway.Traffic) []gateway.Traffic {
	for _, t := range more {
		if i := slices.IndexFunc(all, func(a gateway.Traffic) bool { return a.Kind == t.Kind && a.Part == t.Part }); i >= 0 {
			all[i].Bytes += t.Bytes
		} else {
			all = append(all, t)
		}
	}
	return all
}

type workerCells struct {
	ID    string              `json:"id"`
	Cells []worker.CellCensus `json:"cells"`
}

// inspect gives the inspector all that it draws, in one answer.
func (s *Server) inspect(w http.ResponseWriter, r *http.Request) {
	reports, silent := s.reports(r.Context(), withDetail)
	workers := []workerCells{}
	samples := []sample{}
	traffic := []gateway.Traffic{}
	keys := s.game.Settings.Keys()
	for _, r := range reports {
		for _, w := range r.Workers {
			workers = append(workers, workerCells{ID: fmt.Sprint(w.ID), Cells: append([]worker.CellCensus{}, w.Cells...)})
		}
		samples = mergeHistory(samples, r.History)
		if r.Gateway != nil {
			traffic = mergeTraffic(traffic, r.Gateway.Traffic)
			keys = r.Gateway.Settings
		}
	}
	httpd.WriteJSON(w, http.StatusOK, map[string]any{
		"game": s.game.Schema.Game, "stats": sum(reports, silent), "workers": workers, "history": samples, "traffic": traffic,
		"clients": clientsOf(reports), "settings": keys,
	})
}

func inspectorPage() http.Handler {
	files, _ := fs.Sub(inspectorFiles, "inspector") // the name is valid
	return httpd.Files(files, "default-src 'self'; img-src data:; frame-ancestors 'none'")
}
