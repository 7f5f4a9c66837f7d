package delta

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/schema"
)

// stepBytes is what a step counts for in a History, besides its data.
const stepBytes = 24

// History is a value's recent changes, by version. Versions only have to rise. Several goroutines may call Since at once.
type History struct {
	// oldest is the earliest version that the steps can bring up to date.
	oldest uint64
	steps  []step
	data   []byte
}

// step takes the value from the version of the step before to its own.
type step struct {
	version uint64
	form    Form
	// end is where the step's bytes end in the history's data.
	end int
}

// Restart forgets all changes. Only a reader that has this version or a later one can be brought up to date.
func (h *History) Restart(version uint64) {
	h.oldest = version
	h.steps = h.steps[:0]
	h.data = h.data[:0]
}

// Add copies the change that has led to a version. The history stays within a limit of bytes, by merging or forgetting its older half.
func (h *History) Add(t *schema.Type, version uint64, c Change, limit int) {
	h.data = append(h.data, c.Data...)
	h.steps = append(h.steps, step{version: version, form: c.Form, end: len(h.data)})
	if h.size() <= limit {
		return
	}
	if half := len(h.steps) / 2; half > 1 {
		merged, form := Merge(nil, t, h.changes(0, half))
		h.replace(half, merged, form)
	}
	// Some room is left, or every change would cost a merge.
	forgotten := 0
	for size := h.size(); size > limit*3/4; forgotten++ {
		size -= stepBytes + h.steps[forgotten].end - h.start(forgotten)
	}
	h.forget(forgotten)
}

// Forget drops the changes up to a version, which no reader lacks.
func (h *History) Forget(version uint64) { h.forget(h.after(version)) }

// Since appends the change from a version to the latest. It reports false if the history does not go back so far.
func (h *History) Since(b []byte, t *schema.Type, version uint64) (_ []byte, _ Form, known bool) {
	if version < h.oldest {
		return b, Same, false
	}
	first := h.after(version)
	if first == len(h.steps)-1 {
		return append(b, h.data[h.start(first):]...), h.steps[first].form, true
	}
	b, form := Merge(b, t, h.changes(first, len(h.steps)))
	return b, form, true
}

func (h *History) size() int { return len(h.data) + stepBytes*len(h.steps) }

// after returns the place of the first step beyond a version.
func (h *History) after(version uint64) int {
	i, _ := slices.BinarySearchFunc(h.steps, version+1, func(s step, version uint64) int { return cmp.Compare(s.version, version) })
	return i
}

func (h *History) start(i int) int {
	if i == 0 {
		return 0
	}
	return h.steps[i-1].end
}

func (h *History) changes(from, to int) []Change {
	changes := make([]Change, 0, to-from)
	for i := from; i < to; i++ {
		changes = append(changes, Change{Form: h.steps[i].form, Data: h.data[h.start(i):h.steps[i].end]})
	}
	return changes
}

// replace puts one step in the place of the first few.
func (h *History) replace(count int, data []byte, form Form) {
	end := h.start(count)
	h.data = slices.Replace(h.data, 0, end, data...)
	h.steps = slices.Delete(h.steps, 0, count-1)
	h.steps[0].form = form
	for i := range h.steps {
		h.steps[i].end += len(data) - end
	}
}

func (h *History) forget(count int) {
	if count > 0 {
		h.oldest = h.steps[count-1].version
		h.replace(count, nil, Same)
		h.steps = slices.Delete(h.steps, 0, 1)
	}
}
