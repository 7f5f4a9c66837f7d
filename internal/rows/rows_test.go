package rows_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/throng/throng/internal/rows"
)

// expect compares rows with a Go map, and so checks that their keys are sorted.
func expect(t *testing.T, what string, got *rows.Rows[int, int], want map[int]int) {
	t.Helper()
	var keys []int
	for _, page := range got.Pages {
		keys = append(keys, page.Keys...)
		for i, key := range page.Keys {
			if value, present := want[key]; !present || value != page.Values[i] {
				t.Fatalf("%s: the key %d has the value %d, want %d", what, key, page.Values[i], value)
			}
		}
	}
	if !slices.IsSorted(keys) || len(keys) != len(want) || got.Len() != len(want) {
		t.Fatalf("%s: got the keys %v and the length %d, want %v", what, keys, got.Len(), want)
	}
}

func scribble(random *rand.Rand, r *rows.Rows[int, int], model map[int]int, keys int) {
	for range random.IntN(keys) {
		key := random.IntN(keys)
		if random.IntN(3) == 0 {
			r.Delete(key)
			delete(model, key)
		} else {
			model[key] = random.Int()
			r.Set(key, model[key])
		}
	}
}

func TestRunsThatAreKeptUndoneAndCommittedMatchAGoMap(t *testing.T) {
	t.Run("in one page", func(t *testing.T) { matchGoMap(t, 8, 2000) })
	t.Run("in many pages", func(t *testing.T) { matchGoMap(t, 2000, 60) })
}

func matchGoMap(t *testing.T, keys, runs int) {
	random := rand.New(rand.NewPCG(1, 2))
	r := &rows.Rows[int, int]{}
	r.Own(nil)
	model := map[int]int{}
	committed := map[int]int{}
	for range runs {
		before := maps.Clone(model)
		written := r.Written()
		scribble(random, r, model, keys)
		expect(t, "the map during a run", r, model)
		expect(t, "a clone of the present", (*rows.Rows[int, int])(r.Clone(rows.Present)), model)
		expect(t, "a clone from before the run", (*rows.Rows[int, int])(r.Clone(written)), before)
		expect(t, "a clone from the last commit", (*rows.Rows[int, int])(r.Clone(0)), committed)
		key := random.IntN(keys)
		value, present := committed[key]
		if got := (*int)(r.Committed(unsafe.Pointer(&key))); present != (got != nil) || present && *got != value {
			t.Fatalf("the committed value of %d is wrong", key)
		}

		if random.IntN(2) == 0 {
			r.Undo(written)
			model = before
		} else {
			r.EndRun()
		}
		expect(t, "the map after a run", r, model)
		if random.IntN(4) == 0 {
			r.Commit()
			committed = maps.Clone(model)
		}
	}
}

func TestTheUndoListHasOneEntryForEachKeyThatARunWrites(t *testing.T) {
	r := &rows.Rows[int, int]{}
	var lengths []int
	writeOften := func() {
		for i := range 100 {
			r.Set(i%2, i)
		}
		r.Delete(7)
		r.EndRun()
		lengths = append(lengths, r.Written())
	}
	writeOften()
	r.Own(nil)
	writeOften()
	writeOften()
	r.Commit()
	writeOften()
	if want := []int{0, 2, 4, 2}; !slices.Equal(lengths, want) {
		t.Errorf("got the lengths %v, want %v", lengths, want)
	}
}

// intSlices is the rows.Values of []int.
type intSlices struct{}

func (intSlices) Detach(value unsafe.Pointer)   { *(*[]int)(value) = slices.Clone(*(*[]int)(value)) }
func (intSlices) Same(a, b unsafe.Pointer) bool { return slices.Equal(*(*[]int)(a), *(*[]int)(b)) }

func TestAValueThatHoldsASliceIsTheMapsOwn(t *testing.T) {
	r := &rows.Rows[string, []int]{}
	r.Set("a", []int{1})
	r.Own(intSlices{})
	check := func(what, want string) {
		t.Helper()
		if got := fmt.Sprint(r.Pages[0].Values, r.Written()); got != want {
			t.Errorf("%s: the values and the undo list's length are %s, want %s", what, got, want)
		}
	}

	kept, _ := r.Lookup("a")
	r.EndRun()
	kept[0] = -1
	check("after a run that only read, and a write to what it kept", "[[1]] 0")

	lent, _ := r.Lookup("a")
	lent[0] = 2
	check("during a run that writes in place", "[[2]] 1")
	r.Undo(0)
	check("after that is undone", "[[1]] 0")

	given := []int{3}
	r.Set("b", given)
	r.EndRun()
	given[0] = -3
	check("after a write to a slice that it was given", "[[1] [3]] 1")
}

func TestALoopMayDeleteAndAddKeysAcrossPages(t *testing.T) {
	r := &rows.Rows[int, int]{}
	var want []int
	for key := range 1000 {
		r.Set(10*key, 0)
		want = append(want, 10*key, 10*key+5)
	}
	var visited []int
	for key := range r.All() {
		visited = append(visited, key)
		r.Delete(key)
		if key%10 == 0 {
			r.Set(key+5, 0)
		}
	}
	if !slices.Equal(visited, want) || r.Len() != 0 || len(r.Pages) != 0 {
		t.Errorf("%d keys were visited, and %d are left in %d pages", len(visited), r.Len(), len(r.Pages))
	}
}
