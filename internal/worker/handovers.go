package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// maxMakeUp limits the ticks that an entity makes up on arriving. Its next run is told of any more.
const maxMakeUp = 1024

// handovers sends an entity to another worker with all that belongs to it, and takes in the entities that other workers send.
// It does not decide which entities go; leavers does.
type handovers struct {
	archive    *archive
	audiences  *audiences
	builds     *builds.Builds
	clock      *clock.Clock
	crews      *crews
	events     *events
	faults     *faults.Log
	finder     *search.Finder
	game       *Definition
	ghosts     *ghosts
	grid       *grid
	groups     *saving.Groups
	inputs     *inputs
	leavers    *leavers
	lifecycle  *lifecycle
	mesh       *mesh.Mesh
	panics     *panics
	past       *past
	population *population
	recorder   *recorder
	restorer   *restorer
	roster     *roster.Roster
	router     *calls.Router
	saver      *saving.Saver
	scheduler  *scheduler
	spaces     *spaces
	streams    *streams
	timers     *timers

	// incoming are the handovers that have been read in this tick.
	incoming []incoming
	unsaved  []byte
}

type incoming struct {
	from *mesh.Link
	peer.Handover
}

// arrival is an entity that has just come, with the tick on which it left its last worker.
type arrival struct {
	entity *Entity
	leftAt wire.Tick
}

// depart sends an entity to another worker, after its causes. From here on, the store's record of the handover is all
// that this worker has of the entity, and is what a recovery finds if the entity never arrives.
func (h *handovers) depart(e *Entity, to *mesh.Link) {
	rare := e.more()
	ownCalls, cause := h.router.Depart(&rare.sender, to, h.groups.Join(e.cause, e.space.cause))
	h.groups.Ship(to, cause)

	// The generation rises once for the sending, and once more for the accepting.
	saved := h.recorder.appendEntity(nil, e)
	if h.archive.saves(e) {
		h.saver.LogHandover(store.Record{ID: e.id, Generation: e.generation + 1, Tick: h.clock.Tick, Holder: to.Node, Writer: h.mesh.Self, Data: saved})
	}
	generation := e.generation + 2

	handed := stream.Handed{ID: e.id, To: to.Node, Generation: generation}
	if rare.inputs != nil {
		handed.NextInput = rare.inputs.next
	}
	told := h.audiences.of(e)
	for _, gateway := range told {
		gateway.Out = handed.Append(gateway.Out)
	}

	unsaved := h.packUnsaved(e)
	h.unsaved = unsaved.Append(h.unsaved[:0])
	m := peer.Handover{
		ID:         e.id,
		Generation: generation,
		Space:      e.space.Space,
		Saved:      saved,
		Calls:      calls.Pack(ownCalls),
		Told:       mesh.Nodes(told),
		GhostedOn:  mesh.Nodes(rare.ghosting.on),
		Unsaved:    h.unsaved,
	}
	to.Out = m.Append(to.Begin())

	h.finder.NoteSent(to, e.id, generation)
	h.ghosts.leaveBehind(e, to.Node)
	e.life = e.life.after(sentAway)
	h.lifecycle.remove(e)
}

// packUnsaved returns the fields of an entity's that are tagged as handed.
func (h *handovers) packUnsaved(e *Entity) peer.Unsaved {
	rare := e.more()
	m := peer.Unsaved{
		LastRun:      e.lastRun,
		SampledAt:    e.sampledAt,
		Update:       e.update,
		Moving:       e.moving,
		MovedByInput: e.movedByInput,
		Logged:       e.logged || h.archive.saves(e),
		Crewed:       e.crewed,
		ForBuild:     e.movesForBuild(),
		Use:          rare.use,
	}
	if rare.inputs != nil {
		m.Inputs = rare.inputs.pack()
	}
	for _, s := range rare.streams {
		m.Streams = append(m.Streams, peer.Stream{Number: s.number, Lost: s.lost})
	}
	if e.faltered {
		m.Panics = &rare.faltering
	}
	if e.kind.Shape != nil {
		m.HasPast = true
		m.Past = h.past.whole(e)
	}
	return m
}

// unpackUnsaved undoes packUnsaved, but for Crewed, which has to wait until the entity is in a cell.
func (h *handovers) unpackUnsaved(a arrival, m *peer.Unsaved, from *mesh.Link) {
	e := a.entity
	e.lastRun = m.LastRun
	e.sampledAt = m.SampledAt
	e.update = m.Update
	e.moving = m.Moving
	e.movedByInput = m.MovedByInput
	e.logged = m.Logged
	e.more().use = m.Use
	if m.ForBuild {
		h.leavers.pin(e)
	}
	if m.Inputs != nil {
		h.inputs.takeOver(e, m.Inputs, from, int(h.clock.Tick-a.leftAt-1))
	}
	for _, s := range m.Streams {
		rare := e.more()
		rare.streams = append(rare.streams, streamState{number: s.Number, lost: s.Lost, stale: true})
	}
	if m.Panics != nil {
		h.panics.takeOver(e, *m.Panics)
	}
	h.past.recordAll(e, m.Past)
}

func (h *handovers) takeHandover(from *mesh.Link, m peer.Handover) {
	h.incoming = append(h.incoming, incoming{from: from, Handover: m})
}

