package evolve

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// pairing says which of a list's elements, or of a map's rows, each element or row was before the game changed them.
type pairing struct {
	// was and is are the rows before and after the change.
	was, is []row
	// earlier has, for each row of is, an index into was, or −1 if the row is new.
	earlier []int
	// used says which rows of was have been paired.
	used []bool
}

// likeness gives the same text for two rows that are alike in some way.
type likeness func(index int, r row) string

func place(index int, r row) string {
	if r.key != nil {
		return string(r.key)
	}
	return string(binary.AppendUvarint(nil, uint64(index)))
}

func content(_ int, r row) string { return string(r.value) }

func both(a, b likeness) likeness {
	return func(index int, r row) string { return a(index, r) + b(index, r) }
}

// pairRows pairs rows by the surest signs first. Nothing marks an element in the game's memory, so only values and places can tell.
func pairRows(t *schema.Type, was, is []row) *pairing {
	p := &pairing{
		was:     was,
		is:      is,
		earlier: slices.Repeat([]int{-1}, len(is)),
		used:    make([]bool, len(was)),
	}
	isMap := t.Sort == schema.Map
	// Most changes leave most rows as they were.
	for i := range min(len(was), len(is)) {
		if bytes.Equal(was[i].key, is[i].key) && bytes.Equal(was[i].value, is[i].value) {
			p.earlier[i] = i
			p.used[i] = true
		}
	}
	if isMap {
		p.pair(both(place, content))
	}
	if !slices.Contains(p.earlier, -1) {
		return p
	}
	// A queue has one new element for each that it has lost, and most of the others have only moved.
	trial, moved, changed := p.tryContent()
	if changed == 0 || !isMap && moved > changed {
		p = trial
	}
	names, certain := namingFields(t.Elem)
	identity := fieldsAt(t.Elem, names...)
	// A key outweighs a likeness. So does a place, where an element is only a number that another may well have had.
	onlyNumber := len(t.Elem.Fields) == 1 && t.Elem.Fields[0].Type.Sort != schema.String
	if isMap || len(was) == len(is) && onlyNumber {
		p.pair(both(place, identity))
	}
	p.pair(content)
	if len(names) > 0 {
		p.pair(both(place, identity), identity)
	}
	for _, name := range names {
		like := fieldsAt(t.Elem, name)
		if len(names) > 1 && distinct(was, like) && distinct(is, like) {
			p.pair(like)
		}
	}
	// An element with another id is another element, even if it has taken an old element's place.
	if !certain || isMap {
		p.pair(place)
	}
	return p
}

// pair pairs the rows that are left, by each likeness in turn. Rows that are alike keep their order.
func (p *pairing) pair(likenesses ...likeness) {
	for _, like := range likenesses {
		waiting := map[string][]int{}
		for i, r := range p.was {
			if !p.used[i] {
				text := like(i, r)
				waiting[text] = append(waiting[text], i)
			}
		}
		for i, r := range p.is {
			if p.earlier[i] >= 0 {
				continue
			}
			text := like(i, r)
			if queue := waiting[text]; len(queue) > 0 {
				p.earlier[i] = queue[0]
				p.used[queue[0]] = true
				waiting[text] = queue[1:]
			}
		}
	}
}

// tryContent copies the pairing, and pairs the copy's rows by their content. It counts the rows that were paired so, and the rows that are still left.
func (p *pairing) tryContent() (trial *pairing, moved, changed int) {
	trial = &pairing{was: p.was, is: p.is, earlier: slices.Clone(p.earlier), used: slices.Clone(p.used)}
	trial.pair(content)
	for i, at := range trial.earlier {
		if at < 0 {
			changed++
		} else if p.earlier[i] < 0 {
			moved++
		}
	}
	return trial, moved, changed
}

func distinct(rows []row, like likeness) bool {
	seen := map[string]bool{}
	for i, r := range rows {
		seen[like(i, r)] = true
	}
	return len(seen) == len(rows)
}

// namingFields returns the indexes of the fields that tell one element from another. certain says that the fields' names
// show that purpose. Otherwise the fields are only a guess: all those that hold text.
func namingFields(element *schema.Type) (names []int, certain bool) {
	var texts []int
	for i, f := range element.Fields {
		name := strings.ToLower(f.Name)
		switch {
		case slices.Contains([]string{"id", "uid", "uuid"}, name):
			return []int{i}, true
		case strings.HasSuffix(f.Name, "ID") || slices.Contains([]string{"key", "name", "item", "kind", "type"}, name):
			names = append(names, i)
		case f.Type.Sort == schema.String:
			texts = append(texts, i)
		}
	}
	if names != nil {
		return names, true
	}
	return texts, false
}

func fieldsAt(element *schema.Type, indexes ...int) likeness {
	return func(_ int, r row) (text string) {
		values, _ := split(element, r.value) // this process has encoded the row
		for _, i := range indexes {
			text += string(values[i])
		}
		return text
	}
}
