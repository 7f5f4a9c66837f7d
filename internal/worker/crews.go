package worker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// crew is an entity that rides nothing, and after it all that it carries, each after its own mount. A crew is on one worker, is
// known to the same gateways, and is handed over in one tick.
type crew struct {
	members []*Entity
	// The leavers set the rest. to is where the crew belongs, if that is not here, and ready says that it can go in this tick.
	to    *mesh.Link
	ready bool
	// promisedTurn is the earliest turn for which any member is promised to another worker.
	promisedTurn peer.Turn
}

// seat is an entity's place in a crew.
type seat struct {
	crew *crew
	// depth is how many mounts are under the entity, and height how many riders are stacked on it.
	depth, height int
	// listed says that the entity is among the riders.
	listed bool
	// known are the gateways that know the entity, while it is crewed.
	known []*mesh.Link
	// seenMount is the mount that the entity's last pose was on.
	seenMount wire.EntityID
}

// crew returns the entity's crew, or nil.
func (e *Entity) crew() *crew {
	if !e.crewed {
		return nil
	}
	return e.rare.seat.crew
}

// crews moves each rider with its mount. It works the crews out afresh on each tick, from who rides what, so that nothing
// else has to keep them right. It owns each entity's seat, and does not decide which worker a crew belongs on.
type crews struct {
	audiences  *audiences
	events     *events
	faults     *faults.Log
	lifecycle  *lifecycle
	population *population
	runner     *runner

	riders []*Entity
	// crewed are the entities that ride or are ridden, or did until this tick.
	crewed []*Entity
	// list has this tick's crews. Those beyond its length are reused.
	list     []*crew
	gateways []*mesh.Link
}

func (cs *crews) all() []*crew { return cs.list }

func (cs *crews) attach(e *Entity, id wire.EntityID) error {
	mount := cs.runner.running().member(id)
	if err := cs.checkMount(e, id, mount); err != nil {
		return err
	}
	e.more()
	r := &ride{mount: id, frame: mount.frame(), placed: e.bearing()}
	r.local = r.placed.in(r.frame.Inverse())
	e.setRide(r)
	cs.lifecycle.noteEffect(e)
	return nil
}

func (cs *crews) checkMount(e *Entity, id wire.EntityID, mount *Entity) error {
	decline := func(err error) error { return cs.faults.Decline("attach refused", err) }
	switch {
	case id == e.id:
		return decline(game.ErrCycle)
	case mount == nil:
		return cs.faults.Refuse("bad mount", errors.New("an entity can be attached only in a transaction that has its mount too"))
	case !mount.life.isLive():
		return decline(game.ErrGone)
	case mount.space != e.space:
		return decline(errors.New("the mount is in another space"))
	case mount.kind.Unseen && !e.kind.Unseen:
		return cs.faults.Refuse("bad mount", fmt.Errorf("a %s is unseen, so nothing that is seen can ride one", mount.kind.Name))
	}
	depth := 0
	for under := mount; under != nil && depth <= pose.MaxDepth; depth++ {
		if under == e {
			return decline(game.ErrCycle)
		}
		under = cs.population.get(under.Mount())
	}
	if depth+e.more().seat.height > pose.MaxDepth {
		return decline(fmt.Errorf("riders can be stacked only %d deep", pose.MaxDepth))
	}
	return nil
}

// depth returns how many mounts are under an entity, or −1 if its own mount is not here or it is in a ring.
func (cs *crews) depth(e *Entity) (n int) {
	under := cs.population.live(e.Mount())
	if under == nil && e.isRiding() {
		return -1
	}
	for ; under != nil; under = cs.population.live(under.Mount()) {
		n++
		if n > pose.MaxDepth {
			return -1
		}
	}
	return n
}

// lowestMount returns what stands on the ground under an entity, which may be the entity itself.
func (cs *crews) lowestMount(e *Entity) *Entity {
	for range pose.MaxDepth {
		e = cmp.Or(cs.population.live(e.Mount()), e)
	}
	return e
}

// listIfRiding follows an Attach, or the arrival of a rider.
func (cs *crews) listIfRiding(e *Entity) {
	if e.isRiding() && !e.rare.seat.listed {
		e.rare.seat.listed = true
		cs.riders = append(cs.riders, e)
	}
}

