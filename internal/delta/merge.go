package delta

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Merge appends the one change that does what several do in turn. They must be well formed.
func Merge(b []byte, t *schema.Type, changes []Change) ([]byte, Form) {
	for i, c := range slices.Backward(changes) {
		if c.Form == Whole {
			changes = changes[i:]
			break
		}
	}
	switch {
	case len(changes) == 0:
		return b, Same
	case len(changes) == 1:
		return append(b, changes[0].Data...), changes[0].Form
	case changes[0].Form == Whole:
		var v Value
		v.Set(changes[0].Data)
		for _, c := range changes[1:] {
			r := wire.NewReader(c.Data)
			v.Apply(t, c.Form, &r)
		}
		return v.Append(b, t), Whole
	case t.Sort == schema.Struct:
		return mergeStructs(b, t, changes)
	case t.Sort == schema.Map:
		return mergeMaps(b, t, changes), Partial
	}
	return mergeLists(b, t, changes), Partial
}

func mergeStructs(b []byte, t *schema.Type, changes []Change) ([]byte, Form) {
	byField := make([][]Change, len(t.Fields))
	for _, c := range changes {
		r := wire.NewReader(c.Data)
		for i, form := range fieldsIn(t, &r) {
			if form == Whole {
				byField[i] = byField[i][:0]
			}
			byField[i] = append(byField[i], Take(t.Fields[i].Type, form, &r))
		}
	}
	w := structWriter{start: len(b)}
	for i, f := range t.Fields {
		var form Form
		b, form = Merge(w.begin(b, i), f.Type, byField[i])
		b = w.end(b, i, form)
	}
	return w.finish(b)
}

func mergeMaps(b []byte, t *schema.Type, changes []Change) []byte {
	var rows []row
	for _, c := range changes {
		r := wire.NewReader(c.Data)
		rows = slices.AppendSeq(rows, rowsIn(t, &r))
	}
	return appendRows(b, latest(rows, func(a, b row) int { return t.CompareKeys(a.key, b.key) }))
}

func mergeLists(b []byte, t *schema.Type, changes []Change) []byte {
	type slotValue struct {
		slot  int
		value []byte
	}
	var set []slotValue
	var length int
	for _, c := range changes {
		r := wire.NewReader(c.Data)
		length = readLength(t, &r)
		for slot := range slotsIn(&r, length) {
			set = append(set, slotValue{slot: slot, value: takeSlot(t, &r)})
		}
	}
	set = latest(set, func(a, b slotValue) int { return cmp.Compare(a.slot, b.slot) })
	var slots []int
	for _, s := range set {
		if s.slot < length {
			slots = append(slots, s.slot)
		}
	}
	b = appendLength(b, t, length)
	return appendRuns(b, slots, func(b []byte, n int) []byte { return append(b, set[n].value...) })
}

// latest sorts a list, and keeps only the last of the elements that are equal.
func latest[T any](list []T, compare func(a, b T) int) []T {
	slices.Reverse(list)
	slices.SortStableFunc(list, compare)
	return slices.CompactFunc(list, func(a, b T) bool { return compare(a, b) == 0 })
}
