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
	keys := slices.Sorted(maps.Keys(want))
	var values []int
	for _, key := range keys {
		values = append(values, want[key])
	}
	if !slices.Equal(got.Keys, keys) || !slices.Equal(got.Values, values) {
		t.Fatalf("%s: got the keys %v and the values %v, want %v", what, got.Keys, got.Values, want)
	}
}

func scribble(random *rand.Rand, r *rows.Rows[int, int], model map[int]int) {
	for range random.IntN(6) {
		key := random.IntN(8)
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
	random := rand.New(rand.NewPCG(1, 2))
	r := &rows.Rows[int, int]{}
	r.Own(nil)
	model := map[int]int{}
	committed := map[int]int{}
	for range 2000 {
		before := maps.Clone(model)
		written := r.Written()
		scribble(random, r, model)
		expect(t, "the map during a run", r, model)
		expect(t, "a clone of the present", (*rows.Rows[int, int])(r.Clone(rows.Present)), model)
		expect(t, "a clone from before the run", (*rows.Rows[int, int])(r.Clone(written)), before)
		expect(t, "a clone from the last commit", (*rows.Rows[int, int])(r.Clone(0)), committed)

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
	r := &rows.Rows[string, []int]{Keys: []string{"a"}, Values: [][]int{{1}}}
	r.Own(intSlices{})
	check := func(what, want string) {
		t.Helper()
		if got := fmt.Sprint(r.Values, r.Written()); got != want {
			t.Errorf("%s: the values and the undo list's length are %s, want %s", what, got, want)
		}
	}

	kept := r.At(0)
	r.EndRun()
	kept[0] = -1
	check("after a run that only read, and a write to what it kept", "[[1]] 0")

	r.At(0)[0] = 2
	check("during a run that writes in place", "[[2]] 1")
	r.Undo(0)
	check("after that is undone", "[[1]] 0")

	given := []int{3}
	r.Set("b", given)
	r.EndRun()
	given[0] = -3
	check("after a write to a slice that it was given", "[[1] [3]] 1")
}
