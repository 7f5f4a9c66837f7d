package worker

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/search"
)

var errNoSuchKind = errors.New("a ghost is of no kind that its worker has")

// ghosts keeps read-only copies of entities across seams, in both directions. This file has the ghosts of other workers'
// entities that are here, and ghosting.go has the other direction. The part runs no game code, and hands no entity over.
type ghosts struct {
	builds     *builds.Builds
	clock      *clock.Clock
	config     *Config
	game       *Definition
	grid       *grid
	leavers    *leavers
	mesh       *mesh.Mesh
	past       *past
	population *population
	sight      *sight

	// moves are the records that have been read in this tick and have yet to be applied. Most records say no more than these do.
	moves   []ghostMove
	dropped map[wire.EntityID]droppedGhost
	strays  []strayGhost
	// stale says that the seams have moved since every entity was last looked at.
	stale bool
	// These buffers save the steady tick from allocating.
	record  peer.Ghost
	workers []*mesh.Link
	whole   []byte
}

// ghostMove is what every record of a ghost has.
type ghostMove struct {
	id       wire.EntityID
	from     wire.Node
	asleep   bool
	position geom.Vec3
	yaw      float64
	velocity [3]int32
	ghost    *Entity
}

// ghostState is what only a ghost has.
type ghostState struct {
	// If the ghost's entity has changed workers, leftFrom is the worker that had it, and leftAt is when this worker heard so.
	leftFrom wire.Node
	leftAt   wire.Tick
	// misread says that the ghost has fields that this build cannot read.
	misread bool
	// fields is a struct of the ghost's kind, or nil if none has been needed yet. decoded says that it is up to date.
	fields  unsafe.Pointer
	decoded bool
}

// droppedGhost is the memory that a ghost was taken away, which keeps a late record from an earlier worker from bringing it back.
type droppedGhost struct {
	generation wire.Generation
	despawned  bool
	until      wire.Tick
}

func (gs *ghosts) setUp() { gs.dropped = map[wire.EntityID]droppedGhost{} }

// isInTransit reports whether a ghost's entity is between two workers.
func (e *Entity) isInTransit() bool { return e.rare != nil && e.rare.ghost.leftFrom != 0 }

// JustLeft reports whether this is the ghost of an entity that its worker handed over in its last tick.
func (e *Entity) JustLeft() bool {
	return e.isInTransit() && e.rare.ghost.leftFrom == e.worker.ID() && e.rare.ghost.leftAt == e.worker.clock.Tick
}

// takeGhost keeps to the newest generation, since the old worker's records and the new worker's come in either order.
func (gs *ghosts) takeGhost(from *mesh.Link, m *peer.Ghost) (err error) {
	move := ghostMove{id: m.ID, from: from.Node, asleep: m.Has&peer.GhostAsleep != 0, position: m.Position, yaw: m.Yaw, velocity: m.Velocity}
	if m.Has&^peer.GhostAsleep == 0 {
		gs.moves = append(gs.moves, move)
		return nil
	}
	gs.applyMoves()
	g := gs.population.ghost(m.ID)
	if m.Has&peer.GhostWhole != 0 {
		g, err = gs.replace(from, m)
	}
	if !g.listensTo(from.Node) {
		return err
	}
	if m.Has&peer.GhostPast != 0 {
		gs.past.recordAll(g, m.Past)
	}
	gs.move(g, &move)
	if m.Has&peer.GhostRotation != 0 {
		g.more().seenRotation = m.Rotation
		g.tilts = true
	}
	if m.Has&peer.GhostFields == 0 {
		return nil
	}
	return gs.takeFields(g, from, m)
}

// listensTo reports whether a ghost, which may be nil, takes a worker's word on its entity.
func (e *Entity) listensTo(worker wire.Node) bool {
	return e != nil && e.holder == worker && !e.isInTransit()
}

// applyMoves must come before anything else is done to any ghost. It finds all the ghosts before it touches any,
// so that the processor waits for their memory at the same time.
func (gs *ghosts) applyMoves() {
	for i := range gs.moves {
		gs.moves[i].ghost = gs.population.ghost(gs.moves[i].id)
		prefetch.Block(unsafe.Pointer(gs.moves[i].ghost))
	}
	for i := range gs.moves {
		if m := &gs.moves[i]; m.ghost.listensTo(m.from) {
			gs.move(m.ghost, m)
		}
	}
	gs.moves = emptied(gs.moves)
}

