package worker_test

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"math"
	"testing"

	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// savedBeasts returns the records of a world that has run and stopped.
func savedBeasts(f *testing.F, game *worker.Definition) (records []store.Record) {
	db := &store.Memory{}
	w, err := sim.New(game, sim.Config{Database: db, Report: func(_ string, err error) { f.Error(err) }})
	must(f, err)
	for range 8 {
		must(f, w.Step())
	}
	for w.Stop(); !w.Stopped(); {
		must(f, w.Step())
	}
	must(f, w.Store.Compact(-math.MaxInt32))
	must(f, db.Update(func(tx store.Tx) error {
		for r := wire.NewReader(tx.Scan("log")[0].Value[4:]); r.Len() > 0; {
			if saved := store.ReadRecord(&r); record.IsEntity(saved.ID) {
				records = append(records, saved)
			}
		}
		return nil
	}))
	return records
}

// restore starts a world from some records, has a client play in it, and returns it with what it reported.
func restore(t *testing.T, game *worker.Definition, layouts map[uint64][]byte, records ...store.Record) (*worker.Worker, map[string]error) {
	db := &store.Memory{}
	reported := map[string]error{}
	s, _, err := store.Open(db, game.Schema.Game)
	must(t, err)
	request := store.Request{Number: 1}
	request.Worker, err = s.NewNode(store.Newcomer{Above: 9, Worker: true, Layouts: layouts})
	must(t, err)
	request.Segments = []*store.Segment{{Origin: request.Worker, Number: 1, Started: true}}
	for _, r := range records {
		request.Log = r.Append(request.Log)
	}
	_, err = s.Apply(&request)
	must(t, err)
	w, err := sim.New(game, sim.Config{Database: db, Report: func(reason string, err error) { reported[reason] = err }})
	must(t, err)
	allocs.Limit(t, 4<<20+200*len(request.Log), func() {
		if world, player := play(t, w, 14); world != nil || player != nil {
			t.Errorf("the world ends with %v, and its client with %v", world, player)
		}
	})
	return w.Workers[0].Worker, reported
}

// checkRestored requires that the suspect runs or is reported as unreadable, and that no other is harmed.
func checkRestored(t *testing.T, w *worker.Worker, reported map[string]error, suspect, other wire.EntityID) {
	_, unreadable := reported["unreadable record"]
	// One in a space that is not open despawns, and one whose client has gone is put away.
	if e := w.Find(suspect); e != nil && (unreadable || math.IsNaN(e.Yaw()) || !e.Rotation().Finite()) || w.Find(other) == nil {
		t.Errorf("unreadable is %v, the suspect %v, and the other %v", unreadable, e != nil, w.Find(other) != nil)
	}
	for reason, err := range reported {
		if reason != "unreadable record" && reason != "entity too large" && reason != "too many timers" {
			t.Errorf("%s: %v", reason, err)
		}
	}
}

// A damaged entity is set aside or runs, and costs nobody else.
func FuzzStoredEntity(f *testing.F) {
	game := newGame()
	saved := savedBeasts(f, game)
	sound := saved[1].Data
	f.Add(sound)
	f.Add(sound[:len(sound)/2])
	f.Add(bytes.Replace(sound, []byte("\x01b"), []byte("\x01A"), 1))       // keys out of order
	f.Add(bytes.Replace(sound, []byte("\x04wake"), []byte("\x05wake"), 1)) // a timer's message is cut short
	f.Add(bytes.Replace(sound, wire.AppendFloats(nil, math.Sin(0.5)), wire.AppendFloats(nil, math.NaN()), 1))
	trail := bytes.Index(sound, append([]byte{1}, make([]byte, 32*8)...))
	f.Add(wire.AppendBlob(bytes.Clone(sound[:trail]), make([]byte, 100_000))) // a false count of large elements
	f.Fuzz(func(t *testing.T, data []byte) {
		suspect := saved[1]
		suspect.Data = data
		w, reported := restore(t, game, nil, saved[0], suspect)
		checkRestored(t, w, reported, suspect.ID, saved[0].ID)
		if bytes.Equal(data, sound) && w.Find(suspect.ID) == nil {
			t.Errorf("a sound record is refused: %v", reported)
		}
	})
}

// An entity may be read by any layout that another build could have filed, and is not by one that has been damaged since.
func FuzzLayout(f *testing.F) {
	game := newGame()
	saved := savedBeasts(f, game)
	sound := game.Forms.Layouts()[binary.LittleEndian.Uint64(saved[1].Data)]
	for _, change := range [][2]string{
		{"Name", "Title"}, {`"bits":16`, `"bits":32`}, {"Beast", "Nudge"}, {`"len":32`, `"len":99999999999`},
		{`"struct","fields":[`, `"bool","fields":[{},`},
	} {
		f.Add(bytes.Replace(sound, []byte(change[0]), []byte(change[1]), 1), false)
	}
	f.Add(bytes.Replace(sound, []byte("Name"), []byte("Nbme"), 1), true)
	f.Fuzz(func(t *testing.T, layout []byte, damaged bool) {
		sum := fnv.New64a()
		_, _ = sum.Write(layout)
		hash := sum.Sum64()
		suspect := saved[1]
		if damaged {
			hash++
		}
		suspect.Data = append(binary.LittleEndian.AppendUint64(nil, hash), suspect.Data[8:]...)
		w, reported := restore(t, game, map[uint64][]byte{hash: layout}, saved[0], suspect)
		checkRestored(t, w, reported, suspect.ID, saved[0].ID)
		if damaged && w.Find(suspect.ID) != nil {
			t.Error("it is read by a layout that does not match its hash")
		}
	})
}
