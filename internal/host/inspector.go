package host

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng/internal/worker"
)

// inspectorFiles are built from web/inspector.
//
//go:embed inspector
var inspectorFiles embed.FS

// historySeconds is how far back the inspector's charts go.
const historySeconds = 300

// sample is one second of a world.
type sample struct {
	// WorkerMs is that of the busiest worker. Both are for one tick.
	WorkerMs  float64 `json:"worker_ms"`
	GatewayMs float64 `json:"gateway_ms"`
	Kbit      float64 `json:"kbit"`
	Clients   int     `json:"clients"`
}

type history struct {
	mu      sync.Mutex
	samples []sample
}

func (h *Host) keepHistory(ctx context.Context) {
	before, then := h.Stats(), time.Now()
	every(ctx, time.Second, func() {
		s, now := h.Stats(), time.Now()
		perTick := 1000 / float64(max(1, s.Ticks-before.Ticks))
		next := sample{
			GatewayMs: (s.GatewayTime - before.GatewayTime).Seconds() * perTick,
			Kbit:      float64(s.BytesSent-before.BytesSent) * 8 / 1000 / now.Sub(then).Seconds(), Clients: s.Clients,
		}
		for i, w := range s.Workers {
			next.WorkerMs = max(next.WorkerMs, (w.Busy-before.Workers[i].Busy).Seconds()*perTick)
		}
		before, then = s, now
		h.history.mu.Lock()
		defer h.history.mu.Unlock()
		h.history.samples = append(h.history.samples[max(0, len(h.history.samples)+1-historySeconds):], next)
	})
}

type workerCells struct {
	ID    string              `json:"id"`
	Cells []worker.CellCensus `json:"cells"`
}

// inspect gives the inspector all that it draws, in one answer.
func (h *Host) inspect(w http.ResponseWriter, _ *http.Request) {
	stats := h.Stats()
	var workers []workerCells
	for i, l := range h.crew.loops {
		l.mu.Lock()
		workers = append(workers, workerCells{stats.Workers[i].ID, append([]worker.CellCensus{}, l.cells...)})
		l.mu.Unlock()
	}
	h.history.mu.Lock()
	samples := slices.Concat([]sample{{}}, h.history.samples)
	h.history.mu.Unlock()
	h.front.mu.Lock()
	traffic, clients := h.front.gateway.Traffic(), h.front.gateway.Clients()
	h.front.mu.Unlock()
	settings := h.Settings()
	writeJSON(w, http.StatusOK, map[string]any{
		"game": h.game.Schema.Game, "stats": stats, "workers": workers, "history": samples[1:], "traffic": traffic, "clients": clients, "settings": settings.Keys(),
	})
}

// servePage serves a folder, under a content security policy if there is one.
func servePage(files fs.FS, policy string) http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Cache-Control", "no-cache"); policy != "" {
			w.Header().Set("Content-Security-Policy", policy)
		}
		server.ServeHTTP(w, r)
	})
}

func inspectorPage() http.Handler {
	files, _ := fs.Sub(inspectorFiles, "inspector") // the name is valid
	return servePage(files, "default-src 'self'; img-src data:; frame-ancestors 'none'")
}
