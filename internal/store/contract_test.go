package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/postgres/pgtest"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a store with the workers 1, 2 and 3.
type rig struct {
	lastSegment uint64
	*testing.T
	db       store.Database
	store    *store.Store
	requests uint64
}

func each(t *testing.T, test func(*rig)) {
	for name, open := range map[string]func(*testing.T) (store.Database, error){
		"memory": func(*testing.T) (store.Database, error) { return &store.Memory{}, nil },
		"sqlite": func(t *testing.T) (store.Database, error) {
			return sqlite.Open(filepath.Join(t.TempDir(), "odd ?name#%20"))
		},
		"postgres": func(t *testing.T) (store.Database, error) { return postgres.Open(t.Context(), pgtest.New(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			db, err := open(t)
			must(t, err)
			s, _, err := store.Open(db, "game")
			must(t, err)
			for range 3 {
				_, err := s.NewNode(store.Newcomer{Worker: true})
				must(t, err)
			}
			test(&rig{T: t, db: db, store: s})
			must(t, s.Close())
		})
	}
}

func (r *rig) apply(request store.Request, records ...store.Record) store.Reply {
	r.Helper()
	r.requests++
	for _, record := range records {
		request.Log = record.Append(request.Log)
	}
	request.Number = r.requests
	reply, err := r.store.Apply(&request)
	must(r.T, err)
	// A worker repeats a request whose answer it did not get.
	again, err := r.store.Apply(&request)
	must(r.T, err)
	r.expect(show(again), show(reply))
	return reply
}

func show(reply store.Reply) (s string) {
	list := func(records []store.Record) {
		for _, record := range records {
			s += " " + string(record.Data)
		}
	}
	for _, c := range reply.Claims {
		s += fmt.Sprintf("busy=%v first=%v adopted=%v", c.Busy, c.First, c.Adopted)
		list(c.Records)
	}
	if reply.Recovered != nil {
		s += fmt.Sprint("recovered ", reply.Recovered.Damaged)
		list(reply.Recovered.Records)
	}
	return s
}

func (r *rig) expect(got, want string) {
	r.Helper()
	if got != want {
		r.Errorf("got %q, want %q", got, want)
	}
}

func record(id wire.EntityID, generation wire.Generation, writer, holder wire.Node, data string) store.Record {
	return store.Record{ID: id, Generation: generation, Tick: 5, Writer: writer, Holder: holder, Data: []byte(data)}
}

func TestRecoveryRestoresWhatOnlyTheLostWorkerHad(t *testing.T) {
	each(t, func(r *rig) {
		r.apply(store.Request{Worker: 3}, record(1, 0, 3, 3, "old"), record(1, 0, 3, 3, "its-own"), record(2, 1, 3, 1, "never-arrived"),
			record(3, 1, 3, 1, "arrived"), record(4, 0, 3, 3, "despawned-elsewhere"))
		r.apply(store.Request{Worker: 1}, record(3, 2, 1, 1, "safe"), record(4, 3, 1, 1, ""), record(5, 1, 1, 3, "sent-to-it"))
		must(r.T, r.store.Compact(0))
		ask := store.Request{Worker: 1, Whole: true, Membership: 9, Recover: &store.Members{Membership: 9, Workers: []wire.Node{1, 2}, Newest: 3}}
		r.expect(show(r.apply(ask)), "")
		if _, err := r.store.Apply(&store.Request{Worker: 3, Number: 99}); !errors.Is(err, store.ErrFenced) {
			r.Errorf("the lost worker's write gave %v", err)
		}
		r.apply(store.Request{Worker: 2, Whole: true, Membership: 9})
		r.expect(show(r.apply(ask)), "recovered [] its-own never-arrived sent-to-it")
		r.expect(show(r.apply(ask)), "recovered []")
	})
}

func TestATombstoneOutlastsASlowWorker(t *testing.T) {
	each(t, func(r *rig) {
		r.apply(store.Request{Worker: 1, Whole: true, Tick: 100, Membership: 9}, record(1, 3, 1, 1, ""))
		must(r.T, r.store.Compact(0))
		r.apply(store.Request{Worker: 2}, record(1, 0, 2, 2, "stale"))
		r.expect(show(r.apply(store.Request{Worker: 1, Recover: &store.Members{Membership: 9, Workers: []wire.Node{1}, Newest: 3}})), "recovered []")
	})
}

func TestAKeyIsWithOneClaimantAtATime(t *testing.T) {
	each(t, func(r *rig) {
		key := store.AccountKey("a'; DROP TABLE throng;\x00")
		claim := func(by wire.Node, changes ...store.Change) string {
			return show(r.apply(store.Request{Worker: by, Segments: r.changes(by, changes...), Claims: []store.Key{key}}))
		}
		const busy = "busy=true first=false adopted=false"
		r.expect(claim(1), "busy=false first=true adopted=false")
		r.expect(claim(2), busy)
		r.expect(claim(1, store.Change{Op: store.Bind, Key: key, Record: store.Record{ID: 7}}, store.Change{Op: store.Release, Key: key}), busy)
		r.expect(claim(2, store.Change{Op: store.Park, Key: key, Record: record(7, 4, 2, 2, "hero")}), "busy=false first=false adopted=false hero")

		key = store.CellKey(&store.Space{Name: "cave"}, 1, -1)
		r.expect(claim(1), "busy=false first=true adopted=false")
		r.apply(store.Request{Worker: 1, Segments: r.changes(1, store.Change{Op: store.Settle, Key: key})})
		r.expect(claim(2), "busy=false first=false adopted=true")
		closing := r.changes(2, store.Change{Op: store.Park, Key: key, Record: record(8, 0, 2, 2, "bat")})
		closed := store.Space{Name: "cave", Stamp: store.Stamp{Tick: 5}, Era: store.Stamp{Tick: 5}}
		closing[0].Spaces = []store.Space{closed}
		key = store.CellKey(&closed, 1, -1)
		r.apply(store.Request{Worker: 2, Segments: closing})
		r.expect(claim(3), "busy=false first=true adopted=false")
	})
}

func TestDamageIsKeptAndNamedAndStrangersAreRefused(t *testing.T) {
	each(t, func(r *rig) {
		r.apply(store.Request{Worker: 2}, record(1, 0, 2, 2, "earlier"))
		r.apply(store.Request{Worker: 2}, record(1, 0, 2, 2, "later"))
		must(r.T, r.db.Update(func(tx store.Tx) error {
			row := tx.Scan("log")[1]
			tx.Put("log", row.Key, append(row.Value[:len(row.Value):len(row.Value)], 0))
			return nil
		}))
		ask := store.Request{Worker: 1, Whole: true, Recover: &store.Members{Workers: []wire.Node{1}, Newest: 3}}
		r.expect(show(r.apply(ask)), "recovered [2] earlier")

		_, _, err := store.Open(r.db, "another")
		r.expect(fmt.Sprint(err), `it holds a world of the game "game", and this is "another"`)
		newer := func(fail error) error {
			return r.db.Update(func(tx store.Tx) error {
				tx.Put("world", "", []byte(`{"format": 3, "tick": "unlike today's"}`))
				return fail
			})
		}
		r.expect(fmt.Sprint(newer(errors.New("undone"))), "undone")
		_, _, err = store.Open(r.db, "game")
		must(r.T, errors.Join(err, newer(nil)))
		_, _, err = store.Open(r.db, "game")
		if err == nil || !strings.Contains(err.Error(), "format version 3") {
			r.Errorf("a newer store gave %v", err)
		}
	})
}

// changes returns a worker's next segment.
func (r *rig) changes(by wire.Node, changes ...store.Change) []*store.Segment {
	r.lastSegment++
	return []*store.Segment{{Origin: by, Number: r.lastSegment, Changes: changes}}
}

func TestASegmentTakesEffectOnceWhoeverWritesIt(t *testing.T) {
	each(t, func(r *rig) {
		key := store.AccountKey("ada")
		parking := r.changes(3, store.Change{Op: store.Park, Key: key, Record: record(7, 0, 3, 3, "hero")})
		cause := record(1, 0, 3, 3, "cause")
		parking[0].Log = cause.Append(nil)
		r.expect(show(r.apply(store.Request{Worker: 1, Segments: parking, Claims: []store.Key{key}})), "busy=false first=true adopted=false hero")
		r.apply(store.Request{Worker: 1, Segments: r.changes(1, store.Change{Op: store.Release, Key: key})})
		// If the second copy counted, the hero would be in the store and in the world.
		r.expect(show(r.apply(store.Request{Worker: 2, Segments: parking, Claims: []store.Key{key}})), "busy=true first=false adopted=false")

		r.apply(store.Request{Worker: 2, Whole: true, Membership: 9})
		ask := store.Request{Worker: 1, Whole: true, Membership: 9, Recover: &store.Members{Membership: 9, Workers: []wire.Node{1, 2}, Newest: 3}}
		r.expect(show(r.apply(ask)), "recovered [] cause")
		r.expect(show(r.apply(store.Request{Worker: 2, Segments: parking, Claims: []store.Key{key}})), "busy=true first=false adopted=false")
	})
}

func TestACellWhoseHookFailedIsLoadedForTheFirstTimeAgain(t *testing.T) {
	each(t, func(r *rig) {
		key := store.CellKey(&store.Space{Name: "cave"}, 0, 0)
		for _, op := range []store.Op{store.Pass, store.Settle} {
			r.expect(show(r.apply(store.Request{Worker: 1, Claims: []store.Key{key}})), "busy=false first=true adopted=false")
			r.apply(store.Request{Worker: 1, Segments: r.changes(1, store.Change{Op: op, Key: key}, store.Change{Op: store.Release, Key: key})})
		}
		r.expect(show(r.apply(store.Request{Worker: 1, Claims: []store.Key{key}})), "busy=false first=false adopted=false")
	})
}

func TestATokenIsSpentByOneSessionUntilItExpires(t *testing.T) {
	each(t, func(r *rig) {
		spend := func(once string, client wire.ClientID, now int64) string {
			token := store.Token{Once: once, Client: client, Expires: now + 60, Now: now}
			return fmt.Sprint(r.apply(store.Request{Worker: 1, Tokens: []store.Token{token}}).Spent)
		}
		r.expect(spend("a", 1, 0), "[true]")
		r.expect(spend("a", 1, 1), "[true]")
		r.expect(spend("a", 2, 2), "[false]")
		for i := range 10 {
			spend(fmt.Sprint(i), 3, 10_000)
		}
		opened, err := r.store.Reopen()
		must(r.T, err)
		spent := opened.SpentTokens()
		r.expect(fmt.Sprint(spent.Has("a"), spent.Has("9")), "false true")
	})
}

func TestAnOlderStoreKeepsItsFormatUntilANodeIsMade(t *testing.T) {
	db := &store.Memory{}
	format := func() (world struct{ Format int }) {
		must(t, db.Update(func(tx store.Tx) error { return json.Unmarshal(tx.Get("world", ""), &world) }))
		return world
	}
	must(t, db.Update(func(tx store.Tx) error {
		tx.Put("world", "", []byte(`{"format": 1, "game": "game"}`))
		return nil
	}))
	s, _, err := store.Open(db, "game")
	must(t, err)
	opened := format()
	_, err = s.NewNode(store.Newcomer{Worker: true})
	must(t, err)
	joined := format()
	if opened.Format != 1 || joined.Format != store.Format {
		t.Errorf("the format is %v once opened, and %v with a node", opened, joined)
	}
}
