package chaos

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// weather is the faults in force, each with the tick on which it ends.
type weather struct {
	stalled, slow, isolated map[wire.Node]int64
	cut                     map[[2]wire.Node]int64
	storeDown               int64
	seenCrashes             int
}

func newWeather() weather {
	return weather{
		stalled:  map[wire.Node]int64{},
		slow:     map[wire.Node]int64{},
		isolated: map[wire.Node]int64{},
		cut:      map[[2]wire.Node]int64{},
	}
}

const tickTime = time.Second / tickRate

// changeWeather starts about one fault a second while it is stormy. Some faults outlast a lease, and so kill a node.
func (r *run) changeWeather() {
	w := r.world
	nodes := slices.Concat(w.Workers, w.Gateways)
	if r.stormy() && len(w.Workers) > 0 && r.random.IntN(tickRate) == 0 {
		some := nodes[r.random.IntN(len(nodes))]
		other := nodes[r.random.IntN(len(nodes))]
		worker := w.Workers[r.random.IntN(len(w.Workers))]
		until := r.tick + 1 + r.random.Int64N(1+r.random.Int64N(3*tickRate))
		roll := r.random.IntN(100)
		switch {
		case roll < 2:
			r.crashAll()
			return
		case roll < 12:
			w.Crash(worker)
		case roll < 16:
			w.Crash(some)
		case roll < 24 && !r.config.Churn:
			w.Drain(some)
		case roll < 40:
			r.stalled[some.ID] = until
			// Half of the time, a worker comes out of its stall too slow to catch up, and the others must wait for it.
			if roll%2 == 0 {
				r.slow[some.ID] = until + tickRate
			}
		case roll < 64:
			r.cut[[2]wire.Node{some.ID, other.ID}] = until
		case roll < 76:
			r.isolated[some.ID] = until
		case roll < 88:
			r.storeDown = until
		case len(w.Workers) < 6:
			w.AddWorker()
		}
	}
	view := w.Directory.View()
	if !slices.ContainsFunc(w.Gateways, func(n *sim.Node) bool { return view.Member(n.ID) != nil && !view.Member(n.ID).Leaving }) {
		w.AddGateway()
	}
	noneStaying := len(w.Workers) == 0 || len(view.Staying()) == 0
	aloneInStorm := len(w.Workers) < 2 && r.stormy()
	if noneStaying || aloneInStorm && r.random.IntN(tickRate) == 0 {
		w.AddWorker()
	}
	for _, n := range nodes {
		n.Stalled = r.tick < r.stalled[n.ID]
		n.TickCost = 0
		if r.tick < r.slow[n.ID] {
			n.TickCost = 2 * tickTime
		}
	}
	w.StoreDown = r.tick < r.storeDown
}

// Carry implements sim.Faults. A partition holds records back until it heals.
func (r *run) Carry(from, to *sim.Node, records []byte) (time.Duration, []byte) {
	until := max(r.tick, r.cut[[2]wire.Node{from.ID, to.ID}], r.isolated[from.ID], r.isolated[to.ID])
	if r.stormy() && r.random.IntN(8) == 0 {
		until += r.random.Int64N(4)
	}
	if r.sabotage.Records != nil {
		records = r.sabotage.Records(from, to, records)
	}
	return time.Duration(until-r.tick) * tickTime, records
}

// Isolated implements sim.Faults.
func (r *run) Isolated(n *sim.Node) bool { return r.tick < r.isolated[n.ID] }

// Write implements sim.Faults. A write may be slow, fail, or succeed without its worker hearing so.
func (r *run) Write(_ *sim.Node, request *store.Request) (delay time.Duration, applied, answered bool) {
	if r.sabotage.Request != nil {
		r.sabotage.Request(request)
	}
	if !r.stormy() {
		return 0, true, true
	}
	roll := r.random.IntN(20)
	slowTicks := r.random.IntN(1 + r.random.IntN(8))
	return time.Duration(slowTicks) * tickTime, roll != 0, roll > 1
}
