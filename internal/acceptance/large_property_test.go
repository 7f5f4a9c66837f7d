package acceptance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Attic has each shape of field whose changes are found in a way of its own.
type Attic struct {
	throng.Entity
	Rafters
	// Stamp is the seed of the last change that was kept.
	Stamp  uint64                                    `net:"all"`
	Trunks [3]Trunk                                  `net:"all"`
	Piles  [][]int                                   `net:"all"`
	Boxes  []Trunk                                   `net:"all"`
	Left   throng.Map[int, Trunk]                    `net:"all"`
	Right  throng.Map[int, Trunk]                    `net:"all"`
	Nests  throng.Map[string, throng.Map[int, bool]] `net:"all"`
	Dates  []time.Time
}

// Rafters is embedded.
type Rafters struct {
	Dust  []byte    `net:"all"`
	Nails [300]int8 `net:"all"`
}

// Trunk is an element with a slice and a map of its own.
type Trunk struct {
	Coins []int
	Tags  throng.Map[int, int]
}

func textOfMap[K int | string, V any](m throng.Map[K, V], show func(V) string) string {
	var b strings.Builder
	for key, value := range m.All() {
		fmt.Fprint(&b, key, ":", show(value), " ")
	}
	return b.String()
}

func plainly[V any](value V) string { return fmt.Sprint(value) }

func (t Trunk) String() string { return fmt.Sprint(t.Coins, textOfMap(t.Tags, plainly)) }

// shown returns the fields that clients get, and kept returns them all.
func (a *Attic) shown() string {
	nests := textOfMap(a.Nests, func(m throng.Map[int, bool]) string { return textOfMap(m, plainly) })
	left := textOfMap(a.Left, Trunk.String)
	right := textOfMap(a.Right, Trunk.String)
	return fmt.Sprintf("%x %v %v %v %v|%v|%v|%v", a.Dust, a.Nails, a.Trunks, a.Piles, a.Boxes, left, right, nests)
}

func (a *Attic) kept() string { return fmt.Sprint(a.shown(), a.Dates) }

func (t *Trunk) rummage(r *rand.Rand) {
	switch r.IntN(4) {
	case 0:
		t.Coins = append(t.Coins, r.Int())
	case 1:
		t.Coins = reshape(r, t.Coins, r.Int)
	case 2:
		t.Tags.Set(r.IntN(6), r.Int())
	default:
		t.Tags.Delete(r.IntN(6))
	}
}

// reshape changes a slice in one of the ways that a game might.
func reshape[E any](r *rand.Rand, s []E, fresh func() E) []E {
	if len(s) == 0 {
		for range r.IntN(40) {
			s = append(s, fresh())
		}
		return s
	}
	i := r.IntN(len(s))
	j := r.IntN(len(s))
	switch r.IntN(12) {
	case 0:
		return s[1:]
	case 1:
		return s[:i]
	case 2:
		return slices.Delete(s, i, i+1)
	case 3:
		return slices.Clone(s)
	case 4:
		s[i], s[j] = s[j], s[i]
	case 5:
		s[i] = s[j]
	case 6, 7, 8:
		s[i] = fresh()
	default:
		return append(s, fresh())
	}
	return s
}

func (a *Attic) rummage(r *rand.Rand) {
	key := r.IntN(30)
	switch r.IntN(16) {
	case 0:
		a.Dust = reshape(r, a.Dust, func() byte { return byte(r.Int()) })
	case 1:
		a.Nails[r.IntN(len(a.Nails))]++
	case 2, 3:
		a.Trunks[key%3].rummage(r)
	case 4:
		a.Piles = reshape(r, a.Piles, func() []int { return []int{r.Int()} })
	case 5:
		a.Boxes = reshape(r, a.Boxes, func() Trunk { return Trunk{Coins: []int{r.Int()}} })
	case 6, 7:
		if key < len(a.Boxes) {
			a.Boxes[key].rummage(r)
		}
	case 8, 9, 10:
		trunk := a.Left.Get(key)
		trunk.rummage(r)
		if key%4 > 0 { // Otherwise only what is written through the slice or the map is kept.
			a.Left.Set(key, trunk)
		}
	case 11:
		a.Right.Set(key, a.Left.Get(key))
		a.Left.Delete(key)
	case 12:
		a.exchange(a, key)
	case 13:
		nest := a.Nests.Get(fmt.Sprint(key % 5))
		nest.Set(key, r.IntN(2) == 0)
		a.Nests.Set(fmt.Sprint(key%5), nest)
	default:
		zone := time.FixedZone("", 3600*r.IntN(4))
		a.Dates = reshape(r, a.Dates, func() time.Time { return time.Unix(r.Int64N(1e9), 0).In(zone) })
	}
}

// exchange swaps or shares some memory with an attic, which may be the same one.
func (a *Attic) exchange(b *Attic, choice int) {
	switch choice % 4 {
	case 0:
		a.Left, b.Right = b.Right, a.Left
	case 1:
		a.Trunks[0], b.Trunks[1] = b.Trunks[1], a.Trunks[0]
	case 2:
		a.Boxes, b.Boxes = b.Boxes, a.Boxes
	default:
		a.Trunks[2].Tags = b.Trunks[0].Tags
	}
}

