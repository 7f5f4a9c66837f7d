package watch

import (
	"errors"
	"slices"
	"testing"
	"unique"

	"github.com/throng/throng/geom"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

var (
	town = unique.Make("town")
	cave = unique.Make("cave")
)

// script runs the three kinds of watch against worker 1.
type script struct {
	Transcript
	t         *testing.T
	workers   *outbox.Workers
	cells     *Cells
	follows   *Follows
	onlookers *Onlookers
}

func newScript(t *testing.T) *script {
	workers := outbox.New()
	workers.Add(1)
	return &script{t: t, workers: workers, cells: NewCells(workers), follows: NewFollows(workers), onlookers: NewOnlookers(workers)}
}

// sent compares the records that the workers have been sent since the last call.
func (s *script) sent(want ...string) {
	s.t.Helper()
	for _, box := range s.workers.All() {
		s.AddRecords(box.Worker, s.workers.Take(box.Worker))
	}
	s.Expect(s.t, want...)
}

func row(space replica.Space, xs ...int32) (cells []replica.Cell) {
	for _, x := range xs {
		cells = append(cells, replica.Cell{Space: space, Cell: stream.Cell{X: x}})
	}
	return cells
}

func ids(all ...wire.EntityID) []wire.EntityID { return all }

func TestACellIsWatchedFromItsFirstClientToItsLast(t *testing.T) {
	s := newScript(t)
	s.cells.Replace(nil, row(town, 1, 2))
	s.sent("worker 1 <- watch town {1 0}", "worker 1 <- watch town {2 0}")

	// The client walks on. The cell that it keeps is not dropped in between.
	s.cells.Replace(row(town, 1, 2), row(town, 2, 3))
	s.sent("worker 1 <- watch town {3 0}", "worker 1 <- watch town {1 0} off")

	// A second client comes, and the first goes.
	s.cells.Replace(nil, row(town, 3))
	s.sent()
	s.cells.Replace(row(town, 2, 3), nil)
	s.sent("worker 1 <- watch town {2 0} off")
	Must(t, s.cells.Check(slices.Values([][]replica.Cell{row(town, 3)})))
}

func TestAnEntityIsFollowedFromItsFirstSubscriberToItsLast(t *testing.T) {
	s := newScript(t)
	s.follows.Replace(nil, ids(7))
	s.follows.Replace(ids(7), ids(7, 8))
	s.follows.Replace(nil, ids(8))
	s.sent("worker 1 <- follow 7", "worker 1 <- follow 8")

	s.follows.Replace(ids(7, 8), nil)
	s.sent("worker 1 <- follow 7 off")
	Equal(t, "7 is followed", s.follows.Has(7), false)
	Equal(t, "8 is followed", s.follows.Has(8), true)
}

func TestANewWorkerIsToldOfEveryWatchInOrder(t *testing.T) {
	s := newScript(t)
	s.cells.Replace(nil, slices.Concat(row(town, 2, 1), row(cave, 5)))
	s.follows.Replace(nil, ids(9, 7, 8))
	s.workers.Take(1)

	box := s.workers.Add(2)
	s.cells.Introduce(box)
	s.follows.Introduce(box)
	s.sent(
		"worker 2 <- watch cave {5 0}",
		"worker 2 <- watch town {1 0}",
		"worker 2 <- watch town {2 0}",
		"worker 2 <- follow 7",
		"worker 2 <- follow 8",
		"worker 2 <- follow 9",
	)
}

func TestASpaceThatLosesItsOnlookersIsReportedOnceMore(t *testing.T) {
	s := newScript(t)
	s.onlookers.Add(town, geom.Vec3{X: 1})
	s.onlookers.Add(cave, geom.Vec3{X: 2})
	s.onlookers.Add(town, geom.Vec3{X: 3})
	s.onlookers.Report(15)
	s.sent("worker 1 <- onlookers town [{1 0 0} {3 0 0}]", "worker 1 <- onlookers cave [{2 0 0}]")
	Equal(t, "due on tick 14", s.onlookers.Due(14), false)
	Equal(t, "due on tick 15", s.onlookers.Due(15), true)

	s.onlookers.Add(cave, geom.Vec3{X: 4})
	s.onlookers.Report(30)
	s.sent("worker 1 <- onlookers town []", "worker 1 <- onlookers cave [{4 0 0}]")

	s.onlookers.Add(cave, geom.Vec3{X: 5})
	s.onlookers.Report(45)
	s.sent("worker 1 <- onlookers cave [{5 0 0}]")
}

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	sound := func(t *testing.T) *script {
		s := newScript(t)
		s.cells.Replace(nil, row(town, 1))
		s.follows.Replace(nil, ids(7))
		s.onlookers.Add(town, geom.Vec3{})
		return s
	}
	check := func(s *script) error {
		cells := slices.Values([][]replica.Cell{row(town, 1)})
		subscriptions := slices.Values([][]wire.EntityID{ids(7)})
		return errors.Join(s.cells.Check(cells), s.follows.Check(subscriptions), s.onlookers.Check())
	}
	CheckFinds(t, sound, check, map[string]func(*script){
		"is counted 2 times":          func(s *script) { s.cells.Replace(nil, row(town, 1)) },
		"2 cell counts are kept":      func(s *script) { s.cells.Replace(nil, row(cave, 1)) },
		"entity 7 is counted 0 times": func(s *script) { s.follows.Replace(ids(7), nil) },
		"2 are in the index":          func(s *script) { s.onlookers.index[cave] = 1 },
		"not where the index says":    func(s *script) { s.onlookers.index[town] = 1 },
	})
}
