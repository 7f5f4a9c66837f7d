package worker

import (
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// This file is the part of ghosts that sends: it keeps the ghosts of this worker's entities up to date on other workers.

// ghosting is where an entity has ghosts.
type ghosting struct {
	// on are the workers that have a ghost. They are kept in few while they fit, to be near at hand.
	on  []*mesh.Link
	few [3]*mesh.Link
	// in is the space that those workers have the ghost in, or nil if they must be told everything again.
	in *space
	// lingerUntil is when the entity stops being ghosted on workers that it has moved away from.
	lingerUntil wire.Tick
}

// tellAllAgain follows a change to something that only a whole ghost's record has.
func (g *ghosting) tellAllAgain() { g.in = nil }

// strayGhost is a ghost that an arrival has on a worker which is not yet in this worker's view.
type strayGhost struct {
	id         wire.EntityID
	generation wire.Generation
	on         wire.Node
}

// markStale has every entity looked at in the next Ingest, because the seams have moved.
func (gs *ghosts) markStale() { gs.stale = true }

// refreshIfStale looks at every entity, sleepers too.
func (gs *ghosts) refreshIfStale() {
	if !gs.stale {
		return
	}
	gs.stale = false
	for c := range gs.grid.allCells() {
		gs.refreshCell(c)
	}
}

func (gs *ghosts) refreshCell(c *cell) {
	for e := range c.all() {
		gs.refresh(e, nil)
	}
}

// refresh keeps an entity's ghosts up to date, and notes if the entity may belong on another worker.
// It is given what has changed in the entity's struct, or nil.
func (gs *ghosts) refresh(e *Entity, changes *commit) {
	c := gs.grid.surveyed(e.cell)
	churn := gs.config.Churn
	if c.owner != gs.mesh.Self || churn {
		gs.leavers.consider(e)
	}
	to := gs.mesh.Peers
	if !churn {
		to = gs.needing(e)
	}
	if len(to) > 0 || e.hasGhosts {
		gs.update(e, to, changes)
	}
}

// needing returns the workers that need a ghost of an entity. The result is valid until the next call.
func (gs *ghosts) needing(e *Entity) []*mesh.Link {
	to := append(gs.workers[:0], e.cell.wantedBy...)
	band := gs.grid.band()
	isDeepInOwnCell := e.cell.owner == gs.mesh.Self && e.cell.holdsWithin(&e.sampled, band)
	if !isDeepInOwnCell {
		for _, s := range e.cell.seams {
			if s.at.DistanceSquared(e.sampled) <= band*band {
				to = mesh.Union(to, s.owner)
			}
		}
	}
	if e.wanted {
		to = mesh.Union(to, gs.sight.wanting(e.id)...)
	}
	if e.hasGhosts {
		to = gs.addLingering(e, to)
	}
	gs.workers = to
	return to
}

// addLingering adds the workers that have ghosts of an entity, and may still need them though the entity has moved away.
// One may not have said yet what it wants. Another may be about to rewind a shot to where the entity was.
func (gs *ghosts) addLingering(e *Entity, to []*mesh.Link) []*mesh.Link {
	now := gs.clock.Tick
	g := &e.rare.ghosting
	lingers := false
	for _, p := range g.on {
		switch {
		case slices.Contains(to, p) || !gs.mesh.IsLive(p):
		case !gs.sight.hasHeardFrom(p):
			to = append(to, p)
		case e.kind.Shape != nil:
			lingers = true
			if g.lingerUntil == 0 {
				g.lingerUntil = now + gs.past.keptTicks()
			}
			if now < g.lingerUntil {
				to = append(to, p)
			}
		}
	}
	if !lingers || now >= g.lingerUntil {
		g.lingerUntil = 0
	}
	return to
}

// update brings an entity's ghosts on some workers up to date, and takes away any others.
func (gs *ghosts) update(e *Entity, to []*mesh.Link, changes *commit) {
	g := &e.more().ghosting
	for _, p := range g.on {
		if !slices.Contains(to, p) {
			gs.sendUnghost(p, e, 0)
		}
	}

	m := &gs.record
	always := e.describeGhost(m)
	gs.whole = gs.whole[:0]
	for _, p := range to {
		m.Has = always
		switch {
		case !slices.Contains(g.on, p) || g.in != e.cell.space:
			m.Has |= peer.GhostFields | peer.GhostWhole
			m.Fields = gs.wholeFields(e)
		case changes == nil || changes.carried.Form == delta.Same:
		// A worker of another build can convert only whole fields.
		case changes.carried.Form == delta.Partial && p.Other == nil && gs.mesh.HasMet(p):
			m.Has |= peer.GhostFields | peer.GhostDelta
			m.Fields = changes.carried.Data
		default:
			m.Has |= peer.GhostFields
			m.Fields = gs.wholeFields(e)
		}
		if m.Has&^peer.GhostAsleep != 0 {
			gs.addRareParts(m, e, p)
		}
		p.Out = m.Append(p.Begin())
	}
	g.on = append(g.few[:0], to...)
	g.in = e.cell.space
	e.hasGhosts = len(to) > 0
	if !e.hasGhosts {
		*g = ghosting{}
		e.dropRareIfEmpty()
	}
}

// wholeFields returns all of an entity's carried fields. It encodes them once in each update.
func (gs *ghosts) wholeFields(e *Entity) []byte {
	if len(gs.whole) == 0 {
		gs.whole = e.appendCarried(gs.whole)
	}
	if len(gs.whole) >= largeBytes {
		e.enlarge()
	}
	return gs.whole
}

// describeGhost fills in what every record of the entity's ghost has, and returns which parts those are.
func (e *Entity) describeGhost(m *peer.Ghost) (parts peer.GhostParts) {
	m.ID = e.id
	m.Position = e.sampled
	m.Yaw = e.seenYaw
	m.Velocity = e.update.Velocity
	if e.seenAsleep {
		parts |= peer.GhostAsleep
	}
	if e.kind.Shape != nil {
		parts |= peer.GhostPast
	}
	if e.tilts && e.rare.seenRotation != (geom.Quat{}) {
		parts |= peer.GhostRotation
		m.Rotation = e.rare.seenRotation
	}
	return parts
}

// addRareParts fills in the parts of a ghost's record that depend on the worker that it is for.
func (gs *ghosts) addRareParts(m *peer.Ghost, e *Entity, to *mesh.Link) {
	// A worker of another build may know fields that this one only carries.
	if m.Has&peer.GhostFields != 0 && to.Other != nil && e.rare.carry != nil {
		m.Has |= peer.GhostCarried
		m.Carried = e.rare.carry.Stored()
	}
	whole := m.Has&peer.GhostWhole != 0
	if whole {
		m.Origin = peer.GhostOrigin{Generation: e.generation, Kind: uint64(e.kind.Index), Owner: e.owner, Space: e.cell.space.Name, Mount: e.SeenMount()}
	}
	switch {
	case m.Has&peer.GhostPast == 0:
	case whole:
		m.Past = gs.past.whole(e)
	default:
		m.Past = gs.past.since(e, gs.clock.Tick)
	}
}

// takeAway takes away the ghosts of an entity whose life here has ended.
func (gs *ghosts) takeAway(e *Entity) { gs.tellHolders(e, 0) }

// tellHolders tells the workers with a ghost of an entity which worker the entity has gone to, or with 0, that the ghost is to go.
func (gs *ghosts) tellHolders(e *Entity, to wire.Node) {
	if !e.hasGhosts {
		return
	}
	for _, p := range e.rare.ghosting.on {
		if p.Node != to {
			gs.sendUnghost(p, e, to)
		}
	}
}

func (gs *ghosts) sendUnghost(p *mesh.Link, e *Entity, to wire.Node) {
	if gs.mesh.IsLive(p) {
		p.Out = peer.Unghost{ID: e.id, Generation: e.generation, To: to, Despawned: e.life == despawned}.Append(p.Begin())
	}
}

// takeOver makes this worker answer for the ghosts that an arrival has on other workers.
func (gs *ghosts) takeOver(e *Entity, on []wire.Node) {
	g := &e.more().ghosting
	g.on = g.few[:0]
	for _, n := range on {
		if p := gs.mesh.Peer(n); p != nil {
			g.on = mesh.Union(g.on, p)
		} else {
			gs.addStray(e.id, e.generation-1, n)
		}
	}
	e.hasGhosts = true
}

// addStray has a ghost on another worker taken away as soon as that worker can be reached.
func (gs *ghosts) addStray(id wire.EntityID, generation wire.Generation, on wire.Node) {
	if on != gs.mesh.Self {
		gs.strays = append(gs.strays, strayGhost{id: id, generation: generation, on: on})
	}
}

// dropStrays takes away the stray ghosts that it can. A ghost that is still needed has been sent anew by then.
func (gs *ghosts) dropStrays() {
	for _, s := range gs.strays {
		if p := gs.mesh.Peer(s.on); p != nil {
			p.Send(peer.Unghost{ID: s.id, Generation: s.generation})
		}
	}
	gs.strays = slices.DeleteFunc(gs.strays, func(s strayGhost) bool { return gs.mesh.Peer(s.on) != nil || gs.mesh.View.Gone(s.on) })
}
