package acceptance_test

import (
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

// Tally is a stream of a count. A change names the count that it follows, so a client can tell if it missed one.
type Tally struct{ N, Sent, Padding int }

func (s *Tally) AppendChange(b []byte) []byte {
	if s.N != s.Sent {
		b = s.AppendKeyframe(binary.AppendVarint(b, int64(s.Sent)))
		s.Sent = s.N
	}
	return b
}

func (s *Tally) AppendKeyframe(b []byte) []byte {
	return append(binary.AppendVarint(b, int64(s.N)), make([]byte, s.Padding)...)
}

// Hive counts in every rated way while it is Busy.
type Hive struct {
	throng.Entity
	Rated  int                  `net:"all,rated"`
	Other  int                  `net:"all,rated"`
	Cells  throng.Map[int, int] `net:"all,rated"`
	Off    Tally                `net:"all,stream"`
	Keyed  Tally                `net:"all,stream=keyframes"`
	Whole  Tally                `net:"all,stream=whole"`
	Secret Tally                `net:"owner,stream"`
	Busy   bool
}

func (h *Hive) Tick(*throng.Tick) {
	if h.Busy {
		h.Rated++
		h.Cells.Set(h.Rated%9, h.Rated)
		h.Off.N = h.Rated
		h.Keyed.N = h.Rated
		h.Whole.N = h.Rated
		h.Secret.N = h.Rated
	}
}

// keeper is a client that rebuilds a hive's streams, and counts what it gets.
type keeper struct {
	*throngtest.Client
	values, counts map[string]int
}

func keep(t throngtest.T, w *throngtest.World, link throngtest.Link) *keeper {
	k := &keeper{w.Connect("Ada", link), map[string]int{}, map[string]int{}}
	k.OnEnter = func(*client.Entity) { k.values = map[string]int{"Off": -1, "Keyed": -1, "Whole": -1} }
	k.OnChange = func(_ *client.Entity, field string) { k.counts[field]++ }
	k.OnChunk = func(c client.Chunk) {
		n, size := binary.Varint(c.Data)
		if c.Keyframe {
			k.counts[c.Stream+" keyframes"]++
		} else {
			same(t, c.Stream+" before a change", k.values[c.Stream], n)
			n, _ = binary.Varint(c.Data[size:])
			k.counts[c.Stream+" changes"]++
		}
		k.values[c.Stream] = int(n)
	}
	return k
}

func hiveGame(kind throng.Kind) *throng.Game {
	game := throng.NewGame("hive")
	throng.Register[Hive](game, kind)
	return game
}

func buzz(w *throngtest.World, id throng.ID, f func(*Hive)) {
	throngtest.With(w, id, func(h *Hive, _ *throng.Tick) { f(h) })
}

func (k *keeper) agrees(t throngtest.T, w *throngtest.World, id throng.ID) {
	t.Helper()
	v, _ := throngtest.Find[Hive](w, id)
	want := v.State()
	var got Hive
	must(t, k.Entity(id).Decode(&got))
	same(t, "the rated field", got.Rated, want.Rated)
	for key, value := range want.Cells.All() {
		same(t, "a cell", got.Cells.Get(key), value)
	}
	same(t, "the streams", k.values, map[string]int{"Off": want.Off.N, "Keyed": want.Keyed.N, "Whole": want.Whole.N})
}

func TestRatedStateFollowsTheIntervalAndSettles(t *testing.T) {
	for divisor, want := range map[int]string{
		1:   "map[Cells:600 Keyed changes:600 Off changes:600 Rated:600 Whole keyframes:600]",
		12:  "map[Cells:50 Keyed keyframes:20 Off changes:600 Rated:50 Whole keyframes:50]",
		120: "map[Cells:5 Keyed keyframes:5 Off changes:600 Rated:5 Whole keyframes:5]",
		0:   "map[Off changes:600]",
	} {
		w := throngtest.New(t, hiveGame(throng.Kind{Priority: throng.Low}))
		w.Set(fmt.Sprint("interest.low_tiers.near_divisor=", divisor))
		var id throng.ID
		w.Do(func(w *throng.World) { id = throng.Spawn(w, at(5), Hive{Busy: true}) })
		w.Step(77)
		k := keep(t, w, perfect)
		w.Run(3 * time.Second)
		clear(k.counts)
		w.Step(600)
		same(t, fmt.Sprint("at interval ", divisor), k.counts, want)

		// One field goes on changing, and must neither hold the others back nor be let through with them.
		buzz(w, id, func(h *Hive) { h.Busy = false; _ = h.Sleep() })
		for range 29 {
			buzz(w, id, func(h *Hive) { h.Other++ })
		}
		k.agrees(t, w, id)
		if divisor == 0 {
			same(t, "changes of the field that goes on", k.counts["Other"], 0)
		}
		w.Run(time.Second)
		before := fmt.Sprint(k.counts)
		w.Run(5 * time.Second)
		same(t, "once settled", k.counts, before)
	}
}

func TestStreamsNeverSkipAndAlwaysSettle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		game := hiveGame(throng.Kind{Priority: throng.Background, UpdateInterval: rapid.SampledFrom([]int{1, 1, 7}).Draw(t, "interval")})
		game.Settings().ClientBandwidth = rapid.SampledFrom([]int{32, 512}).Draw(t, "bandwidth")
		churn := rapid.Bool().Draw(t, "churn")
		w := throngtest.NewWith(t, game, throngtest.Options{Seed: rapid.Uint64().Draw(t, "seed"), Churn: churn})
		var id throng.ID
		w.Do(func(w *throng.World) { id = throng.Spawn(w, at(5), Hive{}) })
		k := keep(t, w, awful)
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			buzz(w, id, func(h *Hive) {
				h.Busy = rapid.Bool().Draw(t, "busy")
				h.SetPriority(rapid.SampledFrom([]throng.Priority{throng.Normal, throng.Background}).Draw(t, "priority"))
				h.Teleport(at(rapid.SampledFrom([]float64{5, 5, 70, 500}).Draw(t, "place")))
			})
			w.Step(rapid.IntRange(0, 50).Draw(t, "ticks"))
		}
		buzz(w, id, func(h *Hive) { h.Busy = false; h.Teleport(at(70)) })
		w.Run(6 * time.Second)
		k.agrees(t, w, id)
	})
}

