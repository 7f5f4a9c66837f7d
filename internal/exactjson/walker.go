package exactjson

import (
	"encoding/json"
	"reflect"
)

// walker visits each part of a value that encoding/json reads or writes.
type walker struct {
	// visit may set the part that it is given.
	visit func(reflect.Value)
	// copies has the walker copy what a pointer, a slice or a map refers to before it goes in, so that the original stays as
	// it was. It then stays out of types that marshal themselves.
	copies bool
	// within has the pointers, slices and maps that the walk is inside, so that it ends on a value that holds itself.
	within map[reference]bool
}

type reference struct {
	goType  reflect.Type
	address uintptr
}

// walk takes an addressable value.
func (w *walker) walk(v reflect.Value) {
	if w.copies && v.Addr().Type().Implements(reflect.TypeFor[json.Marshaler]()) {
		return
	}
	if v.Kind() == reflect.Struct {
		// An embedded struct's exported fields can be set, even if the struct itself is unexported.
		for field, value := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				w.walk(value)
			}
		}
		return
	}
	if !v.CanSet() {
		// The value is embedded and unexported, so a pointer can be followed but not replaced by a copy.
		if v.Kind() == reflect.Pointer && !w.copies {
			w.follow(v)
		}
		return
	}
	w.visit(v)
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(w.walkCopy(v.Elem()))
		}
	case reflect.Array:
		w.walkElements(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		w.follow(v)
	default:
	}
}

// walkCopy is for a value that is not addressable. It returns the copy that it has walked.
func (w *walker) walkCopy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	w.walk(copied)
	return copied
}

func (w *walker) walkElements(v reflect.Value) {
	for i := range v.Len() {
		w.walk(v.Index(i))
	}
}

// follow walks what a pointer, a slice or a map refers to.
func (w *walker) follow(v reflect.Value) {
	here := reference{goType: v.Type(), address: v.Pointer()}
	if v.IsNil() || w.within[here] {
		return
	}
	if w.within == nil {
		w.within = map[reference]bool{}
	}
	w.within[here] = true
	defer delete(w.within, here)
	if w.copies {
		v.Set(shallowCopy(v))
	}
	switch v.Kind() {
	case reflect.Pointer:
		w.walk(v.Elem())
	case reflect.Slice:
		w.walkElements(v)
	default:
		for key, value := range v.Seq2() {
			v.SetMapIndex(key, w.walkCopy(value))
		}
	}
}

// shallowCopy takes a pointer, a slice or a map that is not nil.
func shallowCopy(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		return copied
	case reflect.Slice:
		return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	default:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, value)
		}
		return copied
	}
}
