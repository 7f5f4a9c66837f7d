package worker

import (
	"slices"
	"testing"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/quadtree"
	"github.com/throng/throng/settings"
)

func TestTheGridFilesEachEntityOnceAndForgetsEmptyCells(t *testing.T) {
	kind := &Kind{}
	g := grid{clock: &clock.Clock{}, game: &Definition{kinds: []*Kind{kind}}}
	g.setUp()
	world := g.space("")
	fileAt := func(e *Entity, x float64) {
		e.position = geom.Vec3{X: x}
		g.file(e)
		if err := g.check(); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(x int32, want ...*Entity) {
		t.Helper()
		if got := slices.Collect(world.cells[stream.Cell{X: x}].all()); !slices.Equal(got, want) {
			t.Errorf("cell %d has %d entities, want %d", x, len(got), len(want))
		}
	}
	a := &Entity{kind: kind, own: own{space: world}}
	b := &Entity{kind: kind, own: own{space: world}, settledSleep: untilWoken}
	visitor := &Entity{kind: kind, own: own{space: world, life: ghost}}

	fileAt(a, 0)
	fileAt(b, stream.CellSize-0.001)
	fileAt(visitor, 1)
	expect(0, a, b)

	fileAt(a, -0.001)
	expect(-1, a)
	expect(0, b)

	fileAt(b, stream.CellSize)
	expect(0)
	expect(1, b)

	for _, e := range []*Entity{a, b, visitor} {
		g.unfile(e)
	}
	if len(world.cells) > 0 {
		t.Errorf("%d empty cells are kept", len(world.cells))
	}
}

func TestACrowdHasATreeOnlyWhileItIsOftenSearched(t *testing.T) {
	kind := &Kind{}
	now := &clock.Clock{Settings: settings.Default()}
	g := grid{clock: now, game: &Definition{kinds: []*Kind{kind}}}
	g.setUp()
	var last *Entity
	for i := range 100 {
		at := geom.Vec3{X: float64(i) / 2}
		last = &Entity{kind: kind, id: wire.EntityID(i + 1), own: own{space: g.space(""), position: at}, sampled: at}
		g.file(last)
	}
	searchEvery := func(ticks wire.Tick) {
		for range 2 * scansPerTree {
			now.Tick += ticks
			var search nearSearch
			search.Begin(geom.Vec3{}, 1, quadtree.All, 0)
			g.searchAround(&search, kind, g.space(""), geom.Vec3{})
			g.forgetIdleTrees()
		}
	}

	searchEvery(30)
	if last.cell.trees != nil {
		t.Error("two searches a second have made a tree")
	}
	searchEvery(1)
	last.sampled.X++
	if g.check() == nil {
		t.Error("there is no tree, or the check misses a move that the tree was not told of")
	}
	last.noteSampled()
	if err := g.check(); err != nil {
		t.Error(err)
	}
	now.Tick += now.Ticks(treeLife) + 1
	g.forgetIdleTrees()
	if last.cell.trees != nil || len(g.trees) > 0 {
		t.Error("an idle tree is kept")
	}
}
