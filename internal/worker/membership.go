package worker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// membership is how far a worker has come with the last change of workers. Each such change, a world's
// start among them, is followed by the same steps: every worker stops listening to those that are gone
// and writes a whole checkpoint; the oldest has the store restore what they left, and tells the others.
type membership struct {
	// recovered is the latest membership known to be restored, and settled that as of the last tick, by when
	// the gateways have been told of all that it brought.
	recovered, settled uint64
	// followed is the latest that followRecovery has seen to.
	followed                               uint64
	started, retriedAside, retriedAccounts bool
	// open says that it has heard from every gateway that there was when it joined.
	open bool
	// failure is why the world cannot start.
	failure   error
	recoverAt wire.Tick
	costedAt  wire.Tick
}

// SetView gives the worker the directory's latest view, for its next Step.
func (w *Worker) SetView(v *directory.View) { w.nextView = v }

func (w *Worker) isSettled() bool { return w.settled == w.view.Membership }

func (w *Worker) applyView() {
	if v := w.nextView; v != nil && v.Version > w.view.Version {
		before := w.view
		w.view = v
		w.relink()
		w.resurvey()
		w.noteView()
		if v.Membership != before.Membership {
			w.loseWorkers()
		}
		if v.Roster != before.Roster {
			w.shareOrphans()
		}
	}
	// News of a recovery can outrun the view that it is for.
	if w.recovered <= w.view.Membership && w.settled != w.recovered {
		w.settled = w.recovered
		w.demandChanged = true
	}
}

func (w *Worker) relink() {
	for _, l := range w.gateways {
		if w.view.Gone(l.node) {
			w.loseGateway(l)
		}
	}
	for _, p := range w.peers {
		if w.view.Gone(p.node) {
			w.loseWants(p)
		}
	}
	maps.DeleteFunc(w.links, func(n wire.Node, _ *link) bool { return w.view.Gone(n) })
	maps.DeleteFunc(w.builds.met, func(n wire.Node, _ *otherBuild) bool { return w.view.Gone(n) })
	w.gateways = nil
	w.peers = nil
	for _, l := range w.links {
		l.since = cmp.Or(l.since, w.tick) // it was made before the first tick
	}
	for _, n := range w.view.Gateways {
		w.gateways = append(w.gateways, w.link(n))
	}
	for _, n := range w.view.Workers {
		if n != w.config.ID {
			w.peers = append(w.peers, w.link(n))
		}
	}
}

func (w *Worker) loseGateway(l *link) {
	for _, s := range w.sessions {
		if s.link == l {
			w.orphan(s)
		}
	}
	for id := range w.followers {
		w.follow(l, id, false)
	}
	for _, s := range w.sortedSpaces() {
		for _, c := range append(s.sortedCells(), &s.wide) {
			w.watch(l, stream.Watch{Space: s.Name, Cell: c.at})
		}
		delete(s.onlookers, l)
		s.looked++
	}
}

func (w *Worker) loseWorkers() {
	w.saver.wantWhole = true
	clear(w.finder.searches)
	clear(w.finder.found)
	for id, t := range w.finder.trails {
		if t.until == never && w.view.Gone(t.at) {
			t.until = w.tick + trailTicks
			w.finder.trails[id] = t
		}
	}
	w.loseGhosts()
	w.linking.groups.Lose(w.view.Gone)
}

// sayOpen tells the others once this worker knows the gateways' clients and watches. Until then it would tell
// a gateway to drop each entity that it was handed, even a player's own.
func (w *Worker) sayOpen() {
	w.open = w.open || len(w.peers) > 0 && w.knowsAllClients()
	for _, p := range w.peers {
		if w.open && !p.toldOpen {
			p.toldOpen = true
			p.out = w.begin(p, opOpen)
		}
	}
}

func (w *Worker) knowsAllClients() bool {
	return !slices.ContainsFunc(w.gateways, func(l *link) bool { return !l.introduced })
}

// wantsRecovery reports whether it falls to this worker to ask the store for one now.
func (w *Worker) wantsRecovery() bool {
	if w.recovered >= w.view.Membership || w.view.Workers[0] != w.config.ID || w.tick < w.recoverAt || w.failure != nil || w.upgrading.starting != 0 {
		return false
	}
	// It may have to pass on what only another's build can read.
	return !slices.ContainsFunc(w.peers, func(p *link) bool { return !w.hasMet(p) })
}

