package search_test

import (
	"fmt"
	"testing"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/search"
)

// sought is the entity that every transcript is about, and generation the one that it has while it is here.
const (
	sought     wire.EntityID   = 7
	generation wire.Generation = 4
)

// world is a worker that has only a finder. It is the finder's search.Entities.
type world struct {
	*parttest.Worker
	finder *search.Finder

	status search.Status
	// justEnded says that the entity's life has ended in this tick.
	justEnded   bool
	ghostHolder wire.Node
}

func newWorld(t *testing.T, peers ...wire.Node) *world {
	w := &world{Worker: parttest.New(t, parttest.Options{Peers: peers})}
	w.finder = search.New(w.Clock, w.Mesh, w.Groups, w.Saver, w)
	w.Part = parttest.Part{
		WorkersChanged: w.finder.LoseWorkers,
		FromPeer:       w.take,
		AfterReply:     w.finder.AnswerAll,
		Check:          w.finder.Check,
	}
	return w
}

func (w *world) take(from *mesh.Link, m peer.Record) error {
	switch m := m.(type) {
	case peer.Where:
		w.finder.TakeWhere(from, m)
	case peer.Found:
		w.finder.TakeFound(from, m)
	case peer.Accepted:
		w.finder.TakeAccepted(from, m)
	default:
		return fmt.Errorf("a finder takes no %T", m)
	}
	return nil
}

func (w *world) Status(wire.EntityID) search.Status  { return w.status }
func (w *world) Has(wire.EntityID) bool              { return w.status != search.Absent || w.justEnded }
func (w *world) GhostHolder(wire.EntityID) wire.Node { return w.ghostHolder }

func (w *world) KeepForCaller(id wire.EntityID) wire.Generation {
	w.Note("e%d is kept for a caller", id)
	return generation
}

// locate has the next tick look for the entity.
func (w *world) locate() {
	w.Do(func() {
		switch at, gone := w.finder.Locate(sought); {
		case gone:
			w.Note("e7 is gone")
		case at == 0:
			w.Note("e7 is not found yet")
		default:
			w.Note("e7 is at %d", at)
		}
	})
}

// beginSearch runs the tick that asks workers 2 and 3.
func (w *world) beginSearch() {
	w.T.Helper()
	w.locate()
	w.Tick("e7 is not found yet", "to 2: Where e7, round 1", "to 3: Where e7, round 1")
}

// found returns the answer of a worker that is settled, and on the same tick as this one.
func (w *world) found(round uint64, at wire.Node, generation wire.Generation) peer.Found {
	return peer.Found{ID: sought, Round: round, At: at, Generation: generation, Settled: w.Mesh.View.Membership, Tick: w.Clock.Tick}
}

// nowhere returns the answer of such a worker, if it has never heard of the entity.
func (w *world) nowhere(round uint64) peer.Found { return w.found(round, 0, 0) }

// handOver sends the entity to a worker, where it has the next generation.
func (w *world) handOver(to wire.Node) { w.finder.NoteSent(w.Mesh.Peer(to), sought, generation+1) }