// installArrivals makes this tick's arrivals part of the world, before any of their hooks runs. makeUpAll must follow.
func (h *handovers) installArrivals() (arrivals []arrival, _ error) {
	var errs []error
	for i := range h.incoming {
		in := &h.incoming[i]
		a, err := h.arrive(in.from, &in.Handover)
		switch {
		case err != nil:
			errs = append(errs, in.from.Corrupt(fmt.Errorf("entity %d: %w", in.ID, err)))
		case a.entity != nil:
			arrivals = append(arrivals, a)
		}
	}
	h.incoming = emptied(h.incoming)
	return arrivals, errors.Join(errs...)
}

// arrive takes an entity from another worker. The arrival has no entity if this build cannot read it.
func (h *handovers) arrive(from *mesh.Link, m *peer.Handover) (arrival, error) {
	if h.population.live(m.ID) != nil {
		return arrival{}, errors.New("it has been handed to a worker that has it already")
	}
	h.spaces.merge(m.Space, h.groups.Received())
	parsed, err := record.ParseEntity(m.Saved)
	if err != nil {
		return arrival{}, err
	}
	ownCalls, err := h.router.Unpack(m.Calls)
	if err != nil {
		return arrival{}, err
	}
	ghostedOn := append(m.GhostedOn, from.Node)
	h.finder.Accept(from, m.ID, m.Generation)

	e, err := h.recorder.readHanded(m.ID, &parsed)
	if err != nil {
		h.turnAway(m, &parsed, ghostedOn, err)
		h.router.TakeOver(ownCalls...)
		return arrival{}, nil
	}
	unsaved, err := peer.ParseUnsaved(m.Unsaved, len(e.kind.Streams), e.kind.Shape != nil)
	if err != nil {
		return arrival{}, err
	}
	a := arrival{entity: e, leftAt: parsed.Tick}
	e.generation = m.Generation
	e.cause = h.groups.Received()
	h.unpackUnsaved(a, &unsaved, from)

	h.lifecycle.install(e)
	h.ghosts.takeOver(e, ghostedOn)
	h.streams.runFor(e)
	h.grid.file(e)
	told := h.liveGateways(m.Told)
	if unsaved.Crewed {
		h.crews.markCrewed(e, told)
	}
	h.tellGateways(e, from.Node, told)
	h.router.Arrive(ownCalls)
	return a, nil
}

func (h *handovers) liveGateways(nodes []wire.Node) (gateways []*mesh.Link) {
	for _, n := range nodes {
		if gateway := h.mesh.Gateway(n); gateway != nil {
			gateways = append(gateways, gateway)
		}
	}
	return gateways
}

// tellGateways tells of an entity that has come, given the gateways that its last worker had told of it.
func (h *handovers) tellGateways(e *Entity, from wire.Node, told []*mesh.Link) {
	audience := h.audiences.of(e)
	for _, gateway := range h.mesh.Gateways {
		knew := slices.Contains(told, gateway)
		knows := slices.Contains(audience, gateway)
		switch {
		case knew && knows:
			gateway.Out = e.appendSnapshot(gateway.Out, false, from)
		case knew:
			// The gateway is waiting for this worker's word, so it gets a snapshot before the drop.
			gateway.Out = e.appendSnapshot(gateway.Out, false, from)
			gateway.Out = stream.AppendDrop(gateway.Out, e.id)
		case knows:
			gateway.Out = e.appendSnapshot(gateway.Out, false, 0)
		}
	}
}

// turnAway puts an arrival in the store, if it cannot be read though its last worker thought so. That takes a migration that panics.
func (h *handovers) turnAway(m *peer.Handover, parsed *record.Entity, ghostedOn []wire.Node, cause error) {
	h.ghosts.removeGhostOf(m.ID)
	for _, n := range ghostedOn {
		h.ghosts.addStray(m.ID, m.Generation, n)
	}
	name := h.builds.Name(parsed.Fields.Layout)
	if k := h.game.KindNamed(name); k != nil && k.Transient {
		err := fmt.Errorf("the transient entity %d cannot be read, and is lost: %w", m.ID, evolve.ProblemOf(name, cause))
		_ = h.faults.Refuse("unreadable record", err)
		h.finder.NoteEnded(m.ID, m.Generation)
		return
	}
	h.groups.LinkToWorld(h.groups.Received())
	h.restorer.putBack(store.Record{ID: m.ID, Generation: m.Generation, Data: m.Saved}, parsed, store.AsideKey(), cause)
	if s := h.roster.Session(parsed.Owner); s != nil {
		h.roster.Kick(s, roster.UnreadableReason)
	}
}

// makeUpAll runs the hook of each entity that has come, and then all that fell due after the tick on which the entity left.
func (h *handovers) makeUpAll(arrivals []arrival) {
	for _, a := range arrivals {
		e := a.entity
		h.lifecycle.runHooks(e, 0)
		for behind := min(h.clock.Tick-a.leftAt-1, maxMakeUp); behind > 0; behind-- {
			if e.life != alive || e.waiting || h.clock.Stopping() {
				break
			}
			h.makeUpTick(e, behind)
		}
		h.lifecycle.catchUp(e)
		h.scheduler.schedule(e)
	}
}

func (h *handovers) makeUpTick(e *Entity, behind wire.Tick) {
	tick := h.clock.Tick - behind
	notices := h.events.noticeCount()
	h.timers.fireUpTo(e, tick, behind)
	if e.isDueOn(tick) {
		h.scheduler.runTick(e, behind)
	}
	h.events.stampTraits(e, notices)
}

func (h *handovers) check() error {
	if len(h.incoming) > 0 {
		return errors.New("an entity has been handed here, and has not been taken in")
	}
	return nil
}