func (gs *ghosts) move(g *Entity, m *ghostMove) {
	if g.tilts {
		g.rare.seenRotation = geom.Quat{}
	}
	g.seenYaw = m.yaw
	g.seenAsleep = m.asleep
	g.update.Velocity = m.velocity
	gs.place(g, m.position)
}

// takeFields leaves whole fields as bytes, since most ghosts are never viewed.
func (gs *ghosts) takeFields(g *Entity, from *mesh.Link, m *peer.Ghost) error {
	if m.Has&peer.GhostDelta != 0 {
		r := wire.NewReader(m.Fields)
		delta.Apply(g.kind.Codec, reflect.NewAt(g.kind.Type, g.ghostFields()).Elem(), delta.Partial, &r)
		return r.End()
	}
	fields := m.Fields
	if from.Other != nil {
		fields = gs.translate(g, from.Other, m)
	}
	g.published = append(g.published[:0], fields...)
	if g.rare != nil {
		g.rare.ghost.decoded = false
	}
	return nil
}

// ghostFields returns a ghost's struct.
func (e *Entity) ghostFields() unsafe.Pointer {
	state := &e.more().ghost
	if state.decoded {
		return state.fields
	}
	if state.fields == nil {
		state.fields = e.kind.plan.New()
	}
	_ = e.kind.ReadCarried(e.published, reflect.NewAt(e.kind.Type, state.fields).Elem()) // another worker of this game encoded the fields
	state.decoded = true
	if len(e.published) >= largeBytes {
		e.published = nil // deltas follow
	}
	return state.fields
}

// replace makes a new ghost from a whole record. It returns nil if this worker knows better, or lacks the ghost's kind.
func (gs *ghosts) replace(from *mesh.Link, m *peer.Ghost) (*Entity, error) {
	origin := &m.Origin
	kind, err := gs.kindOf(from, origin.Kind)
	if kind == nil || gs.population.Has(m.ID) || gs.knowsNewer(m.ID, origin.Generation) {
		return nil, err
	}
	g := gs.add(m.ID, kind, origin.Generation, from.Node)
	g.owner = origin.Owner
	g.space = gs.grid.space(origin.Space)
	if origin.Mount != 0 {
		g.more().seat.seenMount = origin.Mount
	}
	return g, nil
}

// knowsNewer reports whether this worker has, or has dropped, a ghost of a later generation.
func (gs *ghosts) knowsNewer(id wire.EntityID, generation wire.Generation) bool {
	g := gs.population.ghost(id)
	return g != nil && g.generation > generation || gs.dropped[id].generation > generation
}

// kindOf returns the kind with a number in another worker's build, or nil if this build lacks the kind.
func (gs *ghosts) kindOf(from *mesh.Link, number uint64) (*Kind, error) {
	if from.Other == nil {
		if number >= uint64(len(gs.game.kinds)) {
			return nil, errNoSuchKind
		}
		return gs.game.kinds[number], nil
	}
	theirs := from.Other.Hears.Kinds
	if number >= uint64(len(theirs)) {
		return nil, errNoSuchKind
	}
	if own := theirs[number].Number; own >= 0 {
		return gs.game.kinds[own], nil
	}
	return nil, nil
}

// translate returns a ghost's fields as they would be if its entity came here.
// If they cannot be read so, it marks the ghost, and returns the fields that the two builds share.
func (gs *ghosts) translate(g *Entity, from *builds.Other, m *peer.Ghost) []byte {
	number := from.Speaks.Kinds[g.kind.Index].Number
	if number < 0 {
		return g.published // a worker has ghosts only of the kinds that it has
	}
	var carried record.Carried
	if m.Has&peer.GhostCarried != 0 {
		carried = m.Carried
	}
	layout := from.Forms.Kinds[g.kind.Name].Hash()
	reading, err := gs.builds.Reader().Fields(record.Value{Layout: layout, Data: m.Fields}, carried)
	var own []byte
	if err == nil {
		own, err = reading.Finish()
	}
	g.more().ghost.misread = err != nil
	if err == nil {
		return own
	}
	r := wire.NewReader(m.Fields)
	shared := from.Hears.Kinds[number].Carried.Values(func(t *schema.Type) []byte { return t.Take(&r) })
	return slices.Concat(shared...)
}

