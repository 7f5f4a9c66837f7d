package worker

import (
	"fmt"
	"slices"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxHandovers limits one tick's, so that moving a crowded cell is spread over several.
	maxHandovers = 2048
	// maxMakeUp limits the ticks that an entity makes up on arriving. Its next run is told of any more.
	maxMakeUp = 1024
)

// handOver ends a tick by sending away the entities that belong elsewhere and are free to go.
func (w *Worker) handOver() {
	if w.stale {
		w.mindAllSeams()
	}
	var leaving []*Entity
	var destinations []*link
	hooked := false
	w.steerCrews()
	for _, c := range w.crews.crews {
		if c.ready = c.ready && c.to != nil && len(leaving) < maxHandovers; c.ready {
			leaving, destinations = append(leaving, c.members...), append(destinations, slices.Repeat([]*link{c.to}, len(c.members))...)
		}
	}
	w.restless = slices.DeleteFunc(w.restless, func(e *Entity) bool {
		if e.life != alive {
			return true
		}
		if e.crewed {
			e.restless = e.rare.crew.to != nil
			return !e.restless || e.rare.crew.ready
		}
		if w.stopping || len(leaving) >= maxHandovers || w.heldBack(e) || e.awaitsAnswer() {
			return false
		}
		to := w.destination(e)
		if e.restless = to != nil; to != nil {
			leaving, destinations = append(leaving, e), append(destinations, to)
		}
		return true
	})
	for _, e := range leaving {
		if e.kind.Lost != nil {
			w.Run(e, func() { e.kind.Lost(e) })
			hooked = true
		}
	}
	if hooked {
		w.publishAll()
	}
	if len(w.peers) > 0 || !w.isSettled() || len(w.calls.channels) > 0 {
		w.routeCalls()
	}
	for i, e := range leaving {
		if e.life == alive {
			w.depart(e, destinations[i])
		}
	}
}

// depart sends an entity to another worker. From here on the store's record of that is all that this one
// has of it, and is what a recovery finds if it never arrives.
func (w *Worker) depart(e *Entity, to *link) {
	w.unhaunt(e, to.node)
	data := w.appendEntity(nil, e, true)
	sent := store.Record{ID: e.id, Generation: e.generation + 1, Tick: w.tick, Holder: to.node, Writer: w.config.ID, Data: data}
	if w.saves(e) {
		w.logFinal(sent)
	}
	q, told := e.more().inputs, w.audience(e, 0)
	notice := stream.Handed{ID: e.id, To: to.node, Generation: sent.Generation + 1}
	b := wire.AppendBlob(wire.AppendUvarints(wire.AppendID(w.begin(to, opHandover), e.id), uint64(notice.Generation)), data)
	b = pose.AppendWhole(wire.AppendVarints(appendSpace(b, &e.space.Space), e.lastRun, e.sampledAt, e.update.Tick), &e.update.Pose)
	b = wire.AppendBool(wire.AppendBool(wire.AppendBool(b, e.moving), e.movedByInput), e.logged || w.saves(e))
	b = wire.AppendVarints(wire.AppendBool(b, e.crewed), e.rare.leavesAt)
	if b = wire.AppendBool(b, q != nil); q != nil {
		notice.NextInput = q.next
		b = wire.AppendUvarints(wire.AppendVarints(b, q.last), q.next, uint64(q.credit), uint64(q.shortest), uint64(len(q.waiting)))
		for _, input := range q.waiting {
			b = wire.AppendBlob(b, input)
		}
	}
	for _, f := range e.rare.feeds {
		b = wire.AppendBool(wire.AppendUvarints(b, f.number), f.lost)
	}
	b = wire.AppendUvarints(e.appendPast(b, w.tick-w.rewindTicks()), uint64(len(told)))
	for _, l := range told {
		b, l.out = wire.AppendUvarints(b, uint64(l.node)), notice.Append(l.out)
	}
	to.out = b

	for _, ch := range e.rare.channels {
		w.take(&ch.queued)
	}
	w.finder.trails[e.id] = trail{to.node, notice.Generation, never}
	delete(w.finder.found, e.id)
	w.stats.Sent[to.node]++
	w.leaveGhost(e, to.node)
	e.life = handed
	w.remove(e)
}

