package host

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

// depth is how much a report has besides its counts.
type depth string

const (
	countsOnly   depth = ""
	withDetail   depth = "detail"
	withEntities depth = "entities"
)

// report is what one process says of itself.
type report struct {
	Admin      string
	Workers    []workerReport
	Gateway    *gatewayReport
	Faults     map[string]uint64
	StoreError string
	History    []sample
}

type workerReport struct {
	ID     wire.Node
	Former *Former
	Ready  bool
	Tick   wire.Tick
	Busy   time.Duration
	Stats  worker.Stats
	// Saved is when its last durable checkpoint was cut, and SaveLag how long ago that was.
	Saved              time.Time `json:"-"`
	SaveLag            time.Duration
	CellCount, Waiting int
	Cells              []worker.CellCensus
	Entities           []wire.EntityID
}

// Former is the node that a worker's process was before it lost its place, and the last tick that it sent.
type Former struct {
	ID   string    `json:"id"`
	Tick wire.Tick `json:"tick"`
}

func (r *workerReport) former() *Former {
	if r.ID == 0 {
		return r.Former
	}
	return &Former{fmt.Sprint(r.ID), r.Tick}
}

type gatewayReport struct {
	ID       wire.Node
	Tick     wire.Tick
	Busy     time.Duration
	Stats    gateway.Stats
	Waiting  int
	Traffic  []gateway.Traffic
	Clients  []gateway.Summary
	Settings []settings.Key
}

func (r *report) isOf(n wire.Node) bool {
	return r.Gateway != nil && r.Gateway.ID == n || len(r.Workers) > 0 && r.Workers[0].ID == n
}

func (h *Host) report(ctx context.Context, d depth) report {
	r := report{Admin: h.AdminAddress(), Faults: h.troubles.counts(), StoreError: h.keeper.trouble()}
	for _, l := range h.loops {
		var told workerReport
		l.update(func(r *workerReport) { told = *r })
		told.SaveLag = time.Since(told.Saved)
		if d != withDetail {
			told.Cells = nil
		}
		if d == withEntities {
			told.Entities = l.entities(ctx)
		}
		if told.ID != 0 {
			r.Workers = append(r.Workers, told)
		}
	}
	if h.front != nil {
		r.Gateway = h.front.report(d)
	}
	if d == withDetail {
		r.History = h.history.all()
	}
	return r
}

// entities returns the ids of those that are saved.
func (l *workerLoop) entities(ctx context.Context) []wire.EntityID {
	answer := make(chan []wire.EntityID, 1)
	ask := func() {
		var ids []wire.EntityID
		for e := range l.worker.Entities() {
			if !e.Kind().Transient {
				ids = append(ids, e.ID())
			}
		}
		answer <- ids
	}
	select {
	case l.asks <- ask:
		return <-answer
	case <-ctx.Done():
		return nil
	}
}

func (f *front) report(d depth) *gatewayReport {
	f.mu.Lock()
	defer f.mu.Unlock()
	g := f.gateway
	r := &gatewayReport{Tick: g.Tick(), Busy: f.busy, Stats: g.Stats()}
	r.Stats.Faults = maps.Clone(r.Stats.Faults)
	if f.node != nil {
		r.ID, r.Waiting = f.node.Node, f.node.Waiting()
	}
	if d == withDetail {
		s := g.Settings()
		r.Traffic, r.Clients, r.Settings = g.Traffic(), g.Clients(), s.Keys()
	}
	return r
}

// reports returns those of the whole world, and the nodes that gave none.
func (h *Host) reports(ctx context.Context, d depth) (all []report, silent []string) {
	if h.cluster != nil {
		return h.cluster.reports(ctx, d)
	}
	return []report{h.report(ctx, d)}, nil
}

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

// Stats may be called from any goroutine.
func (h *Host) Stats(ctx context.Context) Stats { return sum(h.reports(ctx, countsOnly)) }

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
			share := WorkerStats{fmt.Sprint(w.ID), r.Admin, worker.Population(w.ID, all), w.CellCount, w.Tick, w.Busy, w.SaveLag, w.Former}
			s.Workers = append(s.Workers, share)
			s.Entities = s.Entities + share.Entities
			s.Asleep = s.Asleep + w.Stats.Asleep
			s.Ticks = max(s.Ticks, uint64(w.Tick))
			s.WorkerTime = s.WorkerTime + w.Busy
			s.Paused = append(s.Paused, w.Stats.Paused...)
			s.PausedCount += w.Stats.PausedCount
			addFaults(w.Stats.Faults)
		}
		if g := r.Gateway; g != nil {
			s.Gateways = append(s.Gateways, GatewayStats{fmt.Sprint(g.ID), r.Admin, g.Stats.Clients})
			s.Ticks = max(s.Ticks, uint64(g.Tick))
			s.Clients = s.Clients + g.Stats.Clients
			s.Held = s.Held + g.Stats.Held
			s.BytesSent = s.BytesSent + g.Stats.Bytes
			s.GatewayTime = s.GatewayTime + g.Busy
			addFaults(g.Stats.Faults)
		}
		addFaults(r.Faults)
		if r.StoreError != "" {
			s.StoreError = r.StoreError
		}
	}
	return s
}
