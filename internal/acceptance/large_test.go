package acceptance_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Vault is large enough to be sent, ghosted and saved by what has changed.
type Vault struct {
	throng.Entity
	Gold  int `net:"all"`
	Store struct {
		Rent    int
		Shelves []Crate
		Lots    throng.Map[string, []int]
		Cache   *int `net:"local"`
	} `net:"all"`
	Scratch []int `net:"local"`
}

// Crate is a slot with a slice of its own.
type Crate struct {
	Label string
	Seals []int
}

func (v *Vault) String() string {
	return fmt.Sprint(v.Gold, v.Store.Rent, v.Store.Shelves, maps.Collect(v.Store.Lots.All()))
}

// Restock changes a little of each part of a vault. With Fail, it then panics.
type Restock struct {
	N    int
	Fail bool
}

func (v *Vault) restock(_ *throng.Tick, m Restock) {
	v.Gold++
	v.Store.Rent = m.N
	v.Store.Shelves[m.N%100].Seals = append(v.Store.Shelves[m.N%100].Seals, m.N)
	v.Store.Shelves = append(v.Store.Shelves[:100], make([]Crate, m.N%4)...)
	v.Store.Lots.Delete(fmt.Sprint(m.N))
	v.Store.Lots.Set(fmt.Sprint(m.N+1000), []int{m.N})
	if m.Fail {
		panic("on purpose")
	}
}

func vaultGame() *throng.Game {
	game := throng.NewGame("vaults")
	throng.Register[Vault](game, throng.Kind{})
	throng.OnCall(game, (*Vault).restock)
	return game
}

func fullVault() (v Vault) {
	for n := range 100 {
		v.Store.Shelves = append(v.Store.Shelves, Crate{Label: "salted herring", Seals: []int{n}})
		v.Store.Lots.Set(fmt.Sprint(n), []int{n})
	}
	v.Store.Cache = new(1)
	v.Scratch = []int{1}
	return v
}

func spawnVault(w *throngtest.World, at throng.Vec3) (id throng.ID) {
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at, fullVault()) })
	return id
}

// look runs a function on a view of a vault.
func look(t *testing.T, w *throngtest.World, id throng.ID, read func(throng.View[Vault])) {
	t.Helper()
	found := false
	w.Do(func(w *throng.World) {
		var view throng.View[Vault]
		if view, found = throng.Find[Vault](w, id); found {
			read(view)
		}
	})
	if !found {
		t.Fatalf("vault %d is gone", id)
	}
}

func textOfVault(t *testing.T, w *throngtest.World, id throng.ID) (text string) {
	t.Helper()
	look(t, w, id, func(view throng.View[Vault]) { text = new(view.State()).String() })
	return text
}

func TestALargeEntityReadsTheSameEverywhereAsItChanges(t *testing.T) {
	for name, options := range map[string]throngtest.Options{"one worker": {}, "four": {Workers: 4}, "churn": {Workers: 3, Churn: true}} {
		t.Run(name, func(t *testing.T) {
			game := vaultGame()
			w := throngtest.NewWith(t, game, options)
			ada := w.Join("Ada", throngtest.Link{Delay: 50 * time.Millisecond, Loss: 0.1})
			var ids []throng.ID
			for _, at := range []throng.Vec3{{X: 9, Z: 9}, {X: -9, Z: 9}, {X: 9, Z: -9}, {X: -9, Z: -9}} {
				ids = append(ids, spawnVault(w, at))
			}
			model := fullVault()
			for n := range 150 {
				model.restock(nil, Restock{N: n})
				w.Do(func(w *throng.World) {
					for _, id := range ids {
						must(t, w.Call(id, Restock{N: n}))
						throng.Find[Vault](w, id) // which keeps a ghost of it here
					}
				})
				w.Step(n % 3)
			}
			w.Run(3 * time.Second)

			expect := func(who, got string) {
				t.Helper()
				if got != model.String() {
					t.Errorf("%s has\n%s\nwant\n%s", who, got, model.String())
				}
			}
			for _, id := range ids {
				expect("a view", textOfVault(t, w, id))
				var got Vault
				must(t, ada.Entity(id).Decode(&got))
				expect("the client", got.String())
			}
			w.Crash(game, time.Second)
			for _, id := range ids {
				expect("the store", textOfVault(t, w, id))
			}
		})
	}
}

func TestACrashLeavesALargeEntityAsItWasAtOneMoment(t *testing.T) {
	game := vaultGame()
	w := throngtest.New(t, game)
	id := spawnVault(w, throng.Vec3{})
	w.Run(2 * time.Second)
	gold := 0
	for crash := range 6 {
		for n := gold; n < gold+70+13*crash; n++ {
			w.Do(func(w *throng.World) { must(t, w.Call(id, Restock{N: n})) })
		}
		w.Crash(game, 0)
		w.Step(3)
		before := gold
		look(t, w, id, func(view throng.View[Vault]) { gold = view.State().Gold })
		model := fullVault()
		for n := range gold {
			model.restock(nil, Restock{N: n})
		}
		if got := textOfVault(t, w, id); got != model.String() || gold <= before {
			t.Fatalf("after crash %d, the vault has gone from %d to\n%s\nwant\n%s", crash, before, got, model.String())
		}
	}
}

