package worker

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/pose"
)

// crew is an entity that rides nothing, and after it all that it carries, each after its own mount. They are on one worker, are
// known to the same gateways, and are handed over in one tick.
type crew struct {
	members []*Entity
	// to is where it belongs, if not here.
	to    *link
	ready bool
}

// crews are worked out afresh on each tick, from who rides what. So nothing else has to keep them right.
type crews struct {
	riders, crewed []*Entity
	crews          []*crew
	links          []*link
}

// carry moves each rider with its mount, once all the tick's logic has run.
func (w *Worker) carry() {
	w.riders = slices.DeleteFunc(w.riders, func(e *Entity) bool {
		e.rare.depth = w.depth(e)
		// One whose last hook is postponed stays in the world for a few ticks, in which its mount may leave.
		if lingers := e.life > alive && e.life < despawned; lingers || e.rare.depth < 0 && e.life <= alive {
			e.Detach()
			w.touch(e)
		}
		e.rare.carried = e.riding() && e.life <= alive
		return !e.rare.carried
	})
	// One that has just been detached may have had riders of its own.
	for _, e := range w.riders {
		e.rare.depth = w.depth(e)
	}
	slices.SortStableFunc(w.riders, func(a, b *Entity) int { return cmp.Compare(a.rare.depth, b.rare.depth) })
	for _, e := range w.crewed {
		e.rare.crew = nil
	}
	w.crews.crews = w.crews.crews[:0]
	for _, e := range w.riders {
		r := e.rare.ride
		mount := w.entities[r.mount]
		if mount.more().crew == nil {
			w.enlist(mount, w.newCrew())
		}
		w.enlist(e, mount.rare.crew)
		r.absorb(e.bearing())
		if frame := mount.frame(); frame != r.frame || mount.teleported || e.bearing() != r.placed {
			r.frame = frame
			e.space = mount.space
			e.teleported = e.teleported || mount.teleported
			e.place()
			w.touch(e)
		}
	}
}

// depth returns how many mounts are under an entity, or −1 if its own is not here or it is in a ring.
func (w *Worker) depth(e *Entity) (n int) {
	if e.riding() && w.Find(e.Mount()) == nil {
		return -1
	}
	for m := w.Find(e.Mount()); m != nil; m = w.Find(m.Mount()) {
		n++
		if n > pose.MaxDepth {
			return -1
		}
	}
	return n
}

func (w *Worker) newCrew() *crew {
	all := slices.Grow(w.crews.crews, 1)
	w.crews.crews = all[:len(all)+1]
	c := &w.crews.crews[len(all)]
	if *c == nil {
		*c = &crew{}
	}
	clear((*c).members)
	**c = crew{members: (*c).members[:0]}
	return *c
}

func (w *Worker) enlist(e *Entity, c *crew) {
	e.rare.crew, c.members = c, append(c.members, e)
	if !e.crewed {
		w.markCrewed(e, w.ownAudience(e, 0))
	}
}

// markCrewed gives an entity a list of the gateways that know it, in place of those that watch its cell.
func (w *Worker) markCrewed(e *Entity, known []*link) {
	e.crewed, e.more().known, w.crewed = true, slices.Clone(known), append(w.crewed, e)
}

// tellCrews has each gateway that wants any of a crew know all of it.
func (w *Worker) tellCrews() {
	for _, c := range w.crews.crews {
		w.crews.links = w.crews.links[:0]
		for _, e := range c.members {
			w.crews.links = union(w.crews.links, w.ownAudience(e, 0)...)
		}
		for _, e := range c.members {
			w.makeKnown(e, w.crews.links)
		}
	}
	w.crewed = slices.DeleteFunc(w.crewed, func(e *Entity) bool {
		if e.rare.crew == nil && e.life == alive {
			w.makeKnown(e, w.ownAudience(e, 0))
			e.crewed = false
		}
		return e.rare.crew == nil
	})
}

func (w *Worker) makeKnown(e *Entity, to []*link) {
	if e.kind.Unseen || e.cell == nil {
		return
	}
	for _, l := range to {
		if !slices.Contains(e.rare.known, l) {
			l.out = w.appendSnapshot(l.out, e, true, 0)
		}
	}
	for _, l := range e.rare.known {
		if !slices.Contains(to, l) {
			w.part(e, l)
		}
	}
	e.rare.known = append(e.rare.known[:0], to...)
}

// steerCrews decides where each belongs: with a transaction that wants any of it, or else where its first member does.
func (w *Worker) steerCrews() {
	for _, c := range w.crews.crews {
		c.to = w.destination(c.members[0])
		for _, e := range slices.Backward(c.members) {
			c.to = cmp.Or(w.borrower(e), c.to)
		}
		c.ready = c.to != nil && c.to.open
		for i := 0; c.to != nil && i < len(c.members); i++ {
			e := c.members[i]
			c.ready = c.ready && w.freeToLeave(e) && w.mayShip(c.to, e.cause)
			w.considerHandover(e)
		}
	}
}
