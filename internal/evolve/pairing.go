package evolve

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// pairing says which of a list's elements, or of a map's rows, each one was before the game changed them.
type pairing struct {
	was, is []row
	// earlier has an index into was for each of is, or −1 for one that is new. used says which of was have been paired.
	earlier []int
	used    []bool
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

// pairRows takes the surest signs first. Nothing marks an element in the game's memory, so it can go only by values and places.
func pairRows(t *schema.Type, was, is []row) *pairing {
	p := &pairing{was: was, is: is, earlier: slices.Repeat([]int{-1}, len(is)), used: make([]bool, len(was))}
	// Most changes leave most rows as they were.
	for i := range min(len(was), len(is)) {
		if bytes.Equal(was[i].key, is[i].key) && bytes.Equal(was[i].value, is[i].value) {
			p.earlier[i] = i
			p.used[i] = true
		}
	}
	if t.Sort == schema.Map {
		p.pair(both(place, content))
	}
	if !slices.Contains(p.earlier, -1) {
		return p
	}
	// A queue has one new element for each that it has lost, and most of the others have only moved.
	if trial, moved, changed := p.tryContent(); changed == 0 || t.Sort != schema.Map && moved > changed {
		p = trial
	}
	names, certain := namingFields(t.Elem)
	identity := fieldsAt(t.Elem, names...)
	// A key outweighs a likeness. So does a place, where an element is only a number that another may well have had.
	if t.Sort == schema.Map || len(was) == len(is) && len(t.Elem.Fields) == 1 && t.Elem.Fields[0].Type.Sort != schema.String {
		p.pair(both(place, identity))
	}
	p.pair(content)
	if len(names) > 0 {
		p.pair(both(place, identity), identity)
	}
	for _, name := range names {
		if like := fieldsAt(t.Elem, name); len(names) > 1 && distinct(was, like) && distinct(is, like) {
			p.pair(like)
		}
	}
	// An element with another id is another element, though it has taken the place of one.
	if !certain || t.Sort == schema.Map {
		p.pair(place)
	}
	return p
}

// pair pairs the rows that are left, by each likeness in turn. Those that are alike keep their order.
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

// tryContent pairs a copy's rows by their content. It counts those that it has paired so, and those that are still left.
func (p *pairing) tryContent() (trial *pairing, moved, changed int) {
	trial = &pairing{p.was, p.is, slices.Clone(p.earlier), slices.Clone(p.used)}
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

// namingFields returns the indexes of the fields that tell one element from another. It is certain of those that are named so.
func namingFields(element *schema.Type) (names []int, certain bool) {
	var texts []int
	for i, f := range element.Fields {
		switch name := strings.ToLower(f.Name); {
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
		values, _ := split(element, r.value) // this process has encoded it
		for _, i := range indexes {
			text += string(values[i])
		}
		return text
	}
}