// arrive takes an entity from another worker.
func (w *Worker) arrive(l *link, r *wire.Reader) {
	id, generation, data := r.EntityID(), r.Generation(), r.Blob()
	w.mergeSpace(readSpace(r))
	s, err := w.readEntity(id, data, false)
	if err != nil {
		r.Fail(fmt.Errorf("entity %d: %w", id, err))
		return
	}
	e := s.entity
	e.generation, e.lastRun, e.sampledAt, e.update = generation, r.Tick(), r.Tick(), pose.Update{Tick: r.Tick(), Pose: pose.ReadWhole(r)}
	e.moving, e.movedByInput, e.logged = r.Bool(), r.Bool(), r.Bool()
	crewed := r.Bool()
	if leavesAt := r.Tick(); leavesAt != 0 {
		e.more().leavesAt = leavesAt
	}
	if r.Bool() {
		q := &inputQueue{last: r.Tick(), next: r.Uvarint(), credit: int(r.Uvarint()) + int(w.tick-s.tick-1), shortest: int(r.Uvarint())}
		for range r.Items() {
			q.push(r.Blob())
		}
		w.steer(e, q)
	}
	for range e.kind.streams {
		e.more().feeds = append(e.more().feeds, feed{number: r.Uvarint(), lost: r.Bool(), stale: true})
	}
	if e.kind.Shape != nil {
		w.readPast(r, e)
	}
	var told []*link
	for range r.Items() {
		if gateway := find(w.gateways, r.Node()); gateway != nil {
			told = append(told, gateway)
		}
	}
	l.out = wire.AppendVarints(wire.AppendUvarints(wire.AppendID(w.begin(l, opAccepted), id), uint64(generation)), w.tick)

	w.stats.Accepted[l.node]++
	if w.install(e); len(e.kind.streams) > 0 {
		w.publishStreams(e)
	}
	if w.enterCell(e); crewed {
		w.markCrewed(e, told)
	}
	audience := w.audience(e, 0)
	for _, gateway := range w.gateways {
		switch was, is := slices.Contains(told, gateway), slices.Contains(audience, gateway); {
		case was && is:
			gateway.out = w.appendSnapshot(gateway.out, e, false, l.node)
		case was:
			gateway.out = stream.AppendDrop(w.appendSnapshot(gateway.out, e, false, l.node), id)
		case is:
			gateway.out = w.appendSnapshot(gateway.out, e, false, 0)
		}
	}
	for _, c := range s.calls {
		w.enqueue(c)
	}
	w.gain(e, s.tick)
	w.schedule(e)
}

// install adds an entity that has come from a worker or from the store.
func (w *Worker) install(e *Entity) {
	if g := w.ghosts[e.id]; g != nil {
		w.removeGhost(g)
	}
	if delete(w.finder.trails, e.id); w.finder.searches[e.id] != nil {
		delete(w.finder.searches, e.id)
		e.more().stayUntil = w.tick + stayTicks
	}
	if w.add(e); e.settledSleep != awake {
		w.stats.Asleep++
	}
	if w.resumeTimers(e); e.riding() || e.rare != nil && e.rare.naming.then != nil {
		w.errands = append(w.errands, e)
	}
	_ = w.encodeFields(e) // it is reported
}

// gain runs the hook of an entity that has come, and then all that fell due after the tick on which it left.
func (w *Worker) gain(e *Entity, left wire.Tick) {
	if e.kind.Gained != nil {
		w.Run(e, func() { e.kind.Gained(e) })
	}
	now, utc := w.tick, w.utc
	for w.tick = max(left+1, now-maxMakeUp); w.tick < now && e.life == alive && !w.stopping; w.tick++ {
		w.utc = utc.Add(-w.settings.Duration(int64(now - w.tick)))
		notices := len(w.notices)
		for t := e.nextTimer(); t != nil && t.due <= w.tick && e.life == alive; t = e.nextTimer() {
			w.fire(t)
		}
		if e.dueOn(w.tick) {
			w.runEach([]*Entity{e})
		}
		e.stampNotices(w.notices[notices:])
	}
	if w.tick, w.utc = now, utc; !e.space.Open {
		w.evict(e)
	}
	if e.owner != 0 && !e.visiting && w.hasLeft(e.owner) {
		w.dismiss(e.owner)
	}
}
