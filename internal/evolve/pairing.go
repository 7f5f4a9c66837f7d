package evolve

import (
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
	p.pair(both(place, content))
	switch identity := identityOf(t.Elem); {
	case identity != nil && t.Sort == schema.Map:
		p.pair(content, both(place, identity), identity, place)
	case identity != nil:
		p.pair(content, both(place, identity), identity)
	case t.Sort == schema.Map, len(was) == len(is) && !p.onlyReordered():
		p.pair(place, content)
	default:
		p.pair(content, place)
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

func (p *pairing) onlyReordered() bool {
	trial := pairing{p.was, p.is, slices.Clone(p.earlier), slices.Clone(p.used)}
	trial.pair(content)
	return !slices.Contains(trial.earlier, -1)
}

// identityTests say which of a struct's fields tells one element from another. The first that any field passes counts.
var identityTests = []func(schema.Field) bool{
	func(f schema.Field) bool {
		return slices.Contains([]string{"id", "uid", "uuid", "key"}, strings.ToLower(f.Name))
	},
	func(f schema.Field) bool { return strings.HasSuffix(f.Name, "ID") },
	func(f schema.Field) bool { return slices.Contains([]string{"Name", "Item", "Kind", "Type"}, f.Name) },
	func(f schema.Field) bool { return f.Type.Sort == schema.String },
}

// identityOf returns nil if no field of an element names it.
func identityOf(element *schema.Type) likeness {
	for _, test := range identityTests {
		if at := slices.IndexFunc(element.Fields, test); at >= 0 {
			return func(_ int, r row) string {
				values, _ := split(element, r.value) // this process has encoded it
				return string(values[at])
			}
		}
	}
	return nil
}
