package worker

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// fadeTicks is how long a ghost outlasts its entity's handover, for the new worker to take it over.
const fadeTicks = 4

// The flags of a ghost's record.
const (
	ghostAsleep = 1 << iota
	ghostFields
	ghostWhole
	ghostPast
	ghostTilted
)

// haunt updates an entity's ghosts on some workers, and takes away any others.
func (w *Worker) haunt(e *Entity, haunts []*link) {
	rare := e.more()
	for _, p := range rare.haunts {
		if !slices.Contains(haunts, p) && w.links[p.node] == p {
			w.sendUnghost(p, e, 0)
		}
	}
	var flags byte
	w.saved = e.kind.appendCarried(w.saved[:0], e.State)
	if hash := maphash.Bytes(w.hashSeed, w.saved); hash != rare.haunted {
		flags, rare.haunted = ghostFields, hash
	}
	for _, p := range haunts {
		if slices.Contains(rare.haunts, p) && rare.hauntedIn == e.space {
			p.out = e.appendGhost(w.begin(p, opGhost), flags, w.saved)
		} else {
			p.out = e.appendGhost(w.begin(p, opGhost), ghostFields|ghostWhole, w.saved)
		}
	}
	rare.haunts, rare.hauntedIn, e.haunting = append(rare.fewHaunts[:0], haunts...), e.space, len(haunts) > 0
}

// unhaunt takes away an entity's ghosts: at once, or if it has gone to a worker, unless that takes them over.
func (w *Worker) unhaunt(e *Entity, to wire.Node) {
	for i := 0; e.haunting && i < len(e.rare.haunts); i++ {
		if p := e.rare.haunts[i]; p.node != to && w.links[p.node] == p {
			w.sendUnghost(p, e, to)
		}
	}
}

func (w *Worker) sendUnghost(p *link, e *Entity, to wire.Node) {
	p.out = wire.AppendUvarints(wire.AppendID(w.begin(p, opUnghost), e.id), uint64(e.generation), uint64(to))
}

func (e *Entity) appendGhost(b []byte, flags byte, fields []byte) []byte {
	if e.sleep != awake {
		flags |= ghostAsleep
	}
	if e.kind.Shape != nil {
		flags |= ghostPast
	}
	if e.rare.rotation != (geom.Quat{}) {
		flags |= ghostTilted
	}
	b = append(binary.LittleEndian.AppendUint64(b, uint64(e.id)), flags)
	b = wire.AppendVarints(wire.AppendFloats(b, e.position.X, e.position.Y, e.position.Z, e.yaw), e.update.Velocity[:]...)
	if q := e.rare.rotation; flags&ghostTilted != 0 {
		b = wire.AppendFloats(b, q.X, q.Y, q.Z, q.W)
	}
	if flags&ghostFields != 0 {
		b = wire.AppendBlob(b, fields)
	}
	if flags&ghostWhole != 0 {
		b = wire.AppendBlob(wire.AppendID(wire.AppendUvarints(b, uint64(e.generation), uint64(e.kind.index)), e.owner), e.space.Name)
		b = wire.AppendID(b, e.Mount())
		return e.appendPast(b, e.worker.tick-e.worker.rewindTicks())
	}
	return e.appendPast(b, e.worker.tick)
}

// readGhost keeps to the newest generation, since the old worker's records and the new one's come in either order.
func (w *Worker) readGhost(l *link, r *wire.Reader) {
	id, flags := wire.EntityID(r.Uint64()), r.Byte()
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
	g := w.ghosts[id]
	if flags&ghostWhole != 0 {
		generation, kind, owner, space, mount := r.Generation(), r.Below(len(w.game.kinds)), r.ClientID(), r.Text(), r.EntityID()
		if r.Err() != nil || w.entities[id] != nil || g != nil && g.generation > generation {
			g = nil
		} else {
			g = w.newGhost(id, w.game.kinds[kind], generation, l.node)
			if g.owner, g.space = owner, w.space(space); mount != 0 {
				g.more().sampledOn = mount
			}
		}
	}
	if g != nil && (g.holder != l.node || g.fading) {
		g = nil
	}
	if flags&ghostPast != 0 {
		w.readPast(r, g)
	}
	if g == nil {
		return
	}
	if flags&ghostTilted != 0 || g.rare != nil {
		g.more().rotation = rotation
	}
	if g.yaw, g.update.Velocity, g.sleep = yaw, velocity, sleep(flags&ghostAsleep); flags&ghostFields != 0 {
		if l.hears != nil {
			fields = l.hears[g.kind.index].Carried.Convert(fields)
		}
		g.published = append(g.published[:0], fields...)
	}
	was := stream.CellAt(g.position)
	if g.position, g.sampled = position, position; g.cell == nil || was != stream.CellAt(position) {
		w.leaveCell(g)
		w.enterCell(g)
	}
}

func (w *Worker) newGhost(id wire.EntityID, k *Kind, generation wire.Generation, holder wire.Node) *Entity {
	if old := w.ghosts[id]; old != nil {
		w.removeGhost(old)
	}
	w.ghosts[id] = &Entity{worker: w, kind: k, id: id, life: ghost, generation: generation, holder: holder}
	return w.ghosts[id]
}

// leaveGhost puts a ghost in the place of an entity that has just been handed over.
func (w *Worker) leaveGhost(e *Entity, to wire.Node) {
	g := w.newGhost(e.id, e.kind, e.generation, to)
	g.owner, g.space, g.position, g.sampled, g.yaw, g.update, g.sleep = e.owner, e.space, e.position, e.position, e.yaw, e.update, e.sleep
	g.published, g.more().history, g.more().sampledOn = e.kind.appendCarried(nil, e.State), e.rare.history, e.Mount()
	g.rare.rotation = e.rare.rotation
	w.enterCell(g)
	w.fade(g, to)
}

func (w *Worker) readUnghost(r *wire.Reader) {
	switch g, generation, to := w.ghosts[r.EntityID()], r.Generation(), r.Node(); {
	case g == nil || g.generation > generation:
	case to == 0:
		w.removeGhost(g)
	default:
		w.fade(g, to)
	}
}

func (w *Worker) fade(g *Entity, to wire.Node) {
	g.holder, g.fading, g.more().stayUntil, w.fading = to, true, w.tick+fadeTicks, append(w.fading, g)
}

func (w *Worker) fadeGhosts() {
	w.fading = slices.DeleteFunc(w.fading, func(g *Entity) bool {
		if w.ghosts[g.id] == g && w.tick >= g.rare.stayUntil {
			w.removeGhost(g)
		}
		return w.ghosts[g.id] != g
	})
}

func (w *Worker) removeGhost(g *Entity) {
	w.leaveCell(g)
	delete(w.ghosts, g.id)
}

// JustLeft reports whether this is the ghost of an entity that its worker handed over in its last tick.
func (e *Entity) JustLeft() bool {
	w := e.worker
	return e.fading && e.rare.stayUntil == w.tick+fadeTicks && w.finder.trails[e.id].generation == e.generation+2
}

// EntitiesAndGhosts yields both, in no order.
func (w *Worker) EntitiesAndGhosts() iter.Seq[*Entity] {
	return slices.Values(slices.AppendSeq(slices.Collect(w.Entities()), maps.Values(w.ghosts)))
}
