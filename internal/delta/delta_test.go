package delta_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// apply applies a change to a value, and requires that all of it is read.
func apply(t *testing.T, layout *schema.Type, v *delta.Value, c delta.Change) (changed bool) {
	t.Helper()
	if c.Form == delta.Same {
		return false
	}
	r := wire.NewReader(c.Data)
	changed = v.Apply(layout, c.Form, &r)
	if err := r.End(); err != nil {
		t.Fatal(err)
	}
	return changed
}

func applied(t *testing.T, layout *schema.Type, before []byte, c delta.Change) []byte {
	t.Helper()
	var v delta.Value
	v.Set(before)
	apply(t, layout, &v, c)
	return v.Bytes(layout)
}

func TestEveryWayOfFollowingAStructEndsWithItsBytes(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 1))
		k := keep(t, &hoard{})
		layout := k.codec.Type
		var held delta.Value
		held.Set(k.whole())
		var decoded hoard
		var history delta.History
		versions := [][]byte{k.whole()}

		for version := 1; version <= 400; version++ {
			c := k.run(func(h *hoard) {
				for range random.IntN(4) {
					h.scribble(random)
				}
			})
			want := k.whole()
			before := versions[version-1]
			versions = append(versions, want)
			expect := func(how string, got []byte) {
				t.Helper()
				if !bytes.Equal(got, want) {
					t.Fatalf("seed %d, version %d: %s gives other bytes", seed, version, how)
				}
			}

			changed := apply(t, layout, &held, c)
			expect("a Value", held.Bytes(layout))
			if held.Size(layout) != len(want) || changed == bytes.Equal(before, want) {
				t.Fatalf("seed %d, version %d: the size is %d, want %d, and changed is %v", seed, version, held.Size(layout), len(want), changed)
			}
			if c.Form != delta.Same {
				r := wire.NewReader(c.Data)
				delta.Apply(k.codec, reflect.ValueOf(&decoded).Elem(), c.Form, &r)
				history.Add(layout, uint64(version), c, len(want))
			}
			expect("a Go value", k.codec.Append(nil, reflect.ValueOf(decoded)))

			var diff delta.Change
			diff.Data, diff.Form = delta.Diff(nil, layout, before, want)
			expect("Diff", applied(t, layout, before, diff))

			// What a history gives for one version also serves any later one.
			from := max(0, version-random.IntN(30))
			if data, form, known := history.Since(nil, layout, uint64(from)); known {
				between := from + random.IntN(version-from+1)
				expect("a History", applied(t, layout, versions[from], delta.Change{Form: form, Data: data}))
				expect("a History's change for an earlier version", applied(t, layout, versions[between], delta.Change{Form: form, Data: data}))
			}
		}
	}
}

type stall struct {
	Gold  int
	Slots []int32
	Lots  throng.Map[int32, string]
}

func fullStall(size int) *stall {
	s := &stall{Slots: make([]int32, size)}
	for key := range int32(size) {
		s.Lots.Set(key, "sword")
	}
	return s
}

func TestTheBytesOfADelta(t *testing.T) {
	for want, change := range map[string]func(*stall){
		"":                            func(*stall) {},
		"010e00":                      func(s *stall) { s.Gold = 7 },
		"04640203020401040600" + "00": func(s *stall) { s.Slots[3], s.Slots[4], s.Slots[9] = 1, 2, 3 },
		"04630000":                    func(s *stall) { s.Slots = s.Slots[:99] },
		"030000":                      func(s *stall) { s.Slots = nil },
		"060202010161040000": func(s *stall) {
			s.Lots.Delete(2)
			s.Lots.Set(1, "b")
			s.Lots.Set(1, "a")
		},
	} {
		if got := fmt.Sprintf("%x", keep(t, fullStall(100)).run(change).Data); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAFieldWhoseHeadNeedsAnotherByteAsADelta(t *testing.T) {
	list := &schema.Type{Sort: schema.Bytes}
	layout := &schema.Type{Sort: schema.Struct}
	var before []byte
	for range 64 {
		layout.Fields = append(layout.Fields, schema.Field{Type: list})
		before = wire.AppendBlob(before, make([]byte, 20))
	}
	after := bytes.Clone(before)
	after[len(after)-1] = 1
	var c delta.Change
	c.Data, c.Form = delta.Diff(nil, layout, before, after)
	if c.Form != delta.Partial || !bytes.Equal(applied(t, layout, before, c), after) {
		t.Errorf("the change is %x", c.Data)
	}
}

func TestAHistoryServesAReaderThatIsFarBehindWhenFewKeysChange(t *testing.T) {
	k := keep(t, fullStall(300))
	layout := k.codec.Type
	first := k.whole()
	var history delta.History
	for version := range 5000 {
		c := k.run(func(s *stall) { s.Lots.Set(int32(version%3), fmt.Sprint(version)) })
		history.Add(layout, uint64(version+1), c, len(first))
	}
	data, form, known := history.Since(nil, layout, 0)
	if !known || len(data) > 32 || !bytes.Equal(applied(t, layout, first, delta.Change{Form: form, Data: data}), k.whole()) {
		t.Errorf("known is %v, and the change takes %d bytes", known, len(data))
	}
}

func TestAHistoryForgetsWhatIsOverItsLimitOrNoLongerNeeded(t *testing.T) {
	k := keep(t, fullStall(300))
	var history delta.History
	for version := range 300 {
		c := k.run(func(s *stall) { s.Lots.Set(int32(version), "sold") })
		history.Add(k.codec.Type, uint64(version+1), c, 1000)
	}
	knows := func(version uint64) bool {
		_, _, known := history.Since(nil, k.codec.Type, version)
		return known
	}
	if knows(0) || !knows(290) {
		t.Errorf("it knows the first version: %v, and a recent one: %v", knows(0), knows(290))
	}
	history.Forget(295)
	if knows(294) || !knows(295) {
		t.Error("it has not forgotten exactly what it was told to")
	}
}

// A delta from the network either fails its reader, or leaves a value that is well formed.
func FuzzApply(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	k := keep(f, &hoard{})
	for range 200 {
		k.run(func(h *hoard) { h.scribble(random) })
	}
	before := k.whole()
	for range 40 {
		c := k.run(func(h *hoard) { h.scribble(random) })
		f.Add(c.Data)
		f.Add(c.Data[:len(c.Data)/2])
	}
	f.Add([]byte{6, 0xff, 0xff, 0xff, 0xff, 3, 0, 0}) // a huge length, with no slots
	f.Add([]byte{2, 1, 0})                            // a delta of a number
	layout := k.codec.Type
	f.Fuzz(func(t *testing.T, data []byte) {
		var v delta.Value
		v.Set(before)
		r := wire.NewReader(data)
		v.Apply(layout, delta.Partial, &r)
		if err := layout.Whole(v.Bytes(layout)); r.Err() == nil && err != nil {
			t.Errorf("the delta is taken, and the value is broken: %v", err)
		}

		var decoded hoard
		if err := k.codec.Decode(before, reflect.ValueOf(&decoded).Elem()); err != nil {
			t.Fatal(err)
		}
		again := wire.NewReader(data)
		delta.Apply(k.codec, reflect.ValueOf(&decoded).Elem(), delta.Partial, &again)
		if r.Err() == nil && again.Err() != nil {
			t.Errorf("the delta suits the bytes, and not the Go value: %v", again.Err())
		}
	})
}
