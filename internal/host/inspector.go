package host

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng/internal/gateway"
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
	// WorkerMs and GatewayMs are those of the busiest, for one tick.
	WorkerMs  float64 `json:"worker_ms"`
	GatewayMs float64 `json:"gateway_ms"`
	Kbit      float64 `json:"kbit"`
	Clients   int     `json:"clients"`
}

type history struct {
	mu      sync.Mutex
	samples []sample
}

func (h *history) all() []sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.samples)
}

// keepHistory samples this process alone.
func (h *Host) keepHistory(ctx context.Context) error {
	here := func() Stats { return sum([]report{h.report(ctx, countsOnly)}, nil) }
	before := here()
	then := time.Now()
	return every(ctx, time.Second, func() {
		s := here()
		now := time.Now()
		// The counts start again when a node does.
		perTick := 1000 / float64(max(1, min(s.Ticks-before.Ticks, uint64(2*h.game.Settings.TickRate))))
		next := sample{
			GatewayMs: (s.GatewayTime - before.GatewayTime).Seconds() * perTick,
			Kbit:      float64(s.BytesSent-min(before.BytesSent, s.BytesSent)) * 8 / 1000 / now.Sub(then).Seconds(), Clients: s.Clients,
		}
		for i, w := range s.Workers[:min(len(s.Workers), len(before.Workers))] {
			next.WorkerMs = max(next.WorkerMs, (w.Busy-before.Workers[i].Busy).Seconds()*perTick)
		}
		before = s
		then = now
		h.history.mu.Lock()
		defer h.history.mu.Unlock()
		h.history.samples = append(h.history.samples[max(0, len(h.history.samples)+1-historySeconds):], next)
	})
}

// mergeHistory adds one process's samples to those of others. All end at the present.
func mergeHistory(all, more []sample) []sample {
	if len(more) > len(all) {
		all = append(make([]sample, len(more)-len(all)), all...)
	}
	for i, s := range more {
		t := &all[len(all)-len(more)+i]
		*t = sample{max(t.WorkerMs, s.WorkerMs), max(t.GatewayMs, s.GatewayMs), t.Kbit + s.Kbit, t.Clients + s.Clients}
	}
	return all
}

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
func (h *Host) inspect(w http.ResponseWriter, r *http.Request) {
	reports, silent := h.reports(r.Context(), withDetail)
	workers := []workerCells{}
	samples := []sample{}
	traffic := []gateway.Traffic{}
	keys := h.game.Settings.Keys()
	for _, r := range reports {
		for _, w := range r.Workers {
			workers = append(workers, workerCells{fmt.Sprint(w.ID), append([]worker.CellCensus{}, w.Cells...)})
		}
		samples = mergeHistory(samples, r.History)
		if r.Gateway != nil {
			traffic = mergeTraffic(traffic, r.Gateway.Traffic)
			keys = r.Gateway.Settings
		}
	}
	writeJSON(w, http.StatusOK, map[string]any{
		"game": h.game.Schema.Game, "stats": sum(reports, silent), "workers": workers, "history": samples, "traffic": traffic,
		"clients": clientsOf(reports), "settings": keys,
	})
}

// servePage serves a folder, under a content security policy if there is one.
func servePage(files fs.FS, policy string) http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		if policy != "" {
			w.Header().Set("Content-Security-Policy", policy)
		}
		server.ServeHTTP(w, r)
	})
}

func inspectorPage() http.Handler {
	files, _ := fs.Sub(inspectorFiles, "inspector") // the name is valid
	return servePage(files, "default-src 'self'; img-src data:; frame-ancestors 'none'")
}
