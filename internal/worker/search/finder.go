package search

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

const (
	// TrailTicks is how long a worker remembers where an entity went, after the entity is known to have got there.
	// While all the answers to a search come within that span, a live entity is in one of them.
	TrailTicks = 600
	// foundTicks is how long the result of a search is trusted.
	foundTicks = 60
)

// Status is what a worker has of an entity.
type Status uint8

const (
	// Absent is an entity that the worker does not have, or whose life has ended in this tick.
	Absent Status = iota
	// Live is one that takes calls.
	Live
	// Parking is one that is on its way to the store, where it must not be looked for yet.
	Parking
)

// Entities is what a Finder needs of the worker's entities.
type Entities interface {
	Status(id wire.EntityID) Status
	// Has reports whether the worker has an entity at all, even one whose life has ended in this tick.
	Has(id wire.EntityID) bool
	// GhostHolder returns the worker that has the entity of a ghost, or 0 if there is no such ghost.
	GhostHolder(id wire.EntityID) wire.Node
	// KeepForCaller keeps an entity here for a few ticks, so that a call cannot chase it for ever. It returns the entity's generation.
	KeepForCaller(id wire.EntityID) wire.Generation
}

// Finder is one worker's knowledge of where entities are.
type Finder struct {
	clock    *clock.Clock
	mesh     *mesh.Mesh
	groups   *saving.Groups
	saver    *saving.Saver
	entities Entities

	// trails say where entities went from this worker, and results where searches have found them.
	trails, results map[wire.EntityID]trail
	searches        map[wire.EntityID]*search
	lastRound       uint64
	// questions are other workers' searches, which this worker answers later in the tick.
	questions []question

	// These count handovers, by the other worker.
	sent, accepted, unaccepted map[wire.Node]int
}

// trail is where an entity went. With no worker, the entity is gone.
type trail struct {
	at         wire.Node
	generation wire.Generation
	until      wire.Tick
}

// search is a question that is out with every other worker.
type search struct {
	round uint64
	// unanswered counts the workers that have yet to answer.
	unanswered int
	// newest is the trail of the highest generation so far.
	newest                  trail
	firstAnswer, lastAnswer wire.Tick
	// unsettled says that some worker could not yet rule out that the entity will be restored.
	unsettled bool
}

type question struct {
	from *mesh.Link
	peer.Where
}

// New returns a finder that knows of no entity.
func New(c *clock.Clock, m *mesh.Mesh, groups *saving.Groups, saver *saving.Saver, entities Entities) *Finder {
	return &Finder{
		clock:      c,
		mesh:       m,
		groups:     groups,
		saver:      saver,
		entities:   entities,
		trails:     map[wire.EntityID]trail{},
		results:    map[wire.EntityID]trail{},
		searches:   map[wire.EntityID]*search{},
		sent:       map[wire.Node]int{},
		accepted:   map[wire.Node]int{},
		unaccepted: map[wire.Node]int{},
	}
}

// Locate returns the worker that probably has an entity, or says that no worker has it. While it searches, it returns neither.
func (f *Finder) Locate(id wire.EntityID) (at wire.Node, gone bool) {
	status := f.entities.Status(id)
	switch {
	case status == Live:
		return f.mesh.Self, false
	case status == Parking:
		return 0, false
	case len(f.mesh.Peers) == 0:
		return 0, f.mesh.IsSettled()
	case f.searches[id] != nil:
		return 0, false
	}

	result, searched := f.results[id]
	switch {
	case !searched || result.until < f.clock.Tick:
		at = cmp.Or(f.entities.GhostHolder(id), f.trails[id].at)
	case result.at == 0:
		return 0, true
	default:
		at = result.at
	}
	if p := f.mesh.Peer(at); p == nil || p.IsRetired() {
		f.Search(id)
		return 0, false
	}
	return at, false
}

// Search asks every worker about an entity, unless that is under way.
func (f *Finder) Search(id wire.EntityID) {
	if f.searches[id] != nil || len(f.mesh.Peers) == 0 {
		return
	}
	f.lastRound++
	delete(f.results, id)
	f.searches[id] = &search{
		round:       f.lastRound,
		unanswered:  len(f.mesh.Peers),
		newest:      f.trails[id],
		firstAnswer: f.clock.Tick,
		lastAnswer:  f.clock.Tick,
		unsettled:   !f.mesh.IsSettled(),
	}
	f.mesh.Broadcast(peer.Where{ID: id, Round: f.lastRound})
}

