package worker

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/causes"
)

// This file decides what is saved together, and what another worker must be sent first. Package causes says why.

const (
	// maxOwed is the most bytes of causes that go ahead of a call or a handover at once. With more, it is cheaper to wait
	// for a checkpoint, for up to shipPatience.
	maxOwed      = 256 << 10
	shipPatience = 500 * time.Millisecond
	// maxUnsaved limits the segments that pile up while the store is away. Beyond it, what would make more waits for the store.
	maxUnsaved = 64 << 20
	// hurryAbove is the size of the segments at which a checkpoint is hurried, so that they are not passed on further.
	hurryAbove = 64 << 10
	// recordGuess is about the size of a record that has not been encoded yet.
	recordGuess = 128
)

// member is an entity or an entry.
type member interface {
	causes.Member
	appendRecord(w *Worker, log []byte) []byte
}

type group = causes.Group[member]

// linking is a worker's groups, and what waits for them.
type linking struct {
	groups causes.Groups[member]
	// world is the group of all changes to keys and spaces, and of whatever should be saved soon. Every request has it.
	// pending is those changes, and the tombstones of entities.
	world   *group
	pending store.Segment

	// news are records for other workers that depend on the world's group. While they are held, so are calls and handovers.
	news     []news
	newsHeld bool
	// blockedFor counts the ticks in a row on which something has waited for a checkpoint.
	blockedFor wire.Tick
	blocked    bool
}

type news struct {
	to     *link
	op     byte
	record []byte
}

// join makes a member's group one with another, and returns that. recorded says whether the member has a record of its own.
func (w *Worker) join(m member, own **group, recorded bool, g *group) *group {
	if w.config.Ephemeral {
		return nil
	}
	listed := (*own).Open()
	g = w.linking.groups.Join(g, *own)
	if recorded && !listed {
		g = w.linking.groups.Add(g, m)
	}
	*own = g
	return g
}

// linkEntity has an entity saved together with a group. A transient one only passes the group on to what it affects.
func (w *Worker) linkEntity(e *Entity, g *group) *group {
	return w.join(e, &e.cause, !e.kind.Transient, g)
}

// linkAll is linkEntity for several, which then depend on each other too.
func (w *Worker) linkAll(entities []*Entity, g *group) *group {
	for _, e := range entities {
		g = w.linkEntity(e, g)
	}
	for _, e := range entities {
		e.cause = g
	}
	return g
}

// dependOn is linkEntity, unless the group is durable already.
func (w *Worker) dependOn(e *Entity, g *group) {
	g = w.linking.groups.Join(g, nil)
	if g != nil {
		w.linkEntity(e, g)
	}
}

// runCause returns the group of the run whose journal is being applied.
func (w *Worker) runCause() *group {
	j := &w.journal
	if j.linked {
		return j.cause
	}
	j.linked = true
	// A transient entity has no record that could tie the call to what comes of it.
	if c := w.current.call; c != nil {
		j.cause = w.linkCall(c, nil)
	}
	j.cause = w.linkAll(w.current.runners.all(), j.cause)
	return j.cause
}

// linkToWorld makes a group part of the world's, which the next request has.
func (w *Worker) linkToWorld(g *group) *group {
	l := &w.linking
	l.world = l.groups.Begin(l.groups.Join(l.world, g))
	return l.world
}

// linkRunToWorld is an effect, for a run that is to be saved together with a change to the store.
func (w *Worker) linkRunToWorld() { w.journal.cause = w.linkToWorld(w.runCause()) }

// hurry has an entity saved as soon as can be, as it is at the end of this tick or later.
func (w *Worker) hurry(e *Entity) {
	if w.saves(e) {
		w.linkToWorld(w.linkEntity(e, nil))
		w.saver.wantNow = true
	}
}

// pendingSegment returns the changes that are to be sealed with the world's group.
func (w *Worker) pendingSegment() *store.Segment {
	w.linkToWorld(nil)
	return &w.linking.pending
}

// seal encodes an open group's members. It must follow the Publish phase, so that each is as a tick has left it.
func (w *Worker) seal(g *group) {
	l := &w.linking
	if !g.Open() {
		return
	}
	l.groups.SealGroup(g, func(members []member) (s store.Segment) {
		if g.Same(l.world) {
			s = l.pending
			l.pending = store.Segment{}
		}
		for _, m := range members {
			s.Log = m.appendRecord(w, s.Log)
		}
		return s
	})
}

// mayShip reports whether what depends on a group may go to another worker in this tick. If not, it hurries a checkpoint.
func (w *Worker) mayShip(to *link, g *group) bool {
	l := &w.linking
	g = l.groups.Join(g, nil)
	if g == nil || w.config.Ephemeral {
		return true
	}
	if l.groups.Bytes() <= maxUnsaved {
		if l.blockedFor >= w.ticks(shipPatience) || w.owed(to, g) <= maxOwed {
			return true
		}
	} else if !l.blocked {
		w.Count("waiting for the store")
	}
	l.blocked = true
	w.linkToWorld(g)
	w.saver.wantNow = true
	return false
}

func (w *Worker) owed(to *link, g *group) int {
	l := &w.linking
	return g.Len()*recordGuess + l.groups.Owed(to.node, l.groups.Mark(g))
}

// ship sends another worker all that a group depends on.
func (w *Worker) ship(to *link, g *group) {
	if w.config.Ephemeral {
		return
	}
	groups := &w.linking.groups
	w.seal(g)
	groups.Send(to.node, groups.Mark(g), func(s *store.Segment) { to.out = s.Append(w.begin(to, opSegment)) })
}

// announce queues a record for another worker, to follow the changes that have been made to the store so far.
func (w *Worker) announce(to *link, op byte, record []byte) {
	w.linking.news = append(w.linking.news, news{to, op, record})
}

// holdNews decides whether this tick's news must wait for a checkpoint.
func (w *Worker) holdNews() {
	l := &w.linking
	l.newsHeld = len(l.news) > 0 && slices.ContainsFunc(w.peers, func(p *link) bool { return !w.mayShip(p, l.world) })
}

func (w *Worker) sendNews() {
	l := &w.linking
	if l.newsHeld {
		return
	}
	for _, n := range l.news {
		if w.links[n.to.node] == n.to {
			w.ship(n.to, l.world)
			n.to.out = append(w.begin(n.to, n.op), n.record...)
		}
	}
	l.news = nil
}

// endShipping follows the last of a tick's calls to mayShip.
func (w *Worker) endShipping() {
	l := &w.linking
	l.blockedFor++
	if !l.blocked {
		l.blockedFor = 0
	}
	l.blocked = false
	if l.groups.Bytes() > hurryAbove {
		w.saver.wantNow = true
	}
}
