// Package fill makes values that have every field set, so that a test of a codec notices a field that the codec leaves out.
package fill

import (
	"fmt"
	"reflect"
)

// Samples returns pointers to new values of a type. In each, every number and text differs from zero and from its neighbours, every
// pointer is set, and every slice has two elements. The first sample has all its bools true. Each later sample has one of them false,
// which shows up a codec that swaps two. Samples panics if the type has a map, an interface or an unexported field.
func Samples(t reflect.Type) (samples []any) {
	for falseBool := 0; ; falseBool++ {
		f := filler{falseBool: falseBool}
		sample := reflect.New(t)
		f.fill(sample.Elem())
		samples = append(samples, sample.Interface())
		if falseBool == f.bools {
			return samples
		}
	}
}

// Of is Samples for a type that is known when the test is compiled.
func Of[T any]() (samples []*T) {
	for _, sample := range Samples(reflect.TypeFor[T]()) {
		samples = append(samples, sample.(*T))
	}
	return samples
}

type filler struct {
	numbers, bools int
	// falseBool is which bool to leave false, counting from 1.
	falseBool int
}

func (f *filler) fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		f.fillElements(v)
	case kind == reflect.Array:
		f.fillElements(v)
	case kind == reflect.Bool:
		f.bools++
		v.SetBool(f.bools != f.falseBool)
	case kind == reflect.String:
		v.SetString(fmt.Sprint("text ", f.next(8)))
	case v.CanFloat():
		v.SetFloat(float64(f.next(8)) + 0.5)
	case v.CanInt():
		v.SetInt(f.next(v.Type().Bits()))
	case v.CanUint():
		v.SetUint(uint64(f.next(v.Type().Bits())))
	default:
		panic(fmt.Sprintf("a %v cannot be filled", v.Type()))
	}
}

func (f *filler) fillElements(v reflect.Value) {
	for i := range v.Len() {
		f.fill(v.Index(i))
	}
}

// next returns a new positive number that fits some bits. The number uses its top byte, which shows up a codec that narrows it.
func (f *filler) next(bits int) int64 {
	f.numbers++
	n := int64(f.numbers%127 + 1)
	return n<<(bits-8) | n
}