// TakeWhere keeps another worker's question for AnswerAll.
func (f *Finder) TakeWhere(from *mesh.Link, m peer.Where) {
	f.questions = append(f.questions, question{from: from, Where: m})
}

// AnswerAll answers the other workers' questions. It must follow all of this tick's arrivals.
func (f *Finder) AnswerAll() {
	for _, q := range f.questions {
		t := f.trails[q.ID]
		if f.entities.Status(q.ID) != Absent {
			t = trail{at: f.mesh.Self, generation: f.entities.KeepForCaller(q.ID)}
		}
		answer := peer.Found{ID: q.ID, Round: q.Round, At: t.at, Generation: t.generation, Settled: f.mesh.Settled(), Tick: f.clock.Tick}
		if t.at != 0 {
			q.from.Send(answer)
		} else {
			// The entity may have despawned here, and nobody must act on that unless it is saved too.
			f.groups.Announce(q.from, answer)
		}
	}
	f.questions = f.questions[:0]
}

// TakeFound takes one worker's answer. A search ends when a worker has the entity, or when all have answered.
func (f *Finder) TakeFound(from *mesh.Link, m peer.Found) {
	s := f.searches[m.ID]
	if s == nil || s.round != m.Round {
		return
	}
	s.add(m, f.mesh.View.Membership)
	senderHasIt := m.At == from.Node
	if s.unanswered > 0 && !senderHasIt {
		return
	}

	delete(f.searches, m.ID)
	switch {
	case senderHasIt:
		f.results[m.ID] = trail{at: m.At, until: f.clock.Tick + foundTicks}
	case f.entities.Has(m.ID):
	case f.provesGone(s):
		f.results[m.ID] = trail{until: f.clock.Tick + 1}
	default:
		f.Search(m.ID)
	}
}

func (s *search) add(m peer.Found, membership uint64) {
	s.unanswered--
	if m.Generation > s.newest.generation {
		s.newest = trail{at: m.At, generation: m.Generation}
	}
	s.firstAnswer = min(s.firstAnswer, m.Tick)
	s.lastAnswer = max(s.lastAnswer, m.Tick)
	if m.Settled != membership {
		s.unsettled = true
	}
}

// provesGone reports whether a search that every worker has answered shows that none has the entity.
func (f *Finder) provesGone(s *search) bool {
	// A trail to a worker that is gone leads nowhere, once all that the worker had has been restored.
	leadsNowhere := s.newest.at == 0 || f.mesh.View.Gone(s.newest.at)
	timely := s.lastAnswer-s.firstAnswer < TrailTicks/2
	return leadsNowhere && timely && !s.unsettled
}

// Arrived follows an entity's coming to this worker, and reports whether a search for the entity was under way.
func (f *Finder) Arrived(id wire.EntityID) (wasSought bool) {
	wasSought = f.searches[id] != nil
	delete(f.searches, id)
	delete(f.trails, id)
	return wasSought
}

// LoseWorkers follows a change of workers. Every search must start again, since a recovery may move any entity.
func (f *Finder) LoseWorkers() {
	clear(f.searches)
	clear(f.results)
	for id, t := range f.trails {
		if t.until == clock.Never && f.mesh.View.Gone(t.at) {
			t.until = f.clock.Tick + TrailTicks
			f.trails[id] = t
		}
	}
	maps.DeleteFunc(f.unaccepted, func(n wire.Node, _ int) bool { return f.mesh.View.Gone(n) })
}

// Forget drops the trails and results that have expired.
func (f *Finder) Forget() {
	expired := func(_ wire.EntityID, t trail) bool { return t.until < f.clock.Tick }
	maps.DeleteFunc(f.trails, expired)
	maps.DeleteFunc(f.results, expired)
}

// Check returns an error if a search could never end, or a handover has been accepted twice.
func (f *Finder) Check() error {
	for id, s := range f.searches {
		if s.unanswered <= 0 || s.unanswered > len(f.mesh.Peers) {
			return fmt.Errorf("the search for entity %d waits for %d of %d workers", id, s.unanswered, len(f.mesh.Peers))
		}
	}
	for n, count := range f.unaccepted {
		if count < 0 {
			return fmt.Errorf("worker %d has accepted more entities than it was sent", n)
		}
	}
	return nil
}
