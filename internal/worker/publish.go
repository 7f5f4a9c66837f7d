package worker

import (
	"slices"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// publishAll finds what has changed in each touched entity, encodes that once, and copies it to the gateways
// and the workers that know the entity. Changes come first, then events, then despawns.
func (w *Worker) publishAll() {
	var ended, roused []*Entity
	for _, e := range w.touched {
		if e.life == handed {
			continue
		}
		w.endTickOf(e)
		switch {
		case e.life >= despawned:
			ended = append(ended, e)
		case e.hookDue():
			w.wait(e)
		case e.sleep == untilWatched && e.cell != nil && len(e.watchedCell().watchers) > 0:
			roused = append(roused, e)
		}
	}
	w.toConclude = w.shrunk(w.toConclude)
	w.touched = w.shrunk(w.touched)
	w.touched = slices.Delete(w.touched, 0, len(w.touched))
	w.tellCrews()
	w.publishNotices()
	for _, e := range w.parting {
		w.record = stream.AppendDrop(w.record[:0], e.id)
		w.tell(e.rare.parting)
		e.rare.parting = e.rare.parting[:0]
	}
	w.parting = slices.Delete(w.parting, 0, len(w.parting))
	for _, e := range ended {
		w.record = stream.AppendDrop(w.record[:0], e.id)
		w.tell(w.audience(e, 0))
		w.unghost(e, 0)
		w.logEnd(e)
		w.remove(e)
	}
	for _, e := range roused {
		w.rouse(e)
	}
}

// shrunk lets go of a list's memory if that is far more than this tick has needed, as it is after a world's start.
func (w *Worker) shrunk(list []*Entity) []*Entity {
	if cap(list) > 4096+16*len(w.touched) {
		return append([]*Entity(nil), list...)
	}
	return list
}

// endTickOf commits an entity, and publishes it unless nobody may see it yet.
func (w *Worker) endTickOf(e *Entity) {
	var changed []bool
	if e.ran {
		if w.config.Checks {
			w.audit(e)
		}
		changed = w.commit(e)
	}
	if e.life.born() && !e.visiting {
		w.publish(e, changed)
	}
	if w.saves(e) && e.life < despawned {
		w.noteChange(e)
	}
	e.touched = false
	e.ran = false
	e.steered = false
	e.ranFor = 0
}

// publish is given which of the entity's carried fields may have changed, or nil if none has.
func (w *Worker) publish(e *Entity, changed []bool) {
	w.record = w.record[:0]
	if e.cell == nil {
		w.publishFields(e, nil)
	} else if changed != nil {
		w.publishFields(e, changed)
	}
	if e.rateChanged {
		w.record = e.rate().Append(w.record)
		e.rateChanged = false
	}
	previous := e.update.Pose
	var moved, final bool
	rides := e.crewed && e.rare.ride != nil && e.rare.crew != nil
	if rides {
		moved, final = w.sampleRider(e)
	} else {
		moved, final = w.samplePose(e)
	}
	relocating := moved && (e.cell == nil || e.teleported || !e.cell.holds(&e.position))
	if moved {
		e.update.Tick = w.tick
	}
	if len(w.record) > 0 {
		w.tell(w.audience(e, 0))
	}
	if moved && !relocating {
		// A move is so short that writing it for each gateway is quicker than copying it.
		for _, l := range w.audience(e, 0) {
			l.out = stream.AppendMove(l.out, e.id, final, &e.update.Pose, &previous)
		}
	}
	if relocating {
		w.relocate(e, final, &previous)
	}
	if rides && e.kind.Shape != nil {
		w.recordRider(e)
	} else if moved && e.kind.Shape != nil {
		w.recordPose(e, &e.update)
	}
	if e.steered && e.rare.inputs.expected.due {
		e.Aboard(func() { w.correct(e, &e.rare.inputs.expected) })
	}
	e.noteSeen()
	if e.wheelInterval() != e.onWheel {
		w.schedule(e)
	}
	if len(w.peers) > 0 && e.life < despawned {
		w.mindSeams(e, changed != nil)
	}
}

// relocate moves an entity to the cell that it is now in. A gateway that loses sight of it is told where to only
// if the game's filter must judge that.
func (w *Worker) relocate(e *Entity, final bool, previous *pose.Pose) {
	sudden := e.cell == nil || e.teleported
	sameSpace := e.cell != nil && e.cell.space == e.space
	before := w.audience(e, 0)
	sameFrame := sameSpace && !e.reframed()
	e.teleported = false
	if e.reframed() {
		e.rare.reframed = false
	}
	if !sameSpace && e.rare != nil {
		e.rare.history = pose.History{}
	}
	if e.SeenMount() != e.Mount() {
		e.rare.sampledOn = e.Mount()
		e.rare.ghostedIn = nil // its ghosts must hear
	}
	w.leaveCell(e)
	w.enterCell(e)
	after := w.audience(e, 1)
	tell := func(l *link) {
		if sameFrame && slices.Contains(before, l) {
			l.out = stream.AppendMove(l.out, e.id, final, &e.update.Pose, previous)
		} else {
			l.out = w.appendSnapshot(l.out, e, sudden, 0)
		}
	}
	for _, l := range before {
		if slices.Contains(after, l) {
			continue
		}
		w.part(e, l)
		if w.game.Filter != nil {
			tell(l)
		}
	}
	for _, l := range after {
		tell(l)
	}
}

func (e *Entity) rate() stream.Rate {
	return stream.Rate{ID: e.id, Priority: e.priority, UpdateInterval: e.interval}
}

func (w *Worker) appendSnapshot(b []byte, e *Entity, sudden bool, from wire.Node) []byte {
	m := stream.Snapshot{
		Rate: e.rate(), Generation: e.generation, From: from, Kind: e.kind.index, Owner: e.Owner(), Space: e.cell.space.Name, Mount: e.SeenMount(),
		// The wheel uses the phase's high bits. Other bits keep a window from starting with a run.
		Phase: uint16(e.phase >> 8), Sudden: sudden, Update: e.update, Fields: e.published,
	}
	b = m.Append(b)
	for i := 0; e.rare != nil && i < len(e.rare.feeds); i++ {
		b = append(b, e.rare.feeds[i].log...)
	}
	return b
}