func TestOneFieldSlotOrKeyIsReadAsOfTheLastTickAndCannotBeWritten(t *testing.T) {
	shelves := func(v *Vault) *[]Crate { return &v.Store.Shelves }
	lots := func(v *Vault) *throng.Map[string, []int] { return &v.Store.Lots }
	readAll := func(view throng.View[Vault]) string {
		crate, hasCrate := throng.ReadSlot(view, shelves, 7)
		_, hasSpare := throng.ReadSlot(view, shelves, 100)
		lot, hasLot := throng.ReadKey(view, lots, "7")
		_, hasNew := throng.ReadKey(view, lots, "1007")
		store := throng.Read(view, func(v *Vault) *[]Crate { return &v.Store.Shelves })
		gold := throng.Read(view, func(v *Vault) *int {
			v.Gold = -1
			return &v.Gold
		})
		cache := throng.Read(view, func(v *Vault) **int { return &v.Store.Cache })
		_, hasScratch := throng.ReadSlot(view, func(v *Vault) *[]int { return &v.Scratch }, 0)
		text := fmt.Sprint(gold, crate, hasCrate, hasSpare, lot, hasLot, hasNew, len(store), cache, hasScratch)
		for _, list := range [][]int{crate.Seals, lot, store[7].Seals} {
			clear(list)
		}
		return text
	}
	const before, after = "0 {salted herring [7]} true false [7] true false 100 <nil> false", "1 {salted herring [7 7]} true true [] false true 103 <nil> false"

	for _, workers := range []int{1, 4} {
		game := vaultGame()
		type Audit struct{}
		during := map[throng.ID]string{}
		throng.OnCall(game, func(v *Vault, t *throng.Tick, _ Audit) {
			v.restock(t, Restock{N: 7})
			view, _ := throng.Find[Vault](t, v.ID())
			during[v.ID()] = readAll(view)
		})
		w := throngtest.NewWith(t, game, throngtest.Options{Workers: workers})
		for _, x := range []float64{-200, -100, 100, 200} {
			id := spawnVault(w, throng.Vec3{X: x})
			w.Run(time.Second)
			var got []string
			read := func() {
				var text string
				look(t, w, id, func(view throng.View[Vault]) { text = readAll(view) })
				got = append(got, text)
			}
			read()
			read()
			w.Do(func(w *throng.World) { must(t, w.Call(id, Audit{})) })
			w.Step(10)
			got = append(got, during[id])
			read()
			if want := []string{before, before, before, after}; !slices.Equal(got, want) {
				t.Errorf("on %d workers, got\n%s\nwant\n%s", workers, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	}
}

func TestPickingSomethingThatIsNoFieldPanicsWithTheCure(t *testing.T) {
	w := throngtest.New(t, vaultGame())
	var cause any
	look(t, w, spawnVault(w, throng.Vec3{}), func(view throng.View[Vault]) {
		defer func() { cause = recover() }()
		throng.Read(view, func(v *Vault) *int { return new(v.Gold) })
	})
	if !strings.Contains(fmt.Sprint(cause), "as in &p.Gold") {
		t.Errorf("the panic is %v", cause)
	}
}

// The vault takes about a second to enter, and has changed ten times by then.
func TestAClientThatIsManyVersionsBehindGetsOnlyWhatHasChanged(t *testing.T) {
	game := vaultGame()
	game.Settings().ClientBandwidth = 32
	w := throngtest.New(t, game)
	ada := w.Join("Ada", throngtest.Link{Delay: 50 * time.Millisecond})
	joined := ada.Stats().BytesIn
	id := spawnVault(w, throng.Vec3{})
	for n := range 40 {
		w.Do(func(w *throng.World) { must(t, w.Call(id, Restock{N: n})) })
		w.Step(5)
	}
	w.Run(time.Second / 2)
	var got Vault
	must(t, ada.Entity(id).Decode(&got))
	const oneVault, oneChange = 2600, 64
	if bytes := ada.Stats().BytesIn - joined; got.String() != textOfVault(t, w, id) || bytes > oneVault+40*oneChange {
		t.Errorf("the client has had %d bytes, and has the gold %d", bytes, got.Gold)
	}
}

func TestALargeEntityRemembersItsAnswersOverCrashes(t *testing.T) {
	type Pay struct{}
	game := vaultGame()
	throng.OnAsk(game, func(v *Vault, _ *throng.Tick, _ Pay) (int, error) {
		v.Gold++
		return v.Gold, nil
	})
	w := throngtest.New(t, game)
	id := spawnVault(w, throng.Vec3{})
	for _, asked := range []int{5, 60, 61, 61} {
		for n := 1; n <= asked; n++ {
			var gold int
			must(t, w.Ask(id, fmt.Sprint("payment ", n), Pay{}, &gold))
			if gold != n {
				t.Fatalf("payment %d is answered with %d", n, gold)
			}
		}
		w.Crash(game, 0)
	}
}