// Rummage changes some attics at random. With Fail, it then panics.
type Rummage struct {
	Seed     uint64
	Fail     bool
	One, Two throng.ID
}

// atticWorld remembers how each attic was at the end of each run.
type atticWorld struct {
	*throngtest.World
	game   *throng.Game
	states map[[2]uint64]atticTexts
}

type atticTexts struct{ shown, kept string }

func (w *atticWorld) change(m Rummage, attics ...*Attic) {
	r := rand.New(rand.NewPCG(m.Seed, 0))
	for _, a := range attics {
		for range 1 + r.IntN(3) {
			a.rummage(r)
		}
		a.Stamp = m.Seed
	}
	if len(attics) == 2 {
		attics[0].exchange(attics[1], r.IntN(4))
	}
	if m.Fail {
		panic("on purpose")
	}
	for _, a := range attics {
		w.states[[2]uint64{uint64(a.ID()), a.Stamp}] = atticTexts{shown: a.shown(), kept: a.kept()}
	}
}

func newAtticWorld(t *testing.T, options throngtest.Options) *atticWorld {
	type RummageBoth Rummage
	w := &atticWorld{game: throng.NewGame("attics"), states: map[[2]uint64]atticTexts{}}
	throng.Register[Attic](w.game, throng.Kind{})
	throng.OnCall(w.game, func(a *Attic, tick *throng.Tick, m Rummage) {
		if m.One != m.Two {
			must(t, tick.Transact(RummageBoth(m), m.One, m.Two))
			return
		}
		w.change(m, a)
	})
	throng.OnTransaction(w.game, func(tx *throng.Transaction, m RummageBoth) error {
		one, _ := throng.Member[Attic](tx, m.One)
		two, _ := throng.Member[Attic](tx, m.Two)
		w.change(Rummage(m), one, two)
		return nil
	})
	throng.OnFailed(w.game, func(*Attic, *throng.Tick, RummageBoth, throng.CallFailure) {})
	options.OnMistake = func(err error) {
		if !strings.Contains(err.Error(), "on purpose") && !strings.Contains(err.Error(), throng.ErrPanicked.Error()) {
			t.Error(err)
		}
	}
	w.World = throngtest.NewWith(t, w.game, options)
	return w
}

// compare requires that a view of an attic, and a client's copy, are each as some run has left the attic.
func (w *atticWorld) compare(t *testing.T, id throng.ID, client *throngtest.Client) {
	t.Helper()
	var viewed, sent Attic
	w.Do(func(w *throng.World) {
		view, found := throng.Find[Attic](w, id)
		if !found {
			t.Errorf("attic %d is gone", id)
			return
		}
		viewed = view.State()
	})
	if want := w.states[[2]uint64{uint64(id), viewed.Stamp}].kept; viewed.Stamp != 0 && viewed.kept() != want {
		t.Fatalf("after change %d, a view has\n%s\nwant\n%s", viewed.Stamp, viewed.kept(), want)
	}
	if e := client.Entity(id); e != nil {
		must(t, e.Decode(&sent))
	}
	if want := w.states[[2]uint64{uint64(id), sent.Stamp}].shown; sent.Stamp != 0 && sent.shown() != want {
		t.Fatalf("after change %d, the client has\n%s\nwant\n%s", sent.Stamp, sent.shown(), want)
	}
}

func TestViewsClientsAndTheStoreFollowAnyChangeToALargeEntity(t *testing.T) {
	const seed = 1
	r := rand.New(rand.NewPCG(seed, 1))
	w := newAtticWorld(t, throngtest.Options{Seed: seed, Workers: 3})
	var ids []throng.ID
	for _, at := range []throng.Vec3{{X: 9, Z: 9}, {X: -9, Z: 9}, {X: 9, Z: -9}} {
		w.Do(func(w *throng.World) { ids = append(ids, throng.Spawn(w, at, Attic{})) })
	}
	w.Run(2 * time.Second)
	for range 3 {
		ada := w.Join("Ada", throngtest.Link{Delay: 50 * time.Millisecond, Loss: 0.2})
		for range 40 + r.IntN(40) {
			for range 3 {
				m := Rummage{Seed: r.Uint64(), Fail: r.IntN(6) == 0, One: ids[r.IntN(3)]}
				m.Two = m.One
				if r.IntN(40) == 0 {
					m.Two = ids[r.IntN(3)]
				}
				again := Rummage{Seed: r.Uint64(), Fail: r.IntN(6) == 0, One: m.One, Two: m.One}
				w.Do(func(w *throng.World) {
					must(t, w.Call(m.One, m))
					must(t, w.Call(m.One, again))
				})
			}
			if r.IntN(20) == 0 {
				w.FailStore(r.IntN(3) == 0)
			}
			w.compare(t, ids[r.IntN(3)], ada)
		}
		w.Crash(w.game, 0)
		for _, id := range ids {
			w.compare(t, id, ada)
		}
	}
}
