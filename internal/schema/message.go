package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// BindMessage is [Bind] for a Go type whose values are sent to a server. It also refuses a field, at any depth, that the
// server's layout lacks, since that field's value would be lost with nobody told. A number may be of a narrower type than the server's.
func BindMessage(layout *Type, t reflect.Type, path string) (*Codec, error) {
	var narrower binder = func(layout, own *Type) bool { return widens(own, layout) }
	codec, err := narrower.bind(layout, t, path)
	if err != nil {
		return nil, err
	}
	if err := refuseUnknownFields(layout, t, path); err != nil {
		return nil, err
	}
	return codec, nil
}

// refuseUnknownFields takes a layout and a Go type that Bind has matched.
func refuseUnknownFields(layout *Type, t reflect.Type, path string) error {
	switch layout.Sort {
	case Array, Slice:
		return refuseUnknownFields(layout.Elem, t.Elem(), path+"[]")
	case Map:
		_, value := RowTypes(t) // a key is never a struct
		return refuseUnknownFields(layout.Elem, value, path+"[]")
	case Struct:
		return refuseUnknownMembers(layout.Fields, t, path)
	default:
		return nil
	}
}

func refuseUnknownMembers(known []Field, t reflect.Type, path string) error {
	own, err := Members(t)
	if err != nil {
		return err
	}
	for i, at := range Match(fieldsOf(own), known) {
		m := own[i]
		if at < 0 {
			return fmt.Errorf("%s.%s is not a field that the server has; there are: %s", path, m.Name, listFields(known))
		}
		if m.Version != known[at].Version {
			return fmt.Errorf("%s.%s has version %d of its meaning, and the server has version %d", path, m.Name, m.Version+1, known[at].Version+1)
		}
		if err := refuseUnknownFields(known[at].Type, t.FieldByIndex(m.Index).Type, path+"."+m.Name); err != nil {
			return err
		}
	}
	return nil
}

func listFields(fields []Field) string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
