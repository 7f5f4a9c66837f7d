package worker

import (
	"slices"
	"testing"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker/clock"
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
