package worker

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// The flags of a ghost's record.
const (
	ghostAsleep = 1 << iota
	ghostFields
	ghostWhole
	ghostPast
	ghostTilted
	ghostCarries
)

// droppedGhost is the memory that a ghost was taken away, which keeps a late record of an earlier worker's from bringing it back.
type droppedGhost struct {
	generation wire.Generation
	despawned  bool
	until      wire.Tick
}

// noteSeen keeps what views show of an entity, besides its position and its fields.
func (e *Entity) noteSeen() {
	e.seenYaw = e.yaw
	e.seenAsleep = e.sleep != awake
	if e.tilts {
		e.rare.seenRotation = e.rare.rotation
	}
}

// updateGhosts brings an entity's ghosts on some workers up to date, and takes away any others.
func (w *Worker) updateGhosts(e *Entity, to []*link, changed bool) {
	rare := e.more()
	for _, p := range rare.ghostedOn {
		if !slices.Contains(to, p) {
			w.sendUnghost(p, e, 0)
		}
	}
	var fields []byte
	encoded := false
	for _, p := range to {
		var flags byte
		if !slices.Contains(rare.ghostedOn, p) || rare.ghostedIn != e.cell.space {
			flags = ghostFields | ghostWhole
		} else if changed {
			flags = ghostFields
		}
		if flags != 0 && !encoded {
			w.saved = e.kind.appendCarried(w.saved[:0], e.value())
			fields = w.saved
			encoded = true
		}
		// A worker of another build may know fields that this one only carries.
		if flags != 0 && p.other != nil && rare.carry != nil {
			flags |= ghostCarries
		}
		p.out = e.appendGhost(w.begin(p, opGhost), flags, fields)
	}
	rare.ghostedOn = append(rare.fewGhosts[:0], to...)
	rare.ghostedIn = e.cell.space
	e.hasGhosts = len(to) > 0
}

// strayGhost is a ghost that an arrival has on a worker which is not yet in this one's view.
type strayGhost struct {
	id         wire.EntityID
	generation wire.Generation
	on         wire.Node
}

// takeOverGhosts makes this worker answer for the ghosts that an arrival has on others.
func (w *Worker) takeOverGhosts(e *Entity, on []wire.Node) {
	rare := e.more()
	rare.ghostedOn = rare.fewGhosts[:0]
	for _, n := range on {
		if p := find(w.peers, n); p != nil {
			rare.ghostedOn = union(rare.ghostedOn, p)
		} else if n != w.config.ID {
			w.strays = append(w.strays, strayGhost{e.id, e.generation - 1, n})
		}
	}
	e.hasGhosts = true
}

// dropStrays takes away each stray ghost as soon as its worker can be reached. One that is still needed has been sent anew by then.
func (w *Worker) dropStrays() {
	w.strays = slices.DeleteFunc(w.strays, func(s strayGhost) bool {
		p := find(w.peers, s.on)
		if p != nil {
			p.out = appendUnghost(w.begin(p, opUnghost), s.id, s.generation, 0, false)
		}
		return p != nil || w.view.Gone(s.on)
	})
}

// unghost takes away an entity's ghosts, or if it has gone to another worker, says which.
func (w *Worker) unghost(e *Entity, to wire.Node) {
	for i := 0; e.hasGhosts && i < len(e.rare.ghostedOn); i++ {
		if p := e.rare.ghostedOn[i]; p.node != to {
			w.sendUnghost(p, e, to)
		}
	}
}

func (w *Worker) sendUnghost(p *link, e *Entity, to wire.Node) {
	if w.links[p.node] == p {
		p.out = appendUnghost(w.begin(p, opUnghost), e.id, e.generation, to, e.life == despawned)
	}
}

func appendUnghost(b []byte, id wire.EntityID, generation wire.Generation, to wire.Node, despawned bool) []byte {
	b = wire.AppendID(b, id)
	b = wire.AppendUvarints(b, uint64(generation), uint64(to))
	return wire.AppendBool(b, despawned)
}

