package undo_test

import (
	"fmt"
	"maps"
	"reflect"
	"testing"
	"unsafe"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/undo"
)

type pack struct {
	Gold    int
	Bag     []int
	Shelves [][]int
	Belt    [2]struct{ Loops []int }
	Chests  throng.Map[string, []int]
	Cache   *int `net:"local"`
}

func (p *pack) String() string {
	return fmt.Sprint(p.Gold, p.Bag, p.Shelves, p.Belt, maps.Collect(p.Chests.All()))
}

func fullPack() *pack {
	p := &pack{Gold: 1, Bag: []int{2, 3}, Shelves: [][]int{{4}}, Cache: new(0)}
	p.Belt[1].Loops = []int{5}
	p.Chests.Set("oak", []int{6})
	return p
}

// writes each change one field of a full pack, which is given by its place.
var writes = map[string]struct {
	field int
	write func(*pack)
}{
	"a number":          {0, func(p *pack) { p.Gold++ }},
	"an element":        {1, func(p *pack) { p.Bag[1]++ }},
	"an append":         {1, func(p *pack) { p.Bag = append(p.Bag, 9) }},
	"a cut and append":  {1, func(p *pack) { p.Bag = append(p.Bag[:1], 9) }},
	"nil":               {1, func(p *pack) { p.Bag = nil }},
	"an inner element":  {2, func(p *pack) { p.Shelves[0][0]++ }},
	"an inner slice":    {2, func(p *pack) { p.Shelves[0] = []int{9} }},
	"within an array":   {3, func(p *pack) { p.Belt[1].Loops[0]++ }},
	"a new key":         {4, func(p *pack) { p.Chests.Set("elm", []int{9}) }},
	"a deleted key":     {4, func(p *pack) { p.Chests.Delete("oak") }},
	"within a value":    {4, func(p *pack) { p.Chests.Get("oak")[0]++ }},
	"a whole other map": {4, func(p *pack) { p.Chests = throng.Map[string, []int]{} }},
}

// owned is a pack as a worker keeps it, with its committed copy.
type owned struct {
	*pack
	live      unsafe.Pointer
	plan      *undo.Plan
	committed undo.Copy
}

func own(t *testing.T, p *pack) *owned {
	members, err := schema.Members(reflect.TypeFor[pack]())
	if err != nil {
		t.Fatal(err)
	}
	o := &owned{pack: p, live: unsafe.Pointer(p), plan: undo.For[pack](members)}
	o.committed = o.plan.NewCopy()
	o.plan.Adopt(o.live)
	o.commit()
	return o
}

func (o *owned) commit() (changed [5]bool) {
	o.plan.Commit(o.live, o.committed, changed[:], nil)
	return changed
}

func (o *owned) readCommitted() *pack {
	read := &pack{}
	o.plan.Reader(o.committed).Read(unsafe.Pointer(read))
	return read
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAWriteIsFoundHiddenFromReadersAndUndone(t *testing.T) {
	for name, w := range writes {
		t.Run(name, func(t *testing.T) {
			o := own(t, fullPack())
			w.write(o.pack)
			expect(t, "it differs after the write", o.plan.Differs(o.live, o.committed), true)
			expect(t, "the committed copy", o.readCommitted(), fullPack())
			o.plan.Restore(o.live, o.committed)
			expect(t, "the fields that changed", o.commit(), [5]bool{})
			expect(t, "the restored struct", o.pack, fullPack())
		})
	}
}

func TestACommitNamesOnlyTheFieldThatChanged(t *testing.T) {
	for name, w := range writes {
		t.Run(name, func(t *testing.T) {
			want := fullPack()
			w.write(want)
			var changed [5]bool
			changed[w.field] = true

			o := own(t, fullPack())
			w.write(o.pack)
			o.plan.Separate(o.live, o.committed)
			expect(t, "the fields that changed", o.commit(), changed)
			expect(t, "it differs after the commit", o.plan.Differs(o.live, o.committed), false)
			expect(t, "the committed copy", o.readCommitted(), want)
		})
	}
}

func TestASecondRunIsUndoneAsFarAsWhatWasSetAside(t *testing.T) {
	run := func(p *pack) {
		p.Bag[0]++
		p.Chests.Get("oak")[0]++
	}
	want := fullPack()
	run(want)

	o := own(t, fullPack())
	run(o.pack)
	o.plan.Separate(o.live, o.committed)
	aside := o.plan.NewCopy()
	o.plan.SetAside(o.live, aside)
	run(o.pack)
	o.plan.Restore(o.live, aside)
	expect(t, "the struct", o.pack, want)
	expect(t, "the committed copy", o.readCommitted(), fullPack())
}

func TestAStructSharesNoMemoryWithWhatItCameFromOrWasReadInto(t *testing.T) {
	for name, w := range writes {
		t.Run(name, func(t *testing.T) {
			template := fullPack()
			adopted := own(t, new(*template))
			assigned := own(t, &pack{})
			*assigned.pack = *template
			assigned.plan.Separate(assigned.live, assigned.committed)

			w.write(template)
			w.write(adopted.readCommitted())
			expect(t, "the adopted struct", adopted.pack, fullPack())
			expect(t, "its committed copy", adopted.readCommitted(), fullPack())
			expect(t, "the assigned struct", assigned.pack, fullPack())
		})
	}
}

func TestALocalFieldIsRestoredButNeitherReadNorCountedAsChanged(t *testing.T) {
	o := own(t, fullPack())
	cache := o.Cache
	expect(t, "what a reader gets", o.readCommitted().Cache, nil)
	o.Cache = nil
	o.plan.Restore(o.live, o.committed)
	expect(t, "the restored pointer", o.Cache, cache)
	o.Cache = nil
	expect(t, "the fields that changed", o.commit(), [5]bool{})
}