func (gs *ghosts) add(id wire.EntityID, k *Kind, generation wire.Generation, holder wire.Node) *Entity {
	gs.removeGhostOf(id)
	g := &Entity{kind: k, id: id, own: own{life: ghost}, generation: generation, holder: holder}
	gs.population.bind(g)
	gs.population.addGhost(g)
	return g
}

func (gs *ghosts) place(g *Entity, at geom.Vec3) {
	g.position = at
	g.sampled = at
	if g.cell == nil || !g.cell.holds(&at) {
		gs.grid.file(g)
	} else {
		g.noteSampled()
	}
}

// removeGhostOf removes the ghost of an entity, if there is one.
func (gs *ghosts) removeGhostOf(id wire.EntityID) {
	if g := gs.population.ghost(id); g != nil {
		gs.grid.unfile(g)
		gs.population.removeGhost(g)
	}
}

// leaveBehind follows a handover. It tells the workers with a ghost of the entity where it has gone, and puts a ghost in its place here.
func (gs *ghosts) leaveBehind(e *Entity, to wire.Node) {
	gs.tellHolders(e, to)
	g := gs.add(e.id, e.kind, e.generation, gs.mesh.Self)
	g.owner = e.owner
	g.space = e.space
	g.seenYaw = e.seenYaw
	g.seenAsleep = e.seenAsleep
	g.tilts = e.tilts
	g.update = e.update
	g.published = e.appendCarried(nil)
	g.rare = &rare{
		history:      e.rare.history,
		teleportedAt: e.rare.teleportedAt,
		seenRotation: e.rare.seenRotation,
		seat:         seat{seenMount: e.rare.seat.seenMount},
	}
	gs.place(g, e.sampled)
	gs.passOn(g, to)
}

func (gs *ghosts) takeUnghost(m peer.Unghost) {
	gs.applyMoves()
	if gs.knowsNewer(m.ID, m.Generation) {
		return
	}
	if m.To == 0 || gs.mesh.View.Gone(m.To) {
		gs.noteDropped(m.ID, m.Generation, m.Despawned)
		gs.removeGhostOf(m.ID)
		return
	}
	if g := gs.population.ghost(m.ID); g != nil {
		gs.passOn(g, m.To)
	}
}

// passOn leaves a ghost as it is until its entity's new worker replaces it or takes it away.
func (gs *ghosts) passOn(g *Entity, to wire.Node) {
	state := &g.more().ghost
	state.leftAt = gs.clock.Tick
	state.leftFrom = g.holder
	g.holder = to
}

// noteDropped has the records of an entity's earlier generations ignored for a while.
func (gs *ghosts) noteDropped(id wire.EntityID, generation wire.Generation, despawned bool) {
	gs.dropped[id] = droppedGhost{generation: generation, despawned: despawned, until: gs.clock.Tick + search.TrailTicks}
}

// hasDespawned reports whether this worker has lately heard of an entity's despawning.
func (gs *ghosts) hasDespawned(id wire.EntityID) bool { return gs.dropped[id].despawned }

func (gs *ghosts) forgetDropped() {
	maps.DeleteFunc(gs.dropped, func(_ wire.EntityID, d droppedGhost) bool { return d.until < gs.clock.Tick })
}

// loseWorkers drops the ghosts of the workers that are gone.
func (gs *ghosts) loseWorkers() {
	// A recovery may bring back an entity that had despawned.
	for id, d := range gs.dropped {
		d.despawned = false
		gs.dropped[id] = d
	}
	view := gs.mesh.View
	for _, g := range gs.population.sortedGhosts() {
		if view.Gone(g.holder) || g.isInTransit() && view.Gone(g.rare.ghost.leftFrom) {
			gs.noteDropped(g.id, g.generation, false)
			gs.removeGhostOf(g.id)
		}
	}
}

// check requires that each ghost is in a cell, and has a live worker to take it away.
func (gs *ghosts) check() error {
	if len(gs.moves) > 0 {
		return errors.New("a ghost's move has been left unapplied")
	}
	for g := range gs.population.allGhosts() {
		if g.life != ghost || g.cell == nil || gs.mesh.View.Gone(g.holder) {
			return g.blame(errors.New("its ghost is in no cell, or belongs to a worker that is gone"))
		}
	}
	return nil
}
