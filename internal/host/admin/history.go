package admin

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng/internal/host/service"
)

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

// add appends a sample, and forgets the oldest one if the history is full.
func (h *history) add(s sample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.samples) == historySeconds {
		h.samples = h.samples[1:]
	}
	h.samples = append(h.samples, s)
}

// keepHistory samples this process alone.
func (s *Server) keepHistory(ctx context.Context) error {
	here := func() Stats { return sum([]report{s.report(ctx, countsOnly)}, nil) }
	before := here()
	then := time.Now()
	return service.Every(ctx, time.Second, func() {
		after := here()
		now := time.Now()
		s.history.add(sampleBetween(before, after, now.Sub(then), s.game.Settings.TickRate))
		before = after
		then = now
	})
}

// sampleBetween returns what happened between two readings of a process's totals, which were about a second apart.
func sampleBetween(before, after Stats, elapsed time.Duration, tickRate int) sample {
	// The totals start again when a node does, so a difference may be far too large, or negative.
	ticks := max(1, min(after.Ticks-before.Ticks, uint64(2*tickRate)))
	sent := after.BytesSent - min(before.BytesSent, after.BytesSent)
	msPerTick := 1000 / float64(ticks)
	s := sample{
		GatewayMs: (after.GatewayTime - before.GatewayTime).Seconds() * msPerTick,
		Kbit:      float64(sent) * 8 / 1000 / elapsed.Seconds(),
		Clients:   after.Clients,
	}
	for i := range min(len(after.Workers), len(before.Workers)) {
		busy := after.Workers[i].Busy - before.Workers[i].Busy
		s.WorkerMs = max(s.WorkerMs, busy.Seconds()*msPerTick)
	}
	return s
}

// mergeHistory adds one process's samples to those of others. All end at the present.
func mergeHistory(all, more []sample) []sample {
	if len(more) > len(all) {
		all = append(make([]sample, len(more)-len(all)), all...)
	}
	for i, s := range more {
		t := &all[len(all)-len(more)+i]
		t.WorkerMs = max(t.WorkerMs, s.WorkerMs)
		t.GatewayMs = max(t.GatewayMs, s.GatewayMs)
		t.Kbit += s.Kbit
		t.Clients += s.Clients
	}
	return all
}
