package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// Member is one field of a Go struct that is not local.
type Member struct {
	Field
	Index    []int // for reflect.Value.FieldByIndex
	Audience Audience
}

// Base, as its first field, marks the struct that entities embed.
type Base struct{}

// isEntity reports whether t is the struct that entities embed, or embeds that struct.
func isEntity(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Type == reflect.TypeFor[Base]() })
}

// isBase reports whether t is the struct that entities embed.
func isBase(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Type == reflect.TypeFor[Base]()
}

// IsLocal reports whether a field stays in its process: it is tagged so, or is the struct that entities embed.
func IsLocal(f reflect.StructField) bool { return f.Tag.Get("net") == "local" || isBase(f.Type) }

// Describe returns the layout of a Go type. An error names the field at fault, and the cure.
func Describe(t reflect.Type) (*Type, error) { return describe(t, t.Name(), 0) }

// Members returns the carried fields of an entity's struct, including the fields of embedded structs.
func Members(t reflect.Type) ([]Member, error) { return members(t, t.Name(), 0, true) }

func describe(t reflect.Type, path string, depth int) (*Type, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%s: it is nested more than %d deep, or holds itself", path, maxDepth)
	}
	if cure := cure(t); cure != "" {
		return nil, fmt.Errorf("%s: a %v cannot be carried; %s, or tag the field `net:\"local\"`", path, t, cure)
	}
	d, err := describeParts(t, path, depth)
	if err != nil {
		return nil, err
	}
	if err := d.validate(depth); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func describeParts(t reflect.Type, path string, depth int) (d *Type, err error) {
	d = shallow(t)
	switch d.Sort {
	case Array, Slice:
		d.Elem, err = describe(t.Elem(), path+"[]", depth+1)
	case Map:
		key, value := RowTypes(t)
		d.Key, err = describe(key, path+"'s key", depth+1)
		if err == nil {
			d.Elem, err = describe(value, path+"[]", depth+1)
		}
	case Struct:
		var found []Member
		found, err = members(t, path, depth, false)
		for _, m := range found {
			d.Fields = append(d.Fields, m.Field)
		}
	default:
	}
	return d, err
}

// cure says what to use in place of a type that cannot be carried, or nothing if it can be.
func cure(t reflect.Type) string {
	if isEntity(t) || t.Kind() == reflect.Pointer && isEntity(t.Elem()) {
		return "refer to an entity by its throng.ID"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "hold the value itself"
	case reflect.Map:
		return "use a throng.Map"
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		return "use plain data"
	default:
		return ""
	}
}

// shallow describes the top level of a type that can be carried.
func shallow(t reflect.Type) *Type {
	switch t.Kind() {
	case reflect.Bool:
		return &Type{Sort: Bool}
	case reflect.Int:
		return &Type{Sort: Int, Bits: 64}
	case reflect.Uint:
		return &Type{Sort: Uint, Bits: 64}
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return &Type{Sort: Int, Bits: t.Bits()}
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return &Type{Sort: Uint, Bits: t.Bits()}
	case reflect.Float32, reflect.Float64:
		return &Type{Sort: Float, Bits: t.Bits()}
	case reflect.String:
		return &Type{Sort: String}
	case reflect.Array:
		return &Type{Sort: Array, Len: t.Len()}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return &Type{Sort: Bytes}
		}
		return &Type{Sort: Slice}
	default:
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &Type{Sort: Time}
	case IsMap(t):
		return &Type{Sort: Map}
	}
	return &Type{Sort: Struct}
}

func members(t reflect.Type, path string, depth int, entity bool) ([]Member, error) {
	var found []Member
	var errs []error
	seen := map[string]bool{}
	for f := range t.Fields() {
		more, err := member(f, path, depth, entity)
		errs = append(errs, err)
		for _, m := range more {
			if seen[m.Name] {
				errs = append(errs, fmt.Errorf("%s.%s: two fields have this name; rename one", path, m.Name))
			}
			seen[m.Name] = true
			found = append(found, m)
		}
	}
	errs = append(errs, checkFormerNames(found, path))
	return found, errors.Join(errs...)
}

// member returns what one Go field contributes: nothing, itself, or the fields that it embeds.
func member(f reflect.StructField, parent string, depth int, entity bool) ([]Member, error) {
	path := parent + "." + f.Name
	if slip := tagSlip(f.Tag); slip != "" {
		return nil, fmt.Errorf("%s: the tag `%s` %s; %s", path, f.Tag, slip, tagCure(entity))
	}
	audience, delivery, err := parseTag(f.Tag)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case audience == Local, entity && f.Anonymous && isBase(f.Type):
		return nil, nil
	case audience != Servers && !entity:
		return nil, fmt.Errorf("%s: only an entity's own fields choose who gets them, and this struct is sent whole; remove the tag", path)
	case audience == Servers && embedsPlainStruct(f):
		embedded, err := members(f.Type, parent, depth, entity)
		for i := range embedded {
			embedded[i].Index = append([]int{f.Index[0]}, embedded[i].Index...)
		}
		return embedded, err
	case !f.IsExported():
		return nil, fmt.Errorf("%s: an unexported field cannot be carried; export it, or tag it `net:\"local\"`", path)
	}
	t, err := describe(f.Type, path, depth+1)
	if err != nil {
		return nil, err
	}
	history, err := parseHistory(f.Tag)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	field := Field{Name: f.Name, Type: t, Owner: audience == Owner, Delivery: delivery, History: history}
	return []Member{{Field: field, Index: f.Index, Audience: audience}}, nil
}

// embedsPlainStruct reports whether a field embeds a struct other than a time, a Map and the struct that entities embed.
func embedsPlainStruct(f reflect.StructField) bool {
	if !f.Anonymous || f.Type.Kind() != reflect.Struct {
		return false
	}
	return shallow(f.Type).Sort == Struct && !isBase(f.Type)
}
