package game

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

// Beacon is a type of field that gateways get, to decide who holds an entity, and that clients do not get.
type Beacon struct {
	Type   reflect.Type
	Encode func([]byte, reflect.Value) []byte
}

// find returns the kind's field of the beacon's type, if it has one.
func (b *Beacon) find(k *KindSpec) (found []Field, err error) {
	for _, f := range reflect.VisibleFields(k.Type) {
		switch {
		case f.Tag.Get("net") == "local":
		case f.Type == b.Type:
			found = append(found, Field{Index: f.Index, Encode: b.Encode, CarriedAt: -1})
		case !f.Anonymous && b.isWithin(f.Type):
			return nil, fmt.Errorf("%s.%s has a %v inside it, which would decide nothing there; embed the struct, or move the field", k.Name, f.Name, b.Type)
		}
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s has %d fields of type %v, and only one can decide who holds it; give the others another type", k.Name, len(found), b.Type)
	}
	return found, nil
}

// isWithin reports whether a struct has the beacon's type in it, at any depth.
func (b *Beacon) isWithin(t reflect.Type) bool {
	hasContent := b.Type != nil && b.Type.Kind() == reflect.Struct && b.Type.Size() > 0
	if !hasContent || t.Kind() != reflect.Struct {
		return false
	}
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Type == b.Type || b.isWithin(f.Type) })
}

// SetFilter gives the game its filter, which reads entities' fields of one type.
func (s *Spec) SetFilter(traits reflect.Type, codec *schema.Codec, f *filter.Filter) {
	if s.Filter != nil {
		s.Fail(errors.New("the game has two filters; make them one"))
	}
	f.NewSplitter = s.newSplitter
	s.Filter = f
	s.traitsType = codec.Type
	s.traits = Beacon{Type: traits, Encode: codec.WithZones().Append}
	s.relate()
}

// class returns the index of the class with a name, and adds the class if it is new.
func (s *Spec) class(name string) int {
	name = strings.ToLower(name)
	if i := slices.IndexFunc(s.Schema.Classes, func(c relevance.Class) bool { return c.Name == name }); i >= 0 {
		return i
	}
	s.Schema.Classes = append(s.Schema.Classes, relevance.Class{Name: name})
	return len(s.Schema.Classes) - 1
}

// SetBudget gives a class the game's budget.
func (s *Spec) SetBudget(class string, budget int) {
	if budget < 0 {
		s.Fail(fmt.Errorf("the class %s cannot have a budget of %d; use a count, or 0 for no limit", class, budget))
	}
	i := s.class(class)
	s.Schema.Classes[i].Budget = budget
	s.Schema.Classes[i].Budgeted = true
}

// relate brings each kind up to date with the handlers and the filter. It follows each registration, since those may come in any order.
func (s *Spec) relate() {
	for i, k := range s.kinds {
		standing, _ := s.Standing.find(k) // checkClasses reports the errors
		traits, _ := s.traits.find(k)
		k.Published = slices.Concat(k.Published[:len(k.Fields)], standing, traits)
		k.HasStanding = len(standing) > 0
		k.HasTraits = len(traits) > 0
		k.Steered = slices.ContainsFunc(s.Messages(Input), func(m *Message) bool { return m.HandledBy(k.Type) })
		k.Open = nil
		for _, m := range s.Messages(Command) {
			k.Open = append(k.Open, slices.Contains(m.openKinds, k.Type))
		}
		s.Schema.Kinds[i] = k.Kind
	}
}

func (s *Spec) checkClasses() (errs []error) {
	for _, k := range s.kinds {
		_, errStanding := s.Standing.find(k)
		_, errTraits := s.traits.find(k)
		errs = append(errs, errStanding, errTraits)
		if k.Character != s.Schema.Classes[k.Class].Character {
			errs = append(errs, fmt.Errorf("%s is not a character, and another kind of the class %s is; make them agree, or give them classes of their own", k.Name, k.ClassName))
		}
	}
	for i, c := range s.Schema.Classes {
		if !slices.ContainsFunc(s.kinds, func(k *KindSpec) bool { return k.Class == i }) {
			errs = append(errs, fmt.Errorf("the class %s has a budget, and no kind; set Kind.Class", c.Name))
		}
	}
	filterReadsTraits := s.traits.Type != nil && s.traits.Type.Size() > 0
	if filterReadsTraits && !slices.ContainsFunc(s.kinds, func(k *KindSpec) bool { return k.HasTraits }) {
		errs = append(errs, fmt.Errorf("the filter reads %v, and no kind has a field of that type; add one, or use struct{}", s.traits.Type))
	}
	return errs
}