// carryRiders works out the crews, and moves each rider with its mount. It follows all of the tick's logic.
func (cs *crews) carryRiders() {
	if len(cs.riders)+len(cs.crewed) == 0 {
		return
	}
	cs.sortRiders()
	for _, e := range cs.crewed {
		e.rare.seat.crew = nil
		e.rare.seat.height = 0
	}
	cs.list = cs.list[:0]
	for _, e := range cs.riders {
		mount := cs.population.get(e.Mount())
		if mount.more().seat.crew == nil {
			cs.enlist(mount, cs.newCrew())
		}
		cs.enlist(e, mount.rare.seat.crew)
		cs.carry(e, mount)
	}
	for _, e := range slices.Backward(cs.riders) {
		under := &cs.population.get(e.Mount()).rare.seat
		under.height = max(under.height, e.rare.seat.height+1)
	}
}

// sortRiders drops the entities that ride no more, and puts each of the rest after its own mount.
func (cs *crews) sortRiders() {
	for _, e := range cs.riders {
		hasLostMount := e.life.isLive() && cs.depth(e) < 0
		// An entity whose last hook is postponed stays in the world for a few ticks, in which its mount may leave.
		if hasLostMount || e.life.isEnding() {
			e.Detach()
			cs.population.touch(e)
		}
		e.rare.seat.listed = e.isRiding() && e.life.isLive()
	}
	cs.riders = slices.DeleteFunc(cs.riders, func(e *Entity) bool { return !e.rare.seat.listed })
	// An entity that has just been detached may have had riders of its own.
	for _, e := range cs.riders {
		e.rare.seat.depth = cs.depth(e)
	}
	slices.SortStableFunc(cs.riders, func(a, b *Entity) int { return cmp.Compare(a.rare.seat.depth, b.rare.seat.depth) })
}

func (cs *crews) carry(rider, mount *Entity) {
	r := rider.rare.ride
	r.absorb(rider.bearing())
	frame := mount.frame()
	if frame == r.frame && !mount.teleported && rider.bearing() == r.placed {
		return
	}
	r.frame = frame
	rider.space = mount.space
	rider.teleported = rider.teleported || mount.teleported
	rider.placeOnMount()
	cs.population.touch(rider)
}

func (cs *crews) newCrew() *crew {
	n := len(cs.list)
	cs.list = slices.Grow(cs.list, 1)[:n+1]
	if cs.list[n] == nil {
		cs.list[n] = &crew{}
	}
	c := cs.list[n]
	clear(c.members)
	*c = crew{members: c.members[:0]}
	return c
}

func (cs *crews) enlist(e *Entity, c *crew) {
	e.rare.seat.crew = c
	c.members = append(c.members, e)
	if !e.crewed {
		cs.markCrewed(e, cs.audiences.own(e))
	}
}

// markCrewed gives an entity a list of the gateways that know it, in place of those that watch its cell.
func (cs *crews) markCrewed(e *Entity, known []*mesh.Link) {
	e.crewed = true
	e.more().seat.known = slices.Clone(known)
	cs.crewed = append(cs.crewed, e)
}

// tellGateways has each gateway that wants any of a crew know all of it.
func (cs *crews) tellGateways() {
	for _, c := range cs.list {
		cs.gateways = cs.gateways[:0]
		for _, e := range c.members {
			cs.gateways = mesh.Union(cs.gateways, cs.audiences.own(e)...)
		}
		for _, e := range c.members {
			cs.makeKnown(e, cs.gateways)
		}
	}
	for _, e := range cs.crewed {
		if e.rare.seat.crew == nil && e.life == alive {
			cs.makeKnown(e, cs.audiences.own(e))
			e.crewed = false
		}
	}
	cs.crewed = slices.DeleteFunc(cs.crewed, func(e *Entity) bool { return e.rare.seat.crew == nil })
}

// makeKnown has some gateways know a crewed entity, and no others.
func (cs *crews) makeKnown(e *Entity, to []*mesh.Link) {
	if e.kind.Unseen || e.cell == nil {
		return
	}
	known := e.rare.seat.known
	for _, gateway := range to {
		if !slices.Contains(known, gateway) {
			gateway.Out = e.appendSnapshot(gateway.Out, true, 0)
		}
	}
	for _, gateway := range known {
		if !slices.Contains(to, gateway) {
			cs.events.dropAfterEvents(e, gateway)
		}
	}
	e.rare.seat.known = append(known[:0], to...)
}

// check requires that no crew has been split between two workers.
func (cs *crews) check() error {
	for _, c := range cs.list {
		hasLeft := func(e *Entity) bool { return e.life == handedOver }
		hasStayed := func(e *Entity) bool { return e.life == alive }
		if slices.ContainsFunc(c.members, hasLeft) && slices.ContainsFunc(c.members, hasStayed) {
			return c.members[0].blame(errors.New("a part of its crew has been handed over without the rest"))
		}
	}
	return nil
}
