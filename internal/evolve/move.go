package evolve

import (
	"slices"

	"github.com/throng/throng/internal/schema"
)

// Move is what one migration does to a record. A layout lists the moves of its build, so that another build can tell
// that a field of its own has been emptied.
type Move struct {
	// Takes are gone from the record afterwards, which is why the migration runs only once.
	Takes Parts `json:"takes"`
	// Restores has the paths of the fields that the migration fills in again, if it is a way back.
	Restores [][]string `json:"restores,omitempty"`
}

// Parts are the parts of a record that a migration takes.
type Parts []Taken

// Taken is one part that a migration takes.
type Taken struct {
	Old *schema.Type `json:"old"`
	// Now is set if the migration's build has the same field, with a type that the old type converts to.
	Now *schema.Type `json:"now,omitempty"`
}

// takenBy returns what a migration takes. The rest of its old struct is there only to be read.
func takenBy(old, now *schema.Type) Parts {
	var changed, widened Parts
	for _, part := range partsOf(old) {
		present := pick(now, part)
		c := conversion(part, present)
		switch {
		case c == nil:
			changed = append(changed, Taken{Old: part})
		case c.Narrows:
			changed = append(changed, Taken{Old: part, Now: present})
		case !c.Same:
			widened = append(widened, Taken{Old: part, Now: present})
		}
	}
	// A field that a migration only reads may have been widened since the migration was written.
	if len(changed) > 0 {
		return changed
	}
	return widened
}

// isIn reports whether a type still has the part in its old form, or in an earlier form that the game may have widened to the old form.
func (t Taken) isIn(stored *schema.Type) bool {
	found := pick(stored, t.Old)
	if t.Now == nil {
		return conversion(found, t.Old) != nil
	}
	return same(found, t.Old) || widens(found, t.Old) && !widens(t.Now, found)
}

// within returns those of the parts that a type still has.
func (m Parts) within(stored *schema.Type) Parts {
	return slices.DeleteFunc(slices.Clone(m), func(t Taken) bool { return !t.isIn(stored) })
}

// exactlyIn reports whether a type has the parts with just the types that the migration names.
func (m Parts) exactlyIn(stored *schema.Type) bool {
	return !slices.ContainsFunc(m, func(t Taken) bool { return !same(pick(stored, t.Old), t.Old) })
}

// dueFrom returns what a migration would take out of a stored type, which is nothing unless that type has each field of the migration's old struct.
func (m Parts) dueFrom(old, stored *schema.Type) Parts {
	if slices.Contains(schema.Match(old.Fields, stored.Fields), -1) || conversion(stored, old) == nil {
		return nil
	}
	alreadyNew := func(t Taken) bool { return pick(stored, t.Old) != nil && !t.isIn(stored) }
	if slices.ContainsFunc(m, alreadyNew) {
		return nil
	}
	return m.within(stored)
}

// restores reports whether the move fills in a part again.
func (m *Move) restores(part *schema.Type) bool {
	path := pathOf(part)
	return slices.ContainsFunc(m.Restores, func(field []string) bool {
		return len(field) <= len(path) && slices.Equal(field, path[:len(field)])
	})
}

// hasMigrated reports whether the layout's build takes a part too, and keeps the result in that same field.
// The field's type alone may not show that.
func (l *Layout) hasMigrated(t Taken) bool {
	return slices.ContainsFunc(l.taken(), func(own Taken) bool {
		return own.Now != nil && same(own.Old, t.Old) && samePath(own.Old, t.Old)
	})
}

func (l *Layout) taken() (all Parts) {
	for _, m := range l.Moves {
		all = append(all, m.Takes...)
	}
	return all
}

func samePath(a, b *schema.Type) bool { return slices.Equal(pathOf(a), pathOf(b)) }

// rebuiltSlice returns the path to a slice that a migration must fill from nothing, or nil. That is so when a part within it
// has changed its type, and the migration's old struct has all that the slice held in the build that stored it.
func rebuiltSlice(t Taken, old, stored, now *schema.Type) []string {
	present := pick(now, t.Old)
	if present == nil || !retyped(t.Old, present) {
		return nil
	}
	path := pathOf(t.Old)
	within := t.Old
	for depth := range path {
		within = innermost(within).Fields[0].Type
		if within.Sort != schema.Slice {
			continue
		}
		slice := partAt(path[:depth+1])
		c := conversion(pick(stored, slice), pick(old, slice))
		if c == nil || len(c.Unknown) > 0 {
			return nil
		}
		return path[:depth+1]
	}
	return nil
}

// retyped reports whether two parts with one path end in different types.
func retyped(a, b *schema.Type) bool {
	for len(innermost(a).Fields) > 0 && len(innermost(b).Fields) > 0 {
		a = innermost(a).Fields[0].Type
		b = innermost(b).Fields[0].Type
	}
	return !same(a, b)
}
