package evolve

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/schema"
)

// Catalog has the layouts of every build that has written to a store.
type Catalog struct {
	layouts map[uint64]*Layout
	named   map[string][]*Layout
}

// NewCatalog returns a catalog of some layouts.
func NewCatalog(texts map[uint64][]byte) *Catalog {
	c := &Catalog{layouts: map[uint64]*Layout{}, named: map[string][]*Layout{}}
	c.Add(texts)
	return c
}

// Add takes in any layouts that are new. A damaged layout is left out: with one letter of a name changed, it would misplace a field.
func (c *Catalog) Add(texts map[uint64][]byte) {
	for _, hash := range slices.Sorted(maps.Keys(texts)) {
		if c.layouts[hash] != nil {
			continue
		}
		if l, sound := parseLayout(texts[hash], hash); sound {
			c.layouts[hash] = l
			c.named[l.Name] = append(c.named[l.Name], l)
		}
	}
}

// Len returns the number of layouts.
func (c *Catalog) Len() int { return len(c.layouts) }

// Layout returns the layout with a hash.
func (c *Catalog) Layout(hash uint64) (*Layout, error) {
	if l := c.layouts[hash]; l != nil {
		return l, nil
	}
	return nil, fmt.Errorf("the store's layout %016x is missing or damaged", hash)
}

// Name returns a layout's name, or a placeholder if the layout is missing.
func (c *Catalog) Name(hash uint64) string {
	if l := c.layouts[hash]; l != nil {
		return l.Name
	}
	return "(damaged)"
}

// Conversion returns the plain conversion between two layouts, which runs no migration.
func (c *Catalog) Conversion(from, to uint64) (*schema.Conversion, error) {
	first, errFirst := c.Layout(from)
	second, errSecond := c.Layout(to)
	if err := errors.Join(errFirst, errSecond); err != nil {
		return nil, err
	}
	return schema.Convert(first.Type, second.Type, second.Name)
}

// MovesDiffer reports whether the builds of two layouts have different migrations, so that a value may mean something else in each.
func (c *Catalog) MovesDiffer(a, b uint64) bool {
	first := c.layouts[a]
	second := c.layouts[b]
	return first == nil || second == nil || !reflect.DeepEqual(first.Moves, second.Moves)
}
