package worker

import (
	"slices"
	"unsafe"

	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
)

// cachedEntities is about how many entities are still in the processor's cache when the tick that has run them is published.
const cachedEntities = 4096

// publisher ends the tick of each entity that has been touched. It commits the entity, finds what has changed, encodes that once,
// and copies it to the gateways and the workers that know the entity. It runs no game code, so the world stands still meanwhile.
type publisher struct {
	archive    *archive
	audiences  *audiences
	auditor    *auditor
	clock      *clock.Clock
	config     *Config
	crews      *crews
	events     *events
	faults     *faults.Log
	game       *Definition
	ghosts     *ghosts
	grid       *grid
	inputs     *inputs
	lifecycle  *lifecycle
	mesh       *mesh.Mesh
	past       *past
	population *population
	scheduler  *scheduler

	// These buffers save the steady tick from allocating. records has the changes of the entity that is being published.
	records, fields, values, carried []byte
	changed                          []bool
	changes                          []delta.Change
	// latest is the result of the last commit. details has an element for each kind that has had a large entity.
	latest  commit
	details []*undo.Changes
	before  []*mesh.Link
}

func (p *publisher) setUp() {
	p.changed = make([]bool, p.game.mostFields)
	p.details = make([]*undo.Changes, len(p.game.kinds))
}

// publishAll sends changes first, then events, and then despawns.
func (p *publisher) publishAll() {
	var ended, watched []*Entity
	touched := p.population.touchedSoFar()
	mayBeOutOfCache := p.population.count() > cachedEntities || len(p.mesh.Peers) > 0
	for i, e := range touched {
		if mayBeOutOfCache {
			fetchAheadOf(touched, i)
		}
		if e.life == handedOver {
			continue
		}
		p.endTickOf(e)
		switch {
		case e.life.isOver():
			ended = append(ended, e)
		case e.hasHookDue():
			p.lifecycle.wait(e)
		case e.sleep == untilWatched && e.cell != nil && len(e.watchedCell().watchers) > 0:
			watched = append(watched, e)
		}
	}
	p.population.clearTouched()
	p.crews.tellGateways()
	p.events.sendAll()
	for _, e := range ended {
		p.records = stream.AppendDrop(p.records[:0], e.id)
		p.audiences.tell(e, p.records)
		p.lifecycle.end(e)
	}
	for _, e := range watched {
		p.lifecycle.wakeForWatcher(e)
	}
}

// fetchAheadOf asks for the memory of the entities that will soon be published. Where the list of an entity's ghosts is
// can be read only once the entity has come, so that is asked for in a second stage.
func fetchAheadOf(entities []*Entity, i int) {
	if i+2*fetchAhead >= len(entities) {
		return
	}
	prefetch.Block(unsafe.Pointer(entities[i+2*fetchAhead]))
	if e := entities[i+fetchAhead]; e.hasGhosts {
		prefetch.Line(unsafe.Pointer(&e.rare.ghosting))
	}
}

// endTickOf commits an entity, and publishes it unless nobody may see it yet.
func (p *publisher) endTickOf(e *Entity) {
	var c *commit
	if e.ran {
		if p.config.Checks {
			p.auditor.audit(e)
		}
		c = p.commit(e)
	}
	if e.life.hasSpawned() && !e.visiting {
		p.publish(e, c)
	}
	if p.archive.saves(e) && !e.life.isOver() {
		p.archive.noteChange(e)
	}
	e.touched = false
	e.ran = false
	e.steered = false
	e.ranFor = 0
}

// commit brings an entity's committed copy up to date. It returns what has changed, or nil if nothing has.
// The result is valid until the next call.
func (p *publisher) commit(e *Entity) *commit {
	c := &p.latest
	*c = commit{changed: p.changed[:len(e.kind.Carried)], carried: delta.Change{Form: delta.Whole}}
	clear(c.changed)
	if e.isLarge() {
		c.details = p.detailsFor(e.kind)
	}
	if !e.kind.plan.Commit(e.state(), e.committed(), c.changed, c.details) {
		return nil
	}
	if e.isLarge() && (e.hasGhosts || e.savedChanges() != nil) {
		p.carried, c.carried.Form = delta.Append(p.carried[:0], e.kind.Codec, e.value(), c.details)
		c.carried.Data = p.carried
		p.archive.noteCommit(e, c.carried)
	}
	if e.carry() != nil {
		p.followCarry(e, c.changed)
	}
	return c
}

