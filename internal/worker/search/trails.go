package search

import (
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// NoteSent follows the sending of an entity to another worker, where the entity will have a generation.
func (f *Finder) NoteSent(to *mesh.Link, id wire.EntityID, generation wire.Generation) {
	f.trails[id] = trail{at: to.Node, generation: generation, until: clock.Never}
	delete(f.results, id)
	f.sent[to.Node]++
	f.unaccepted[to.Node]++
}

// Accept tells a worker that an entity which it has sent is here.
func (f *Finder) Accept(from *mesh.Link, id wire.EntityID, generation wire.Generation) {
	from.Send(peer.Accepted{ID: id, Generation: generation, Tick: f.clock.Tick})
	f.accepted[from.Node]++
}

// TakeAccepted lets an entity's trail expire, since the worker that has the entity now answers for it.
func (f *Finder) TakeAccepted(from *mesh.Link, m peer.Accepted) {
	f.unaccepted[from.Node]--
	if t := f.trails[m.ID]; t.generation == m.Generation {
		t.until = max(m.Tick, f.clock.Tick) + TrailTicks
		f.trails[m.ID] = t
	}
}

// AwaitsAcceptance reports whether a worker has been sent any entity that it has yet to accept.
func (f *Finder) AwaitsAcceptance(p *mesh.Link) bool { return f.unaccepted[p.Node] > 0 }

// Handovers returns how many entities this worker has sent to each other worker, and accepted from each. The maps stay the finder's.
func (f *Finder) Handovers() (sent, accepted map[wire.Node]int) { return f.sent, f.accepted }

// NoteParked follows the putting away of an entity. It keeps callers from looking in the store before the entity is there.
func (f *Finder) NoteParked(id wire.EntityID, generation wire.Generation) {
	if len(f.mesh.Peers) == 0 {
		return
	}
	f.trails[id] = trail{at: f.mesh.Self, generation: generation + 1, until: clock.Never}
	f.saver.WhenDurable(func() { f.NoteEnded(id, generation) })
}

// NoteEnded has an entity's trail end here, so that the older trails on other workers count for nothing.
func (f *Finder) NoteEnded(id wire.EntityID, generation wire.Generation) {
	// The entity may have come back from the store, and gone on, since it was put away.
	if f.trails[id].generation <= generation+1 {
		f.trails[id] = trail{generation: generation + 1, until: f.clock.Tick + 2*TrailTicks}
	}
}
