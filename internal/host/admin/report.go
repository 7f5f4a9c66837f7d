package admin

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
	Workers    []WorkerReport
	Gateway    *gatewayReport
	Faults     map[string]uint64
	StoreError string
	History    []sample
}

// WorkerReport is what a worker says of itself.
type WorkerReport struct {
	ID     wire.Node
	Former *Former
	Ready  bool
	Tick   wire.Tick
	// Busy is the time that it has spent in ticks.
	Busy  time.Duration
	Stats worker.Stats
	// Saved is when its last durable checkpoint was cut, and SaveLag how long ago that was.
	Saved   time.Time `json:"-"`
	SaveLag time.Duration
	// Waiting is the most bytes that any one other node has yet to take from it.
	Waiting   int
	CellCount int
	Cells     []worker.CellCensus
	Entities  []wire.EntityID
}

// Former is the node that a worker's process was before it lost its place, and the last tick that it sent.
type Former struct {
	ID   string    `json:"id"`
	Tick wire.Tick `json:"tick"`
}

// AsFormer returns what the Former of the process's next report should be.
func (r *WorkerReport) AsFormer() *Former {
	if r.ID == 0 {
		return r.Former
	}
	return &Former{ID: fmt.Sprint(r.ID), Tick: r.Tick}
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

// isOf reports whether the report is from the given node, and not from one that has since taken its address.
func (r *report) isOf(n wire.Node) bool {
	if r.Gateway != nil && r.Gateway.ID == n {
		return true
	}
	return len(r.Workers) > 0 && r.Workers[0].ID == n
}

// reports returns the reports of the whole world, and the nodes that gave none.
func (s *Server) reports(ctx context.Context, d depth) (all []report, silent []string) {
	if s.cluster != nil {
		return s.clusterReports(ctx, d)
	}
	return []report{s.report(ctx, d)}, nil
}

// report returns this process's own report.
func (s *Server) report(ctx context.Context, d depth) report {
	r := report{Admin: s.address, Faults: s.faults.Counts(), StoreError: s.storeFailure()}
	for _, w := range s.workers {
		told := w.Report()
		told.SaveLag = time.Since(told.Saved)
		if d != withDetail {
			told.Cells = nil
		}
		if d == withEntities {
			told.Entities = w.Entities(ctx)
		}
		if told.ID != 0 {
			r.Workers = append(r.Workers, told)
		}
	}
	if s.gateway != nil {
		r.Gateway = s.gatewayReport(d)
	}
	if d == withDetail {
		r.History = s.history.all()
	}
	return r
}

func (s *Server) gatewayReport(d depth) *gatewayReport {
	r := &gatewayReport{}
	s.gateway.Use(func(g *gateway.Gateway) {
		r.ID, r.Waiting = s.gateway.Place()
		r.Busy = s.gateway.Busy()
		r.Tick = g.Tick()
		r.Stats = g.Stats()
		r.Stats.Faults = maps.Clone(r.Stats.Faults)
		if d == withDetail {
			inForce := g.Settings()
			r.Settings = inForce.Keys()
			r.Traffic = g.Traffic()
			r.Clients = g.Clients()
		}
	})
	return r
}