func (e *Entity) appendGhost(b []byte, flags byte, fields []byte) []byte {
	var rotation geom.Quat
	if e.tilts {
		rotation = e.rare.seenRotation
	}
	if e.seenAsleep {
		flags |= ghostAsleep
	}
	if e.kind.Shape != nil {
		flags |= ghostPast
	}
	if rotation != (geom.Quat{}) {
		flags |= ghostTilted
	}
	b = append(binary.LittleEndian.AppendUint64(b, uint64(e.id)), flags)
	b = wire.AppendFloats(b, e.sampled.X, e.sampled.Y, e.sampled.Z, e.seenYaw)
	b = wire.AppendVarints(b, e.update.Velocity[:]...)
	if flags&ghostTilted != 0 {
		b = wire.AppendFloats(b, rotation.X, rotation.Y, rotation.Z, rotation.W)
	}
	if flags&ghostFields != 0 {
		b = wire.AppendBlob(b, fields)
	}
	if flags&ghostCarries != 0 {
		carried := e.rare.carry.Stored()
		b = wire.AppendBlob(wire.AppendBlob(b, carried.Type), carried.Data)
	}
	if flags&ghostWhole == 0 {
		return e.appendPast(b, e.worker.tick)
	}
	b = wire.AppendUvarints(b, uint64(e.generation), uint64(e.kind.index))
	b = wire.AppendID(b, e.owner)
	b = wire.AppendBlob(b, e.cell.space.Name)
	b = wire.AppendID(b, e.SeenMount())
	return e.appendPast(b, e.worker.tick-e.worker.rewindTicks())
}

// readGhost keeps to the newest generation, since the old worker's records and the new one's come in either order.
func (w *Worker) readGhost(l *link, r *wire.Reader) {
	id := wire.EntityID(r.Uint64())
	flags := r.Byte()
	position, yaw := geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()}, r.Float()
	velocity := [3]int32{int32(r.Varint()), int32(r.Varint()), int32(r.Varint())}
	var rotation geom.Quat
	if flags&ghostTilted != 0 {
		rotation = geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}
	}
	var fields []byte
	if flags&ghostFields != 0 {
		fields = r.Blob()
	}
	var carried record.Carried
	if flags&ghostCarries != 0 {
		carried = record.Carried{Type: r.Blob(), Data: r.Blob()}
	}
	g := w.ghosts[id]
	if flags&ghostWhole != 0 {
		g = w.readWholeGhost(l, r, id)
	}
	if g != nil && (g.holder != l.node || g.inTransit()) {
		g = nil
	}
	if flags&ghostPast != 0 {
		w.readPast(r, g)
	}
	if g == nil {
		return
	}
	if flags&ghostTilted != 0 || g.rare != nil {
		g.more().seenRotation = rotation
	}
	g.seenYaw = yaw
	g.seenAsleep = flags&ghostAsleep != 0
	g.update.Velocity = velocity
	if flags&ghostFields != 0 {
		if l.other != nil {
			fields = w.translateGhost(g, l.other, fields, carried)
		}
		g.published = append(g.published[:0], fields...)
	}
	w.placeGhost(g, position)
}

// readWholeGhost returns a new ghost, or nil if this worker knows better.
func (w *Worker) readWholeGhost(l *link, r *wire.Reader, id wire.EntityID) *Entity {
	generation := r.Generation()
	kind := w.readKind(l, r)
	owner := r.ClientID()
	space := r.Text()
	mount := r.EntityID()
	old := w.ghosts[id]
	if r.Err() != nil || kind == nil || w.entities[id] != nil || old != nil && old.generation > generation || w.sight.dropped[id].generation > generation {
		return nil
	}
	g := w.newGhost(id, kind, generation, l.node)
	g.owner = owner
	g.space = w.space(space)
	if mount != 0 {
		g.more().sampledOn = mount
	}
	return g
}

