package saving

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

const (
	// maxOwed is the most bytes of causes that go ahead of a call or a handover at once. With more, it is cheaper to wait
	// for a checkpoint, for up to shipPatience.
	maxOwed      = 256 << 10
	shipPatience = 500 * time.Millisecond
	// maxUnsaved limits the segments that pile up while the store is away. Beyond it, what would make more segments waits for the store.
	maxUnsaved = 64 << 20
	// hurryAbove is the size of the segments at which a checkpoint is hurried, so that they are not passed on further.
	hurryAbove = 64 << 10
	// recordGuess is about the size of a record that has not been encoded yet.
	recordGuess = 128
)

// news is an encoded record that waits to be sent to another worker.
type news struct {
	to     *mesh.Link
	record []byte
}

// MayShip reports whether what depends on a group may go to another worker in this tick. If not, it hurries a checkpoint.
func (gs *Groups) MayShip(to *mesh.Link, g *Group) bool {
	g = gs.groups.Join(g, nil)
	if g == nil || gs.ephemeral {
		return true
	}
	storeIsBehind := gs.groups.Bytes() > maxUnsaved
	switch {
	case storeIsBehind && !gs.blocked:
		gs.faults.Count("waiting for the store")
	case storeIsBehind:
	case gs.blockedFor >= gs.clock.Ticks(shipPatience), gs.owed(to, g) <= maxOwed:
		return true
	}
	gs.blocked = true
	gs.LinkToWorld(g)
	gs.Hurry()
	return false
}

// owed returns about how many bytes Ship would send.
func (gs *Groups) owed(to *mesh.Link, g *Group) int {
	return g.Len()*recordGuess + gs.groups.Owed(to.Node, gs.groups.Mark(g))
}

// Ship sends another worker all that a group depends on.
func (gs *Groups) Ship(to *mesh.Link, g *Group) {
	if gs.ephemeral {
		return
	}
	gs.seal(g)
	gs.groups.Send(to.Node, gs.groups.Mark(g), func(s *store.Segment) { to.Send(peer.Segment{Segment: s}) })
}

// EndShipping follows the last of a tick's calls to MayShip.
func (gs *Groups) EndShipping() {
	if gs.blocked {
		gs.blockedFor++
	} else {
		gs.blockedFor = 0
	}
	gs.blocked = false
	if gs.groups.Bytes() > hurryAbove {
		gs.Hurry()
	}
}

// Announce queues a record for another worker, to follow the changes that have been made to the store so far.
func (gs *Groups) Announce(to *mesh.Link, m peer.Record) {
	gs.news = append(gs.news, news{to: to, record: m.Append(nil)})
}

// AnnounceToAll is Announce for every other worker.
func (gs *Groups) AnnounceToAll(m peer.Record) {
	for _, p := range gs.mesh.Peers {
		gs.Announce(p, m)
	}
}

// HasNews reports whether any announced record has yet to be sent.
func (gs *Groups) HasNews() bool { return len(gs.news) > 0 }

// DecideOnNews decides whether this tick's announced records must wait for a checkpoint.
func (gs *Groups) DecideOnNews() {
	mustWait := func(p *mesh.Link) bool { return !gs.MayShip(p, gs.world) }
	gs.newsHeld = gs.HasNews() && slices.ContainsFunc(gs.mesh.Peers, mustWait)
}

// NewsHeld reports whether announced records are waiting for a checkpoint. No call or handover may then overtake them.
func (gs *Groups) NewsHeld() bool { return gs.newsHeld }

// SendNews sends the announced records, each after its causes, unless they are held.
func (gs *Groups) SendNews() {
	if gs.newsHeld {
		return
	}
	for _, n := range gs.news {
		if gs.mesh.IsLive(n.to) {
			gs.Ship(n.to, gs.world)
			n.to.Out = append(n.to.Begin(), n.record...)
		}
	}
	gs.news = nil
}

// TakeSegment takes causes that another worker has shipped. This worker's next request has them.
func (gs *Groups) TakeSegment(from *mesh.Link, m peer.Segment) {
	gs.groups.Chain.Add(from.Node, m.Segment)
}

// TakeWritten forgets the segments that another worker has written itself.
func (gs *Groups) TakeWritten(from *mesh.Link, m peer.Written) {
	gs.groups.WrittenBy(from.Node, m.Number)
}

// LoseWorkers forgets what was sent to the workers that are gone.
func (gs *Groups) LoseWorkers() { gs.groups.Lose(gs.mesh.View.Gone) }

// cut seals the world's group, and returns the segments for a request.
func (gs *Groups) cut() []*store.Segment {
	gs.seal(gs.world)
	gs.hurried = false
	return gs.groups.Cut()
}

func (gs *Groups) sealAll() { gs.seal(gs.groups.JoinAll()) }

// written follows the reply to the last cut.
func (gs *Groups) written() {
	if own := gs.groups.Written(); own != 0 {
		gs.mesh.Broadcast(peer.Written{Number: own})
	}
}