func (w *Worker) takeRecovery(members *store.Members, r *store.Recovered) {
	if r == nil {
		w.recoverAt = w.tick + 2
		return
	}
	for _, space := range r.Spaces {
		w.mergeSpace(space, nil)
	}
	for _, row := range r.Damaged {
		_ = w.refuse("damaged log", fmt.Errorf("row %d of the store's log is damaged, and has been kept; its entities are as they were before it", row))
	}
	w.restoreRecords(r.Records)
	if !r.Started && !w.started && !w.start() {
		return
	}
	w.started = true
	// In a running world, a claim on one of the steps may be under way.
	if r.Cold {
		w.upgrading.skip(r.Upgrades)
	}
	if r.Cold && w.hasStartHooks() {
		w.upgrading.starting = members.Membership
		return
	}
	w.announceRecovery(members.Membership)
}

func (w *Worker) announceRecovery(membership uint64) {
	w.recovered = membership
	for _, p := range w.peers {
		for _, s := range w.sortedSpaces() {
			w.announce(p, opSpace, s.Append(nil))
		}
		w.announce(p, opRecovered, wire.AppendUvarints(nil, w.recovered))
	}
}

func (w *Worker) restoreRecords(records []store.Record) {
	var entities, entries []store.Record
	for _, saved := range records {
		if record.IsEntity(saved.ID) {
			entities = append(entities, saved)
		} else {
			entries = append(entries, saved)
		}
	}
	w.restoreAll(entities, source{key: store.AsideKey()})
	w.restoreEntries(entries)
}

// Failure returns why the world cannot start, or nil. The driver should stop.
func (w *Worker) Failure() error { return w.failure }

// followRecovery does what has to wait until all that lost workers had is restored.
func (w *Worker) followRecovery() {
	if w.recovered == 0 || w.recovered != w.view.Membership || w.stopping {
		return
	}
	w.claimUpgrade(w.tick)
	if w.followed != w.recovered && !slices.ContainsFunc(w.peers, func(p *link) bool { return !w.hasMet(p) }) {
		w.followed = w.recovered
		w.retryCarried()
		if !w.retriedAside && w.firstOfItsBuild() {
			w.retriedAside = true
			w.retryAside(w.tick)
		}
	}
	if w.retriedAside && !w.retriedAccounts && w.knowsAllClients() {
		w.retriedAccounts = true
		w.retryAccounts()
	}
}

// Costs returns what each cell has cost since the last call, over which the worker was busy for the given time.
// Runs are counted, and timed only when they take enough of the tick for a clock to be worth trusting.
func (w *Worker) Costs(busy time.Duration) (costs []directory.Cost) {
	const nanosPerRun, runsPerEntity = 500, 0.01
	ticks := max(1, min(w.tick-w.costedAt, wire.Tick(w.settings.TickRate)))
	w.costedAt = w.tick
	var total float64
	for _, s := range w.sortedSpaces() {
		for _, c := range s.sortedCells() {
			entities := c.population()
			now := (float64(c.runs-c.costedRuns)/float64(ticks) + runsPerEntity*float64(entities)) * nanosPerRun
			c.costedRuns = c.runs
			if c.cost == 0 || entities == 0 {
				c.cost = now
			}
			c.cost += (now - c.cost) / 4
			if c.cost > 0 {
				costs = append(costs, directory.Cost{Place: c.place, Nanos: c.cost})
				total = total + c.cost
			}
		}
	}
	if busy > w.settings.Duration(int64(ticks))/10 {
		for i := range costs {
			costs[i].Nanos *= max(1, float64(busy)/float64(ticks)/total)
		}
	}
	return costs
}

// Empty reports whether the worker has no entities, and no calls to see to.
func (w *Worker) Empty() bool { return len(w.entities)+w.jobsRunning == 0 && w.calm() }

// Retire follows the last Step of a worker that is Idle. It tells the others that no call that it has not answered has run.
func (w *Worker) Retire() {
	for _, l := range w.links {
		l.out = l.out[:0]
	}
	for _, p := range w.peers {
		p.out = w.begin(p, opRetired)
	}
}

// Settled returns the latest membership after which the worker knows everything to have been restored.
func (w *Worker) Settled() (membership uint64) { return w.settled }
