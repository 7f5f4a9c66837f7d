package evolve

import (
	"slices"

	"github.com/throng/throng/internal/schema"
)

// A part is a struct type that has been cut down to one path: each struct in it has a single field. It names a field at any
// depth, together with that field's type and the lists and maps that lead to it.

func isContainer(t *schema.Type) bool {
	return t.Sort == schema.Array || t.Sort == schema.Slice || t.Sort == schema.Map
}

// innermost returns what a type holds within any lists and maps.
func innermost(t *schema.Type) *schema.Type {
	for isContainer(t) {
		t = t.Elem
	}
	return t
}

// withFields returns a type with other fields in its innermost struct.
func withFields(t *schema.Type, fields ...schema.Field) *schema.Type {
	if !isContainer(t) {
		return &schema.Type{Sort: schema.Struct, Fields: fields}
	}
	wrapped := *t
	wrapped.Elem = withFields(t.Elem, fields...)
	return &wrapped
}

func withType(f schema.Field, t *schema.Type) schema.Field {
	f.Type = t
	return f
}

// asStruct lets a message or a reply that is not a struct be treated as one. The bytes are the same.
func asStruct(t *schema.Type) *schema.Type {
	if t.Sort == schema.Struct {
		return t
	}
	return &schema.Type{Sort: schema.Struct, Fields: []schema.Field{{Name: "Value", Type: t}}}
}

// partsOf returns a part for each field that has no fields within it.
func partsOf(t *schema.Type) (parts []*schema.Type) {
	for _, f := range innermost(t).Fields {
		inner := partsOf(f.Type)
		if len(innermost(f.Type).Fields) == 0 {
			inner = []*schema.Type{f.Type}
		}
		for _, part := range inner {
			parts = append(parts, withFields(t, withType(f, part)))
		}
	}
	return parts
}

// partAt returns a part that has only a path to it.
func partAt(path []string) *schema.Type {
	if len(path) == 0 {
		return &schema.Type{Sort: schema.Bool}
	}
	return &schema.Type{Sort: schema.Struct, Fields: []schema.Field{{Name: path[0], Type: partAt(path[1:])}}}
}

func pathOf(part *schema.Type) (path []string) {
	for fields := innermost(part).Fields; len(fields) > 0; fields = innermost(fields[0].Type).Fields {
		path = append(path, fields[0].Name)
	}
	return path
}

// stepInto returns the index of the field of a type's innermost struct that a part goes through, or −1, and the rest of the part.
// ends says that the type or the part has no more fields to go through.
func stepInto(t, part *schema.Type) (at int, rest *schema.Type, ends bool) {
	step := innermost(part).Fields
	if len(step) == 0 || innermost(t).Sort != schema.Struct {
		return -1, nil, true
	}
	return schema.Match(step, innermost(t).Fields)[0], step[0].Type, false
}

// pick returns what a type has along a part's path, or nil.
func pick(t, part *schema.Type) *schema.Type {
	at, rest, ends := stepInto(t, part)
	if ends {
		return t
	}
	if at < 0 {
		return nil
	}
	f := innermost(t).Fields[at]
	picked := pick(f.Type, rest)
	if picked == nil {
		return nil
	}
	return withFields(t, withType(f, picked))
}

// blank returns a type in which the field at the end of a part's path has no name, so that conversions pass over it.
func blank(t, part *schema.Type) *schema.Type {
	at, rest, ends := stepInto(t, part)
	if ends || at < 0 {
		return t
	}
	fields := slices.Clone(innermost(t).Fields)
	f := &fields[at]
	if len(innermost(rest).Fields) == 0 {
		*f = schema.Field{Type: f.Type}
	} else {
		f.Type = blank(f.Type, rest)
	}
	return withFields(t, fields...)
}

func isBlank(f schema.Field) bool { return f.Name == "" }

// blankEmptied blanks each field that has only blank fields left within it, unless another type, which may be nil, can take the field.
// A list then keeps its length.
func blankEmptied(t, other *schema.Type) *schema.Type {
	fields := slices.Clone(innermost(t).Fields)
	if len(fields) == 0 {
		return t
	}
	var others []schema.Field
	if other != nil {
		others = innermost(other).Fields
	}
	for i, at := range schema.Match(fields, others) {
		f := &fields[i]
		var counterpart *schema.Type
		if at >= 0 {
			counterpart = others[at].Type
		}
		f.Type = blankEmptied(f.Type, counterpart)
		within := innermost(f.Type).Fields
		emptied := len(within) > 0 && !slices.ContainsFunc(within, func(f schema.Field) bool { return !isBlank(f) })
		if !emptied {
			continue
		}
		otherTakes := at >= 0 && f.Version == others[at].Version && conversion(f.Type, counterpart) != nil
		if !otherTakes {
			*f = schema.Field{Type: f.Type}
		}
	}
	return withFields(t, fields...)
}

// withoutBlanks returns a type that lacks the fields with no name.
func withoutBlanks(t *schema.Type) *schema.Type {
	if innermost(t).Sort != schema.Struct {
		return t
	}
	var fields []schema.Field
	for _, f := range innermost(t).Fields {
		if !isBlank(f) {
			fields = append(fields, withType(f, withoutBlanks(f.Type)))
		}
	}
	return withFields(t, fields...)
}

// conversion returns the conversion between two types, or nil if there is none or either type is nil.
func conversion(from, to *schema.Type) *schema.Conversion {
	if from == nil || to == nil {
		return nil
	}
	c, _ := schema.Convert(from, to, "") // the caller needs no reason
	return c
}

func same(a, b *schema.Type) bool {
	c := conversion(a, b)
	return c != nil && c.Same
}

func widens(from, to *schema.Type) bool {
	c := conversion(from, to)
	return c != nil && !c.Narrows
}