func (p *publisher) detailsFor(k *Kind) *undo.Changes {
	if p.details[k.Index] == nil {
		p.details[k.Index] = k.plan.NewChanges()
	}
	return p.details[k.Index]
}

// followCarry keeps what an entity carries for other builds in step with those of its own fields that may have changed.
func (p *publisher) followCarry(e *Entity, changed []bool) {
	deleted := e.rare.carry.Follow(func(i int) []byte {
		if !changed[i] {
			return nil
		}
		f := &e.kind.Carried[i]
		return f.Codec.Append([]byte{}, e.value().FieldByIndex(f.Index))
	})
	if deleted > 0 {
		p.faults.Add("carried field deleted with its element", uint64(deleted))
	}
}

// publish is given what has changed in the entity's struct, or nil if nothing has.
func (p *publisher) publish(e *Entity, c *commit) {
	p.records = p.records[:0]
	if e.cell == nil {
		p.updateFields(e, &commit{})
	} else if c != nil {
		p.updateFields(e, c)
	}
	if e.rateChanged {
		e.rateChanged = false
		p.records = e.rate().Append(p.records)
	}

	now := p.clock.Tick
	previous := e.update.Pose
	rides := e.crewed && e.rare.ride != nil && e.rare.seat.crew != nil
	var moved, final bool
	if rides {
		moved, final = p.sampleRider(e)
	} else {
		moved, final = e.samplePose(now)
	}
	if len(p.records) > 0 {
		p.audiences.tell(e, p.records)
	}
	if moved {
		e.update.Tick = now
		if e.cell == nil || e.teleported || !e.cell.holds(&e.position) {
			p.relocate(e, final, &previous)
		} else {
			e.noteSampled()
			// A move is so short that writing it for each gateway is quicker than copying it.
			for _, gateway := range p.audiences.of(e) {
				gateway.Out = stream.AppendMove(gateway.Out, e.id, final, &e.update.Pose, &previous)
			}
		}
	}

	if rides && e.kind.Shape != nil {
		p.past.recordRider(e)
	} else if moved && e.kind.Shape != nil {
		p.past.record(e, &e.update)
	}
	if e.steered {
		p.inputs.checkPrediction(e)
	}
	e.noteSeen()
	if e.wheelInterval() != e.onWheel {
		p.scheduler.schedule(e)
	}
	if len(p.mesh.Peers) > 0 && !e.life.isOver() {
		p.ghosts.refresh(e, c)
	}
}

// sampleRider is samplePose on the rider's mount. The rider may cross cells without itself moving at all.
func (p *publisher) sampleRider(e *Entity) (changed, final bool) {
	r := e.rare.ride
	inWorld := e.sampled
	e.Aboard(func() {
		e.sampled = r.sampled
		changed, final = e.samplePose(p.clock.Tick)
		r.sampled = e.sampled
		e.sampled = inWorld
	})
	e.sampled = e.position
	if e.cell != nil && !e.teleported && !e.cell.holds(&e.position) {
		p.grid.file(e)
	} else if e.cell != nil {
		e.noteSampled()
	}
	return changed, final
}

// relocate moves an entity to the cell that it is now in. A gateway that loses sight of the entity is told where
// it has gone only if the game's filter must judge that.
func (p *publisher) relocate(e *Entity, final bool, previous *pose.Pose) {
	sudden := e.cell == nil || e.teleported
	sameSpace := e.cell != nil && e.cell.space == e.space
	sameFrame := sameSpace && !e.reframed()
	p.before = append(p.before[:0], p.audiences.of(e)...)

	e.teleported = false
	if rare := e.rare; rare != nil {
		rare.reframed = false
		if !sameSpace {
			rare.history = pose.History{}
		}
		if rare.seat.seenMount != e.Mount() {
			rare.seat.seenMount = e.Mount()
			rare.ghosting.tellAllAgain()
		}
	}
	p.grid.file(e)

	tell := func(gateway *mesh.Link) {
		if sameFrame && slices.Contains(p.before, gateway) {
			gateway.Out = stream.AppendMove(gateway.Out, e.id, final, &e.update.Pose, previous)
		} else {
			gateway.Out = e.appendSnapshot(gateway.Out, sudden, 0)
		}
	}
	after := p.audiences.of(e)
	for _, gateway := range p.before {
		if slices.Contains(after, gateway) {
			continue
		}
		p.events.dropAfterEvents(e, gateway)
		if p.game.Filter != nil {
			tell(gateway)
		}
	}
	for _, gateway := range after {
		tell(gateway)
	}
}
