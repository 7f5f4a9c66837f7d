package chaos_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/throng/throng/internal/lab/chaos"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/internal/worker/peer"
)

func TestNothingGoesWrongAndASeedReplays(t *testing.T) {
	result, violations := chaos.Run(1, 6, chaos.Sabotage{})
	if len(violations) > 0 || result.Handovers == 0 || result.Crashes == 0 || result.Trades == 0 || result.Hits == 0 ||
		result.Panics == 0 || result.Surveys == 0 || result.Postponed == 0 || result.Deploys == 0 || result.Wishes == 0 {
		t.Errorf("%+v: %+v", result, violations)
	}
	again, _ := chaos.Run(1, 6, chaos.Sabotage{})
	other, _ := chaos.Run(2, 1, chaos.Sabotage{})
	if again != result || other.Digest == result.Digest {
		t.Errorf("seeds 1, 1 and 2 gave %+v, %+v and %+v", result, again, other)
	}
}

func TestSeedsThatOnceFailed(t *testing.T) {
	for seed, what := range map[uint64]string{
		205: "inputs missed during a handover", 538: "a rider tied for rank", 700047: "a crash noted too late",
		348: "a rider that is not held, tied for rank", 842: "a client's own rider whose mount is dropped",
		937: "a recovery that tells of an upgrade step while that is being claimed",
	} {
		if _, violations := chaos.Run(seed, 1, chaos.Sabotage{}); len(violations) > 0 {
			t.Errorf("%s: %+v", what, violations)
		}
	}
}

// links tampers with what goes from one sort of node to another.
func links(fromWorker, toWorker bool, tamper func(n int, records []byte) []byte) chaos.Sabotage {
	n := 0
	return chaos.Sabotage{Records: func(from, to *sim.Node, records []byte) []byte {
		if fromWorker != (from.Worker != nil) || toWorker != (to.Worker != nil) {
			return records
		}
		n++
		return tamper(n, records)
	}}
}

func twice(_ int, records []byte) []byte { return slices.Concat(records, records) }

// toTwoWorkers has what a worker sends to one peer go to its next peer too.
func toTwoWorkers() chaos.Sabotage {
	var sender *sim.Node
	var sent []byte
	return chaos.Sabotage{Records: func(from, to *sim.Node, records []byte) []byte {
		if from.Worker == nil || to.Worker == nil {
			return records
		}
		if from == sender {
			sender = nil
			return slices.Concat(records, sent)
		}
		sender = from
		sent = slices.Clone(records)
		return records
	}}
}

func sometimesLost(n int, records []byte) []byte {
	if n%7 == 0 {
		return nil
	}
	return records
}

// someHandoversLost leaves the other records, since a worker that misses a ghost's change stops the run before an entity is missed.
func someHandoversLost(n int, records []byte) (kept []byte) {
	var reader peer.Reader
	for r := wire.NewReader(records); r.Len() > 0; {
		start := len(records) - r.Len()
		if _, isHandover := reader.Read(&r).(peer.Handover); !isHandover || n%7 != 0 {
			kept = append(kept, records[start:len(records)-r.Len()]...)
		}
	}
	return kept
}

// without loses some records of each checkpoint, once the world has started.
func without(lost func(store.Record) bool) chaos.Sabotage {
	filter := func(log []byte) (kept []byte) {
		for r := wire.NewReader(log); r.Len() > 0; {
			if record := store.ReadRecord(&r); !lost(record) {
				kept = record.Append(kept)
			}
		}
		return kept
	}
	return chaos.Sabotage{Request: func(request *store.Request) {
		request.Log = filter(request.Log)
		for i, s := range request.Segments {
			if !s.Started {
				thinned := *s
				thinned.Log = filter(s.Log)
				request.Segments[i] = &thinned
			}
		}
	}}
}

func everyThird(r store.Record) bool { return r.ID%3 == 0 }

// onlyOwnSegments has each worker save effects without their causes.
func onlyOwnSegments(request *store.Request) {
	request.Segments = slices.DeleteFunc(request.Segments, func(s *store.Segment) bool { return s.Origin != request.Worker })
}

// keepHalfARun hides the panics of a Tick from the worker.
func keepHalfARun(game *worker.Definition) {
	kind := game.KindOf(reflect.TypeFor[chaos.Trader]())
	tick := kind.Tick
	kind.Tick = func(e *worker.Entity, delta float64) {
		defer func() { _ = recover() }()
		tick(e, delta)
	}
}

func dropWhatItLacks(path string) func(*worker.Definition) {
	return func(game *worker.Definition) {
		if game.FindKind(reflect.TypeFor[chaos.OldRelic]()) != nil {
			game.Drop(path)
		}
	}
}

func TestEachCheckCanFail(t *testing.T) {
	for _, c := range []struct {
		invariant, fault string
		sabotage         chaos.Sabotage
	}{
		{chaos.Convergence, "a gateway misses records", links(true, false, sometimesLost)},
		{chaos.Order, "a gateway gets records twice", links(true, false, twice)},
		{chaos.Authority, "handovers are lost", links(true, true, someHandoversLost)},
		{chaos.Authority, "handovers are doubled", toTwoWorkers()},
		{chaos.Engine, "a worker is handed what it has", links(true, true, twice)},
		{chaos.Once, "a worker gets commands twice", links(false, true, twice)},
		{chaos.Durability, "the store drops records", without(everyThird)},
		{chaos.Gold, "the store keeps half of a trade", without(everyThird)},
		{chaos.Authority, "the store forgets keys", chaos.Sabotage{Request: func(request *store.Request) {
			for i, l := range request.Lookups {
				if l.Name.Kind != "" {
					request.Lookups[i].Name.Kind += fmt.Sprint(request.Number)
				}
			}
		}}},
		{chaos.Builds, "the old build drops a field", chaos.Sabotage{Game: dropWhatItLacks("Relic.Runes.Glow")}},
		{chaos.Builds, "the store forgets upgrade steps", chaos.Sabotage{Request: func(request *store.Request) {
			for i, key := range request.Claims {
				if key == store.UpgradeKey(key.Name) {
					request.Claims[i].Name += fmt.Sprint(request.Worker)
				}
			}
		}}},
		{chaos.WholeRuns, "a run that panics is kept", chaos.Sabotage{Game: keepHalfARun}},
		{chaos.Causes, "a worker does not save the causes that it is sent", chaos.Sabotage{Request: onlyOwnSegments}},
		{chaos.Causes, "the store drops calls", without(func(r store.Record) bool { return !record.IsEntity(r.ID) })},
		{chaos.OneWorld, "ghosts are lost", links(true, true, sometimesLost)},
		{chaos.Together, "a gateway misses that a rider has got off", links(true, false, sometimesLost)},
		{chaos.Secrecy, "the owner's fields go to all", chaos.Sabotage{Game: func(game *worker.Definition) {
			for i := range game.Schema.Kinds[0].Fields {
				game.Schema.Kinds[0].Fields[i].Owner = false
			}
		}}},
		{chaos.Bounds, "packets are padded past the budget", chaos.Sabotage{Game: func(game *worker.Definition) {
			game.Settings.ClientBandwidth = 10_000
			game.Schema.Game = string(make([]byte, 5000))
		}}},
	} {
		t.Run(c.fault, func(t *testing.T) {
			for seed := range uint64(10) {
				_, violations := chaos.Run(seed, 1, c.sabotage)
				if slices.ContainsFunc(violations, func(v chaos.Violation) bool { return v.Invariant == c.invariant }) {
					return
				}
			}
			t.Errorf("no run broke %s", c.invariant)
		})
	}
}
