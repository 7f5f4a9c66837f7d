package saving_test

import (
	"strings"
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// world is a worker that has only its groups and its saver.
type world struct{ *parttest.Worker }

func newWorld(t *testing.T, peers ...wire.Node) world {
	return world{parttest.New(t, parttest.Options{Peers: peers})}
}

func entity(id wire.EntityID, state string) *parttest.Entity {
	return &parttest.Entity{ID: id, State: state}
}

// largeEntity returns an entity whose state takes some KiB.
func largeEntity(id wire.EntityID, kib int) *parttest.Entity {
	return entity(id, strings.Repeat("x", kib<<10))
}

// change leaves entities for the next whole checkpoint.
func (w world) change(entities ...*parttest.Entity) {
	w.Archive.Changed = append(w.Archive.Changed, entities...)
}

// link puts entities in one group, as a call or a spawn would.
func (w world) link(entities ...*parttest.Entity) (g *saving.Group) {
	for _, e := range entities {
		g = w.Link(e, g)
	}
	return g
}

// save does what an entity's Save does.
func (w world) save(e *parttest.Entity) {
	w.Groups.LinkToWorld(w.link(e))
	w.Saver.WhenDurable(func() { w.Note("e%d is durable", e.ID) })
}

// ship has the next tick send a worker a group's causes, if they may go.
func (w world) ship(to wire.Node, g *saving.Group) {
	w.Do(func() {
		if w.Groups.MayShip(w.Mesh.Peer(to), g) {
			w.Groups.Ship(w.Mesh.Peer(to), g)
		} else {
			w.Note("must wait")
		}
	})
}

// segmentOf2 returns a segment of worker 2's that has one entity.
func segmentOf2(number uint64, e *parttest.Entity) peer.Segment {
	return peer.Segment{Segment: &store.Segment{Origin: 2, Number: number, Log: e.AppendRecord(nil, nil)}}
}