func (w *Worker) placeGhost(g *Entity, at geom.Vec3) {
	g.position = at
	g.sampled = at
	if g.cell == nil || g.cell.at != stream.CellAt(at) {
		w.leaveCell(g)
		w.enterCell(g)
	}
}

func (w *Worker) newGhost(id wire.EntityID, k *Kind, generation wire.Generation, holder wire.Node) *Entity {
	if old := w.ghosts[id]; old != nil {
		w.removeGhost(old)
	}
	g := &Entity{worker: w, kind: k, id: id, own: own{life: ghost}, generation: generation, holder: holder}
	w.ghosts[id] = g
	return g
}

// leaveGhost puts a ghost in the place of an entity that has just been handed over.
func (w *Worker) leaveGhost(e *Entity, to wire.Node) {
	g := w.newGhost(e.id, e.kind, e.generation, w.config.ID)
	g.owner = e.owner
	g.space = e.space
	g.seenYaw = e.seenYaw
	g.seenAsleep = e.seenAsleep
	g.update = e.update
	g.published = e.kind.appendCarried(nil, e.value())
	g.rare = &rare{history: e.rare.history, teleportedAt: e.rare.teleportedAt, sampledOn: e.rare.sampledOn, seenRotation: e.rare.seenRotation}
	w.placeGhost(g, e.sampled)
	w.passGhostOn(g, to)
}

func (w *Worker) readUnghost(r *wire.Reader) {
	id := r.EntityID()
	generation := r.Generation()
	to := r.Node()
	despawned := r.Bool()
	g := w.ghosts[id]
	switch {
	case g != nil && g.generation > generation || w.sight.dropped[id].generation > generation:
	case to == 0 || w.view.Gone(to):
		w.sight.dropped[id] = droppedGhost{generation, despawned, w.tick + trailTicks}
		if g != nil {
			w.removeGhost(g)
		}
	case g != nil:
		w.passGhostOn(g, to)
	}
}

// passGhostOn leaves a ghost as it is until its entity's new worker replaces it or takes it away.
func (w *Worker) passGhostOn(g *Entity, to wire.Node) {
	rare := g.more()
	rare.leftAt = w.tick
	rare.leftFrom = g.holder
	g.holder = to
}

func (e *Entity) inTransit() bool { return e.rare != nil && e.rare.leftFrom != 0 }

func (w *Worker) forgetDropped() {
	maps.DeleteFunc(w.sight.dropped, func(_ wire.EntityID, d droppedGhost) bool { return d.until < w.tick })
}

// loseGhosts drops those of the workers that are gone. A recovery may bring back an entity that had despawned.
func (w *Worker) loseGhosts() {
	for id, d := range w.sight.dropped {
		d.despawned = false
		w.sight.dropped[id] = d
	}
	for _, id := range slices.Sorted(maps.Keys(w.ghosts)) {
		if g := w.ghosts[id]; w.view.Gone(g.holder) || g.inTransit() && w.view.Gone(g.rare.leftFrom) {
			w.sight.dropped[id] = droppedGhost{generation: g.generation, until: w.tick + trailTicks}
			w.removeGhost(g)
		}
	}
}

func (w *Worker) removeGhost(g *Entity) {
	w.leaveCell(g)
	delete(w.ghosts, g.id)
}

// JustLeft reports whether this is the ghost of an entity that its worker handed over in its last tick.
func (e *Entity) JustLeft() bool {
	return e.inTransit() && e.rare.leftFrom == e.worker.config.ID && e.rare.leftAt == e.worker.tick
}

// EntitiesAndGhosts yields both, in no order.
func (w *Worker) EntitiesAndGhosts() iter.Seq[*Entity] {
	return slices.Values(slices.AppendSeq(slices.Collect(w.Entities()), maps.Values(w.ghosts)))
}
