package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// wholeAt returns a record whose fields are named after its tick.
func wholeAt(generation wire.Generation, tick wire.Tick) Record {
	e := record.Entity{Fields: record.Value{Layout: 7, Data: fmt.Append(nil, "whole ", tick)}, Tick: tick}
	return Record{ID: 1, Generation: generation, Tick: tick, Data: e.Append(nil)}
}

// additionAt returns an addition whose delta is named after its base and its tick.
func additionAt(generation wire.Generation, base, tick wire.Tick) Record {
	head := record.Entity{Fields: record.Value{Layout: 7}, Tick: tick}
	data := record.Addition{Base: base, Delta: fmt.Appendf(nil, "%d-%d", base, tick)}.Append(nil)
	return Record{ID: 1, Generation: generation, Tick: tick, Data: head.Append(data)}
}

// logOf returns a store with a row for each record.
func logOf(t *testing.T, records []Record, compacts bool) *Store {
	t.Helper()
	s, _, err := Open(&Memory{}, "game")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		change(t, s, func(t *txn) { t.appendRecords([]Record{r}) })
		if compacts {
			compactNow(t, s)
		}
	}
	return s
}

func change(t *testing.T, s *Store, work func(*txn)) {
	t.Helper()
	err := s.update(func(t *txn) error {
		work(t)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func compactNow(t *testing.T, s *Store) {
	t.Helper()
	if err := s.Compact(-1 << 30); err != nil {
		t.Fatal(err)
	}
}

func expectLive(t *testing.T, s *Store, want string) {
	t.Helper()
	live, err := s.Live()
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, kept := range live {
		e, err := record.ParseEntity(kept.Data)
		if err != nil || e.Tick != kept.Tick {
			t.Errorf("the record of tick %d has the head of tick %d, and the error %v", kept.Tick, e.Tick, err)
		}
		fmt.Fprintf(&got, "%s %s", e.Fields.Data, e.Deltas)
	}
	if got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

func TestAnAdditionCountsOnlyOnTopOfItsBase(t *testing.T) {
	tombstone := Record{ID: 1, Generation: 1, Tick: 3}
	for name, c := range map[string]struct {
		log  []Record
		want string
	}{
		"in order":                 {[]Record{wholeAt(0, 1), additionAt(0, 1, 2), additionAt(0, 2, 3)}, "whole 1 [1-2 2-3]"},
		"two with one base":        {[]Record{wholeAt(0, 1), additionAt(0, 1, 2), additionAt(0, 1, 3)}, "whole 1 [1-2 1-3]"},
		"an overtaken addition":    {[]Record{wholeAt(0, 1), additionAt(0, 1, 3), additionAt(0, 1, 2)}, "whole 1 [1-3]"},
		"a later whole record":     {[]Record{wholeAt(0, 1), additionAt(0, 1, 2), wholeAt(0, 3), additionAt(0, 2, 4)}, "whole 3 [2-4]"},
		"no record at all":         {[]Record{additionAt(0, 1, 2)}, ""},
		"a missing base":           {[]Record{wholeAt(0, 1), additionAt(0, 2, 3), additionAt(0, 3, 4)}, "whole 1 []"},
		"a later generation":       {[]Record{wholeAt(0, 1), additionAt(2, 1, 2)}, "whole 1 []"},
		"an earlier generation":    {[]Record{wholeAt(0, 1), wholeAt(2, 2), additionAt(0, 1, 3)}, "whole 2 []"},
		"a tombstone between them": {[]Record{wholeAt(0, 1), additionAt(0, 1, 2), tombstone, additionAt(0, 2, 3)}, ""},
	} {
		for _, compacts := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", compacted: ", compacts), func(t *testing.T) { expectLive(t, logOf(t, c.log, compacts), c.want) })
		}
	}
}

func TestADamagedRowLeavesAnEntityAsItWasAtOneMoment(t *testing.T) {
	log := []Record{wholeAt(0, 1), additionAt(0, 1, 2), additionAt(0, 1, 3), additionAt(0, 3, 4)}
	for row, want := range []string{"", "whole 1 [1-3 3-4]", "whole 1 [1-2]", "whole 1 [1-2 1-3]"} {
		s := logOf(t, log, false)
		change(t, s, func(t *txn) { t.Put(logBucket, t.Scan(logBucket)[row].Key, []byte("damaged")) })
		expectLive(t, s, want)

		compactNow(t, s)
		expectLive(t, s, want)
		change(t, s, func(tx *txn) {
			if tx.world.Damages != 1 {
				t.Errorf("workers are told of %d damaged rows", tx.world.Damages)
			}
		})
	}
}
