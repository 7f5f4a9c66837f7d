package ability_test

import (
	"reflect"
	"testing"

	"github.com/throng/throng/ability"
)

// A run that panics is undone, and local fields are put back by a shallow copy.
func TestABooksLocalFieldsShareNoMemoryWithACopy(t *testing.T) {
	var check func(path string, of reflect.Type)
	check = func(path string, of reflect.Type) {
		switch of.Kind() {
		case reflect.Struct:
			for f := range of.Fields() {
				check(path+"."+f.Name, f.Type)
			}
		case reflect.Array:
			check(path, of.Elem())
		case reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan:
			t.Errorf("%s is a %v", path, of.Kind())
		}
	}
	for f := range reflect.TypeFor[ability.Book]().Fields() {
		if f.Tag.Get("net") == "local" {
			check(f.Name, f.Type)
		}
	}
}
