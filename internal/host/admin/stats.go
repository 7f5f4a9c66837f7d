package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Stats is the state of a world, and its live nodes' totals so far.
type Stats struct {
	Entities int `json:"entities"`
	Asleep   int `json:"asleep"`
	Clients  int `json:"clients"`
	// Held is the number of pairs of a client and an entity that it holds.
	Held int `json:"held"`
	// Ticks is the newest tick.
	Ticks uint64 `json:"ticks"`
	// WorkerTime and GatewayTime are the time that those have spent in ticks, all together.
	WorkerTime  time.Duration `json:"worker_ns"`
	GatewayTime time.Duration `json:"gateway_ns"`
	// StoreError is why the store is failing, while it is.
	StoreError string         `json:"store_error,omitempty"`
	Workers    []WorkerStats  `json:"workers"`
	Gateways   []GatewayStats `json:"gateways"`
	// Silent are the nodes that did not answer, and are not counted.
	Silent    []string `json:"silent,omitempty"`
	BytesSent uint64   `json:"bytes_sent"`
	// Faults counts refusals, drops and limits reached, by reason.
	Faults map[string]uint64 `json:"faults"`
	// Paused lists the entities whose Tick keeps panicking, up to 100 for each worker, and PausedCount counts them all.
	Paused      []worker.Paused `json:"paused,omitempty"`
	PausedCount int             `json:"paused_count"`
}

// WorkerStats is one worker's share. Cells counts those that hold any of its entities.
type WorkerStats struct {
	ID       string    `json:"id"`
	Admin    string    `json:"admin"`
	Entities int       `json:"entities"`
	Cells    int       `json:"cells"`
	Tick     wire.Tick `json:"tick"`
	// Busy is the time that it has spent in ticks, and SaveLag the age of its last durable checkpoint.
	Busy    time.Duration `json:"busy_ns"`
	SaveLag time.Duration `json:"save_lag_ns"`
	Former  *Former       `json:"former,omitempty"`
}

// GatewayStats is one gateway's share.
type GatewayStats struct {
	ID      string `json:"id"`
	Admin   string `json:"admin"`
	Clients int    `json:"clients"`
}

// Stats returns the state of the whole world.
func (s *Server) Stats(ctx context.Context) Stats { return sum(s.reports(ctx, countsOnly)) }

// sum adds up the reports of some processes.
func sum(reports []report, silent []string) Stats {
	s := Stats{Faults: map[string]uint64{}, Silent: silent, Workers: []WorkerStats{}, Gateways: []GatewayStats{}}
	addFaults := func(faults map[string]uint64) {
		for reason, n := range faults {
			s.Faults[reason] += n
		}
	}
	all := map[wire.Node]worker.Stats{}
	for _, r := range reports {
		for _, w := range r.Workers {
			all[w.ID] = w.Stats
		}
	}
	for _, r := range reports {
		for _, w := range r.Workers {
			share := WorkerStats{
				ID:       fmt.Sprint(w.ID),
				Admin:    r.Admin,
				Entities: worker.Population(w.ID, all),
				Cells:    w.CellCount,
				Tick:     w.Tick,
				Busy:     w.Busy,
				SaveLag:  w.SaveLag,
				Former:   w.Former,
			}
			s.Workers = append(s.Workers, share)
			s.Entities += share.Entities
			s.Asleep += w.Stats.Asleep
			s.Ticks = max(s.Ticks, uint64(w.Tick))
			s.WorkerTime += w.Busy
			s.Paused = append(s.Paused, w.Stats.Paused...)
			s.PausedCount += w.Stats.PausedCount
			addFaults(w.Stats.Faults)
		}
		if g := r.Gateway; g != nil {
			s.Gateways = append(s.Gateways, GatewayStats{ID: fmt.Sprint(g.ID), Admin: r.Admin, Clients: g.Stats.Clients})
			s.Ticks = max(s.Ticks, uint64(g.Tick))
			s.Clients += g.Stats.Clients
			s.Held += g.Stats.Held
			s.BytesSent += g.Stats.Bytes
			s.GatewayTime += g.Busy
			addFaults(g.Stats.Faults)
		}
		addFaults(r.Faults)
		if r.StoreError != "" {
			s.StoreError = r.StoreError
		}
	}
	return s
}
