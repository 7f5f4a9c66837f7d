package worker

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// maxMakeUp limits the ticks that an entity makes up on arriving. Its next run is told of any more.
const maxMakeUp = 1024

// arrival is a handover that has been read, and then the entity that has come of it.
type arrival struct {
	from   *link
	record []byte
	entity *Entity
	left   wire.Tick
}

// depart sends an entity to another worker, after its causes. From here on the store's record of that is all that this one
// has of it, and is what a recovery finds if it never arrives.
func (w *Worker) depart(e *Entity, to *link) {
	rare := e.more()
	cause := w.linking.groups.Join(e.cause, e.space.cause)
	var calls []*call
	for _, ch := range rare.channels {
		for _, c := range w.take(&ch.queued) {
			cause = w.moveCall(c, to.node, 0, cause)
			calls = append(calls, c)
		}
	}
	w.ship(to, cause)

	sent := store.Record{ID: e.id, Generation: e.generation + 1, Tick: w.tick, Holder: to.node, Writer: w.config.ID, Data: w.appendEntity(nil, e)}
	if w.saves(e) {
		w.logHandover(sent)
	}
	notice := stream.Handed{ID: e.id, To: to.node, Generation: sent.Generation + 1}
	if rare.inputs != nil {
		notice.NextInput = rare.inputs.next
	}
	told := w.audience(e, 0)
	for _, l := range told {
		l.out = notice.Append(l.out)
	}

	b := wire.AppendID(w.record[:0], e.id)
	b = wire.AppendUvarints(b, uint64(notice.Generation))
	b = e.space.Append(b)
	b = wire.AppendBlob(b, sent.Data)
	b = w.appendCalls(b, calls)
	b = appendNodes(b, told)
	b = appendNodes(b, rare.ghostedOn)
	w.record = w.appendUnsaved(b, e)
	to.out = wire.AppendBlob(w.begin(to, opHandover), w.record)

	w.noteSent(to, e.id, notice.Generation)
	w.unghost(e, to.node)
	w.leaveGhost(e, to.node)
	e.life = handed
	w.remove(e)
}

func appendNodes(b []byte, links []*link) []byte {
	b = wire.AppendUvarints(b, uint64(len(links)))
	for _, l := range links {
		b = wire.AppendUvarints(b, uint64(l.node))
	}
	return b
}

func readNodes(r *wire.Reader) (nodes []wire.Node) {
	for range r.Items() {
		nodes = append(nodes, r.Node())
	}
	return nodes
}

// findAll leaves out the nodes that are not among some links.
func findAll(among []*link, nodes []wire.Node) (links []*link) {
	for _, n := range nodes {
		if l := find(among, n); l != nil {
			links = append(links, l)
		}
	}
	return links
}

// appendUnsaved appends what crosses a seam with an entity, and is not in its record.
func (w *Worker) appendUnsaved(b []byte, e *Entity) []byte {
	b = wire.AppendVarints(b, e.lastRun, e.sampledAt, e.update.Tick)
	b = pose.AppendWhole(b, &e.update.Pose)
	for _, flag := range [...]bool{e.moving, e.movedByInput, e.logged || w.saves(e), e.crewed, e.rare.movesForBuild} {
		b = wire.AppendBool(b, flag)
	}
	b = e.rare.inputs.append(b)
	for _, f := range e.rare.feeds {
		b = wire.AppendUvarints(b, f.number)
		b = wire.AppendBool(b, f.lost)
	}
	b = e.appendFaltering(b)
	return e.appendPast(b, w.tick-w.rewindTicks())
}

func (w *Worker) readUnsaved(r *wire.Reader, a *arrival) (crewed bool) {
	e := a.entity
	e.lastRun = r.Tick()
	e.sampledAt = r.Tick()
	e.update = pose.Update{Tick: r.Tick(), Pose: pose.ReadWhole(r)}
	e.moving = r.Bool()
	e.movedByInput = r.Bool()
	e.logged = r.Bool()
	crewed = r.Bool()
	if r.Bool() {
		w.pin(e)
	}
	if q := readInputQueue(r); q != nil {
		q.credit += int(w.tick - a.left - 1)
		if a.from.other != nil {
			q.translate(a.from.other.hears, e.kind.Name)
		}
		w.steer(e, q)
	}
	for range e.kind.streams {
		e.more().feeds = append(e.more().feeds, feed{number: r.Uvarint(), lost: r.Bool(), stale: true})
	}
	w.readFaltering(r, e)
	if e.kind.Shape != nil {
		w.readPast(r, e)
	}
	return crewed
}

func (w *Worker) readHandover(l *link, r *wire.Reader) {
	w.arrivals = append(w.arrivals, arrival{from: l, record: bytes.Clone(r.Blob())})
}

// installArrivals makes this tick's arrivals part of the world, before any of their hooks runs.
func (w *Worker) installArrivals() (installed []arrival, err error) {
	for _, a := range w.arrivals {
		r := wire.NewReader(a.record)
		w.arrive(&a, &r)
		if r.Err() != nil {
			err = errors.Join(err, fmt.Errorf("the stream from node %d: %w", a.from.node, r.Err()))
		} else if a.entity != nil {
			installed = append(installed, a)
		}
	}
	w.arrivals = emptied(w.arrivals)
	return installed, err
}