func TestAHandoverBreaksNoStreamAndACrashRestartsIt(t *testing.T) {
	w := throngtest.NewWith(t, hiveGame(throng.Kind{}), throngtest.Options{Churn: true, Workers: 3})
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(5), Hive{Busy: true}) })
	k := keep(t, w, perfect)
	w.Run(3 * time.Second)
	same(t, "keyframes", []int{k.counts["Off keyframes"], k.counts["Keyed keyframes"]}, []int{1, 1})

	w = throngtest.NewWith(t, hiveGame(throng.Kind{}), throngtest.Options{Workers: 2})
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(5), Hive{Busy: true}) })
	k = keep(t, w, perfect)
	w.Run(2500 * time.Millisecond)
	w.CrashWorkerOf(id)
	w.Run(4 * time.Second)
	buzz(w, id, func(h *Hive) { h.Busy = false })
	k.agrees(t, w, id)
	same(t, "keyframes", k.counts["Off keyframes"], 2)
}

func TestAChunkThatIsTooLargeIsRefusedAndTheStreamRecovers(t *testing.T) {
	w, mistakes := lenient(t, hiveGame(throng.Kind{}))
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(5), Hive{Busy: true}) })
	k := keep(t, w, perfect)
	w.Run(time.Second)
	buzz(w, id, func(h *Hive) {
		h.Off.Padding = 300 << 10
		h.Whole.Padding = 300 << 10
	})
	w.Run(time.Second)
	buzz(w, id, func(h *Hive) {
		h.Off.Padding = 0
		h.Whole.Padding = 0
		h.Busy = false
	})
	w.Run(time.Second)
	k.agrees(t, w, id)
	same(t, "the first mistake", (*mistakes)[0], fmt.Sprintf("Hive %d: a chunk of Off takes 307202 bytes, and the limit is 262144", id))
}

func TestRatedStateSettlesByItsOwnSettingAndAtADespawn(t *testing.T) {
	game := hiveGame(throng.Kind{Priority: throng.Background})
	game.Settings().KeyframeTicks = 600
	game.Settings().SettleTicks = 5
	w := throngtest.New(t, game)
	k := keep(t, w, perfect)
	w.Run(time.Second)
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(50), Hive{}) })
	buzz(w, id, func(h *Hive) {
		h.Rated = 7
		h.Keyed.N = 7
	})
	w.Step(5)
	k.agrees(t, w, id)
	e := k.Entity(id)
	buzz(w, id, func(h *Hive) {
		h.Rated = 8
		h.Keyed.N = 8
	})
	buzz(w, id, (*Hive).Despawn)
	same(t, "its last values", fmt.Sprint(e.Field("Rated"), k.values["Keyed"], k.Len()), "8 8 0")
}
