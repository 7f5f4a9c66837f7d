package worker

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/relevance"
)

// Beacon is a type of field that gateways get, to decide who holds an entity, and that clients do not.
type Beacon struct {
	Type   reflect.Type
	Encode func([]byte, reflect.Value) []byte
}

// find returns the kind's field of the beacon's type, if it has one.
func (b *Beacon) find(k *Kind) (found []field, err error) {
	for _, f := range reflect.VisibleFields(k.Type) {
		if f.Type == b.Type && f.Tag.Get("net") != "local" {
			found = append(found, field{index: f.Index, encode: b.Encode, carriedAt: -1})
		} else if !f.Anonymous && f.Tag.Get("net") != "local" && b.within(f.Type) {
			return nil, fmt.Errorf("%s.%s has a %v inside it, which would decide nothing there; embed the struct, or move the field", k.Name, f.Name, b.Type)
		}
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s has %d fields of type %v, and only one can decide who holds it; give the others another type", k.Name, len(found), b.Type)
	}
	return found, nil
}

func (b *Beacon) within(t reflect.Type) bool {
	return b.Type != nil && b.Type.Kind() == reflect.Struct && b.Type.Size() > 0 && t.Kind() == reflect.Struct &&
		slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Type == b.Type || b.within(f.Type) })
}

// SetFilter gives the game its filter, which reads entities' fields of one type.
func (d *Definition) SetFilter(traits reflect.Type, codec *schema.Codec, f *filter.Filter) {
	if d.Filter != nil {
		d.Fail(errors.New("the game has two filters; make them one"))
	}
	f.NewSplitter = d.newSplitter
	d.traitsType = codec.Type
	d.Filter, d.traits = f, Beacon{traits, codec.WithZones().Append}
	d.relate()
}

// class returns the index of the class with a name, which it adds if need be.
func (d *Definition) class(name string) int {
	name = strings.ToLower(name)
	i := slices.IndexFunc(d.Schema.Classes, func(c relevance.Class) bool { return c.Name == name })
	if i < 0 {
		i = len(d.Schema.Classes)
		d.Schema.Classes = append(d.Schema.Classes, relevance.Class{Name: name})
	}
	return i
}

// SetBudget gives a class the game's budget.
func (d *Definition) SetBudget(class string, budget int) {
	if budget < 0 {
		d.Fail(fmt.Errorf("the class %s cannot have a budget of %d; use a count, or 0 for no limit", class, budget))
	}
	i := d.class(class)
	d.Schema.Classes[i].Budget = budget
	d.Schema.Classes[i].Budgeted = true
}

// relate is done after each registration, since kinds, handlers and the filter may come in any order.
func (d *Definition) relate() {
	for i, k := range d.kinds {
		standing, _ := d.Standing.find(k) // checkClasses reports these
		traits, _ := d.traits.find(k)
		k.published = slices.Concat(k.published[:len(k.Fields)], standing, traits)
		k.HasStanding = len(standing) > 0
		k.HasTraits = len(traits) > 0
		k.Steered = slices.ContainsFunc(d.tables[Input].list, func(m *message) bool { return m.handlers[k.Type] != nil })
		k.Open = nil
		for _, m := range d.tables[Command].list {
			k.Open = append(k.Open, slices.Contains(m.open, k.Type))
		}
		d.Schema.Kinds[i] = k.Kind
	}
}

func (d *Definition) checkClasses() (errs []error) {
	for _, k := range d.kinds {
		_, standing := d.Standing.find(k)
		_, traits := d.traits.find(k)
		errs = append(errs, standing, traits)
		if k.Character != d.Schema.Classes[k.Class].Character {
			errs = append(errs, fmt.Errorf("%s is not a character, and another kind of the class %s is; make them agree, or give them classes of their own", k.Name, k.ClassName))
		}
	}
	for i, c := range d.Schema.Classes {
		if !slices.ContainsFunc(d.kinds, func(k *Kind) bool { return k.Class == i }) {
			errs = append(errs, fmt.Errorf("the class %s has a budget, and no kind; set Kind.Class", c.Name))
		}
	}
	if t := d.traits.Type; t != nil && t.Size() > 0 && !slices.ContainsFunc(d.kinds, func(k *Kind) bool { return k.HasTraits }) {
		errs = append(errs, fmt.Errorf("the filter reads %v, and no kind has a field of that type; add one, or use struct{}", t))
	}
	return errs
}
