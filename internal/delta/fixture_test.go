package delta_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/undo"
)

type item struct {
	Kind  int32
	Name  string
	Runes []uint8
}

// hoard has each sort of value, at the top and within others.
type hoard struct {
	Gold  int
	Since time.Time
	Slots []item
	Tiles []byte
	Belt  [40]int16
	Racks [3][]int
	Lots  throng.Map[int, string]
	Seen  throng.Map[string, struct{}]
	Bank  struct {
		Coins int
		Cache *int `net:"local"`
		Boxes throng.Map[uint8, []int]
		Tabs  []throng.Map[int, int]
	}
}

// scribble makes one small change, or now and then a large one.
func (h *hoard) scribble(random *rand.Rand) {
	n := random.IntN(300)
	switch random.IntN(20) {
	case 0:
		h.Gold = n
	case 1:
		h.Since = time.Unix(int64(n), 0).UTC()
	case 2:
		h.Slots = append(h.Slots, make([]item, n%40)...)
	case 3:
		h.Slots = h.Slots[:max(0, len(h.Slots)-n%30)]
	case 4, 5:
		if len(h.Slots) > 0 {
			h.Slots[n%len(h.Slots)] = item{Kind: int32(n), Name: "sword"[n%5:], Runes: []uint8{1, 2}}
		}
	case 6:
		if i := slices.IndexFunc(h.Slots, func(it item) bool { return len(it.Runes) > 0 }); i >= 0 {
			h.Slots[i].Runes[0]++
		}
	case 7:
		h.Tiles = append(h.Tiles[:min(len(h.Tiles), n+100)], make([]byte, n%50)...)
	case 8:
		if len(h.Tiles) > 0 {
			h.Tiles[n%len(h.Tiles)] = byte(n)
		}
	case 9:
		h.Belt[n%len(h.Belt)] = int16(n)
	case 10:
		h.Racks[n%3] = append(h.Racks[n%3], 0)
		h.Racks[n%3][0]++
	case 11, 12, 13:
		for range n % 9 {
			h.Lots.Set(random.IntN(2000)-1000, "long sword"[n%10:])
		}
	case 14:
		for key := range 40 {
			h.Lots.Delete(n*7 - 1000 + key)
		}
		if n == 0 {
			h.Lots = throng.Map[int, string]{}
		}
	case 15:
		h.Seen.Set("abcdefg"[n%7:], struct{}{})
		h.Seen.Delete("abcdefg"[n%6:])
	case 16:
		h.Bank.Coins++
		h.Bank.Cache = new(n)
	case 17:
		h.Bank.Boxes.Set(uint8(n%5), append(h.Bank.Boxes.Get(uint8(n%4)), n)[:1])
	case 18:
		h.Bank.Tabs = append(h.Bank.Tabs[:min(len(h.Bank.Tabs), 5)], throng.Map[int, int]{})
	default:
		if len(h.Bank.Tabs) > 0 {
			h.Bank.Tabs[n%len(h.Bank.Tabs)].Set(n%3, n)
		}
	}
}

// keeper keeps a struct as a worker does.
type keeper[T any] struct {
	live      *T
	codec     *schema.Codec
	plan      *undo.Plan
	committed undo.Copy
	found     *undo.Changes
}

func keep[T any](t testing.TB, live *T) *keeper[T] {
	members, err := schema.Members(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	codec, err := schema.For(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	k := &keeper[T]{live: live, codec: codec, plan: undo.For[T](members)}
	k.committed = k.plan.NewCopy()
	k.found = k.plan.NewChanges()
	k.plan.Adopt(unsafe.Pointer(live))
	k.plan.Commit(unsafe.Pointer(live), k.committed, make([]bool, len(members)), nil)
	return k
}

// run runs some code on the struct, commits it, and returns what has changed.
func (k *keeper[T]) run(code func(*T)) (c delta.Change) {
	code(k.live)
	k.plan.Separate(unsafe.Pointer(k.live), k.committed)
	k.plan.Commit(unsafe.Pointer(k.live), k.committed, make([]bool, len(k.codec.Type.Fields)), k.found)
	c.Data, c.Form = delta.Append(nil, k.codec, reflect.ValueOf(k.live).Elem(), k.found)
	return c
}

func (k *keeper[T]) whole() []byte { return k.codec.Append(nil, reflect.ValueOf(k.live).Elem()) }