// arrive takes an entity from another worker.
func (w *Worker) arrive(a *arrival, r *wire.Reader) {
	id := r.EntityID()
	generation := r.Generation()
	if w.Find(id) != nil {
		r.Fail(fmt.Errorf("entity %d has been handed to a worker that has it already", id))
		return
	}
	w.mergeSpace(store.ReadSpace(r), w.linking.groups.Sealed())
	saved := store.Record{ID: id, Generation: generation, Data: r.Blob()}
	parsed, err := record.ParseEntity(saved.Data)
	if err != nil {
		r.Fail(fmt.Errorf("entity %d: %w", id, err))
		return
	}
	calls := w.withoutDropped(w.readCalls(r))
	told := findAll(w.gateways, readNodes(r))
	ghostedOn := append(readNodes(r), a.from.node)
	w.accepted(a.from, id, generation)

	e, err := w.readHanded(id, &parsed)
	if err != nil {
		w.turnAway(saved, &parsed, ghostedOn, err)
		for _, c := range calls {
			w.takeOver(c)
		}
		return
	}
	a.entity = e
	a.left = parsed.Tick
	e.generation = generation
	e.cause = w.linking.groups.Sealed()
	crewed := w.readUnsaved(r, a)

	w.install(e)
	w.takeOverGhosts(e, ghostedOn)
	w.runStreamsOf(e)
	w.enterCell(e)
	if crewed {
		w.markCrewed(e, told)
	}
	w.introduceArrival(e, a.from.node, told)
	for _, c := range calls {
		w.takeOver(c)
		w.channelFor(c).missed = true // or one that keeps changing workers would carry it for ever
	}
}

// turnAway puts an arrival in the store, if it cannot be read though its last worker thought so. That takes a migration that panics.
func (w *Worker) turnAway(saved store.Record, parsed *record.Entity, ghostedOn []wire.Node, cause error) {
	if g := w.ghosts[saved.ID]; g != nil {
		w.removeGhost(g)
	}
	for _, n := range ghostedOn {
		if n != w.config.ID {
			w.strays = append(w.strays, strayGhost{saved.ID, saved.Generation, n})
		}
	}
	name := w.builds.catalog.Name(parsed.Fields.Layout)
	if k := w.game.kindNamed(name); k != nil && k.Transient {
		_ = w.refuse("unreadable record", fmt.Errorf("the transient entity %d cannot be read, and is lost: %w", saved.ID, evolve.ProblemOf(name, cause)))
		w.endTrail(saved.ID, saved.Generation)
		return
	}
	w.linkToWorld(w.linking.groups.Sealed())
	w.putBack(saved, parsed, store.AsideKey(), cause)
	if s := w.sessions[parsed.Owner]; s != nil {
		w.kick(s, unreadableReason)
	}
}

// introduceArrival tells the gateways of an entity that has come, given those that its last worker had told of it.
func (w *Worker) introduceArrival(e *Entity, from wire.Node, told []*link) {
	audience := w.audience(e, 0)
	for _, gateway := range w.gateways {
		switch was, is := slices.Contains(told, gateway), slices.Contains(audience, gateway); {
		case was && is:
			gateway.out = w.appendSnapshot(gateway.out, e, false, from)
		case was:
			gateway.out = stream.AppendDrop(w.appendSnapshot(gateway.out, e, false, from), e.id)
		case is:
			gateway.out = w.appendSnapshot(gateway.out, e, false, 0)
		}
	}
}

// install adds an entity that has come from a worker or from the store.
func (w *Worker) install(e *Entity) {
	if g := w.ghosts[e.id]; g != nil {
		w.removeGhost(g)
	}
	delete(w.finder.trails, e.id)
	if w.finder.searches[e.id] != nil {
		delete(w.finder.searches, e.id)
		e.more().stayUntil = w.tick + stayTicks
	}
	w.adopt(e)
	w.add(e)
	if e.settledSleep != awake {
		w.stats.Asleep++
	}
	if e.kind.Gained != nil {
		e.dueHooks |= gainedDue
	}
	w.resumeTimers(e)
	if e.riding() || e.rare != nil && e.rare.naming.then != nil {
		w.pendingEffects = append(w.pendingEffects, e)
	}
	w.publishFields(e, nil)
}

// makeUp runs the hook of an entity that has come, and then all that fell due after the tick on which it left.
func (w *Worker) makeUp(e *Entity, left wire.Tick) {
	w.runHooks(e, 0)
	for behind := min(w.tick-left-1, maxMakeUp); behind > 0 && e.life == alive && !e.waiting && !w.stopping; behind-- {
		notices := len(w.notices)
		w.fireUntil(e, behind, behind)
		if e.dueOn(w.tick - behind) {
			w.runTick(e, behind)
		}
		e.stampNotices(w.notices[notices:])
	}
	w.catchUp(e)
	w.schedule(e)
}
