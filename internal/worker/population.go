package worker

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/search"
)

// stayTicks is how long an entity that a search has found waits for the call, so that it cannot be chased for ever.
const stayTicks = 4

// population is the worker's entities and ghosts, by id and by owner, and which entities this tick has touched.
// It only keeps lists: it runs no game code, and sends nothing.
type population struct {
	clock *clock.Clock

	// worker is only for new entities to point to.
	worker           *Worker
	entities, ghosts map[wire.EntityID]*Entity
	byOwner          map[wire.ClientID][]*Entity
	lastID           wire.EntityID
	// touched are all the entities that may have changed in this tick.
	touched []*Entity
	// toConclude are those of them that may have hooks due, or belong on another worker.
	toConclude []*Entity
}

func (p *population) setUp(w *Worker) {
	p.worker = w
	p.entities = map[wire.EntityID]*Entity{}
	p.ghosts = map[wire.EntityID]*Entity{}
	p.byOwner = map[wire.ClientID][]*Entity{}
	p.lastID = wire.EntityID(w.ID()) << wire.CountBits
}

// bind makes a new entity or ghost this worker's. It is not in any list yet.
func (p *population) bind(e *Entity) { e.worker = p.worker }

func (p *population) newID() wire.EntityID {
	p.lastID++
	return p.lastID
}

// get returns an entity, even one whose life has ended in this tick, or nil.
func (p *population) get(id wire.EntityID) *Entity { return p.entities[id] }

// live returns an entity that takes calls, or nil.
func (p *population) live(id wire.EntityID) *Entity {
	if e := p.entities[id]; e != nil && e.life.isLive() {
		return e
	}
	return nil
}

// see returns an entity or a ghost, or nil.
func (p *population) see(id wire.EntityID) *Entity { return cmp.Or(p.entities[id], p.ghosts[id]) }

func (p *population) count() int { return len(p.entities) }

// all yields the entities, in no order.
func (p *population) all() iter.Seq[*Entity] { return maps.Values(p.entities) }

func (p *population) add(e *Entity) {
	p.entities[e.id] = e
	p.listUnderOwner(e)
	p.touch(e)
}

func (p *population) remove(e *Entity) {
	p.unlistFromOwner(e)
	delete(p.entities, e.id)
}

func (p *population) ownedBy(client wire.ClientID) []*Entity { return p.byOwner[client] }

// owners returns, in no order, the clients that have an entity which is not just visiting.
func (p *population) owners() (clients []wire.ClientID) {
	for client, owned := range p.byOwner {
		if slices.ContainsFunc(owned, func(e *Entity) bool { return !e.visiting }) {
			clients = append(clients, client)
		}
	}
	return clients
}

func (p *population) setOwner(e *Entity, client wire.ClientID) {
	p.unlistFromOwner(e)
	e.owner = client
	p.listUnderOwner(e)
}

func (p *population) listUnderOwner(e *Entity) {
	if e.owner != 0 {
		p.byOwner[e.owner] = append(p.byOwner[e.owner], e)
	}
}

func (p *population) unlistFromOwner(e *Entity) {
	if e.owner == 0 {
		return
	}
	p.byOwner[e.owner] = without(p.byOwner[e.owner], e)
	if len(p.byOwner[e.owner]) == 0 {
		delete(p.byOwner, e.owner)
	}
}

func (p *population) ghost(id wire.EntityID) *Entity { return p.ghosts[id] }

func (p *population) ghostCount() int { return len(p.ghosts) }

func (p *population) addGhost(g *Entity) { p.ghosts[g.id] = g }

func (p *population) removeGhost(g *Entity) { delete(p.ghosts, g.id) }

// allGhosts yields the ghosts, in no order.
func (p *population) allGhosts() iter.Seq[*Entity] { return maps.Values(p.ghosts) }

func (p *population) sortedGhosts() []*Entity {
	return slices.SortedFunc(maps.Values(p.ghosts), func(a, b *Entity) int { return cmp.Compare(a.id, b.id) })
}

// touch has an entity published at the end of the tick, and looked at before that for hooks that are due.
func (p *population) touch(e *Entity) {
	p.publishLater(e)
	if !e.toConclude {
		e.toConclude = true
		p.toConclude = append(p.toConclude, e)
	}
}

// publishLater is touch for a caller that sees to the hooks itself.
func (p *population) publishLater(e *Entity) {
	if !e.touched {
		e.touched = true
		p.touched = append(p.touched, e)
	}
}

// touchedSoFar returns the entities that have been touched in this tick. Touching another does not change the result.
func (p *population) touchedSoFar() []*Entity { return p.touched }

func (p *population) anyToConclude() bool { return len(p.toConclude) > 0 }

// concludeEach calls a function for each entity that has been touched since the last call, also for those that the function touches.
func (p *population) concludeEach(conclude func(*Entity)) {
	for i := 0; i < len(p.toConclude); i++ {
		e := p.toConclude[i]
		conclude(e)
		e.toConclude = false
	}
	p.toConclude = slices.Delete(p.toConclude, 0, len(p.toConclude))
}

// clearTouched follows the publishing of the touched entities. It lets go of the lists' memory if that is far more
// than this tick has needed, as it is after a world's start.
func (p *population) clearTouched() {
	roomy := 4096 + 16*len(p.touched)
	if cap(p.toConclude) > roomy {
		p.toConclude = append([]*Entity(nil), p.toConclude...)
	}
	if cap(p.touched) > roomy {
		p.touched = nil
	}
	p.touched = slices.Delete(p.touched, 0, len(p.touched))
}

// Status implements search.Entities.
func (p *population) Status(id wire.EntityID) search.Status {
	e := p.entities[id]
	switch {
	case e == nil:
	case e.life.isLive():
		return search.Live
	case e.life.isParking():
		return search.Parking
	}
	return search.Absent
}

// Has implements search.Entities.
func (p *population) Has(id wire.EntityID) bool { return p.entities[id] != nil }

// GhostHolder implements search.Entities.
func (p *population) GhostHolder(id wire.EntityID) wire.Node {
	if g := p.ghosts[id]; g != nil {
		return g.holder
	}
	return 0
}

// KeepForCaller implements search.Entities.
func (p *population) KeepForCaller(id wire.EntityID) wire.Generation {
	e := p.entities[id]
	e.more().placing.stayUntil = p.clock.Tick + stayTicks
	return e.generation
}

// check requires that each entity is listed once, and that none has outlasted its life.
func (p *population) check() error {
	owned := 0
	for id, e := range p.entities {
		switch {
		case e.id != id || e.life.isOver():
			return e.blame(errors.New("it is listed under another id, or after the end of its life"))
		case p.ghosts[id] != nil:
			return e.blame(errors.New("it has a ghost on its own worker"))
		case e.owner == 0:
		case !slices.Contains(p.byOwner[e.owner], e):
			return e.blame(errors.New("it is not listed under its owner"))
		default:
			owned++
		}
	}
	for _, list := range p.byOwner {
		owned -= len(list)
	}
	if owned != 0 {
		return errors.New("a client is listed as owning an entity that it does not own")
	}
	return nil
}
