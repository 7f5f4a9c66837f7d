package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Sort is what a Type is at its top level.
type Sort uint8

// The sorts, in the order of their names.
const (
	Bool Sort = iota
	Int
	Uint
	Float
	String
	Bytes
	Time
	Array
	Slice
	Struct
	Map
)

var sortNames = [...]string{"bool", "int", "uint", "float", "string", "bytes", "time", "array", "slice", "struct", "map"}

// MarshalText gives the sort's name.
func (s Sort) MarshalText() ([]byte, error) { return []byte(sortNames[s]), nil }

// UnmarshalText takes the sort's name.
func (s *Sort) UnmarshalText(text []byte) error {
	i := slices.Index(sortNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown sort of value %q", text)
	}
	*s = Sort(i)
	return nil
}

// maxDepth bounds nesting, and so the recursion of every function that follows a Type.
const maxDepth = 16

// Type describes how a value is laid out in bytes.
type Type struct {
	Sort   Sort    `json:"sort"`
	Bits   int     `json:"bits,omitempty"`   // Int, Uint, Float
	Len    int     `json:"len,omitempty"`    // Array
	Key    *Type   `json:"key,omitempty"`    // Map
	Elem   *Type   `json:"elem,omitempty"`   // Array, Slice, Map
	Fields []Field `json:"fields,omitempty"` // Struct
}

func (t *Type) String() string {
	switch t.Sort {
	case Int, Uint, Float:
		return fmt.Sprintf("%s%d", sortNames[t.Sort], t.Bits)
	case Array:
		return fmt.Sprintf("[%d]%v", t.Len, t.Elem)
	case Slice:
		return fmt.Sprintf("[]%v", t.Elem)
	case Map:
		return fmt.Sprintf("Map[%v, %v]", t.Key, t.Elem)
	case Struct:
		names := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			names[i] = f.Name
		}
		return "struct{" + strings.Join(names, "; ") + "}"
	default:
		return sortNames[t.Sort]
	}
}

// Flat reports whether assigning a value of the type copies all of it.
func (t *Type) Flat() bool {
	switch t.Sort {
	case Bytes, Slice, Map:
		return false
	case Array:
		return t.Elem.Flat()
	default:
		return !slices.ContainsFunc(t.Fields, func(f Field) bool { return !f.Type.Flat() })
	}
}

// Least returns the fewest bytes that a value of the type takes, up to math.MaxInt32.
func (t *Type) Least() int {
	var n int64
	switch t.Sort {
	case Float:
		return t.Bits / 8
	case Time:
		return 2
	case Array:
		n = int64(min(t.Len, math.MaxInt32)) * int64(t.Elem.Least())
	case Struct:
		for _, f := range t.Fields {
			n += int64(f.Type.Least())
		}
	default:
		return 1
	}
	return int(min(n, math.MaxInt32))
}

// Validate refuses a type, such as one from a store or another process, that the codecs cannot work from.
func (t *Type) Validate() error { return t.validate(0) }

func (t *Type) validate(depth int) error {
	if t == nil || depth > maxDepth {
		return errors.New("a type is missing or nested too deeply")
	}
	if t.Sort != Struct && len(t.Fields) > 0 {
		return fmt.Errorf("a %s cannot have fields", sortNames[t.Sort])
	}
	switch t.Sort {
	case Int, Uint, Float:
		wide := t.Bits == 32 || t.Bits == 64
		narrowInteger := t.Sort != Float && (t.Bits == 8 || t.Bits == 16)
		if !wide && !narrowInteger {
			return fmt.Errorf("there is no %v", t)
		}
	case Struct:
		for _, f := range t.Fields {
			if err := f.Type.validate(depth + 1); err != nil {
				return err
			}
		}
	case Map:
		if err := errors.Join(t.Key.validate(depth+1), t.Elem.validate(depth+1)); err != nil {
			return err
		}
		if s := t.Key.Sort; s != Int && s != Uint && s != String {
			return fmt.Errorf("a map's keys must be integers or strings, not %v", t.Key)
		}
	case Array, Slice:
		if err := t.Elem.validate(depth + 1); err != nil {
			return err
		}
		// Otherwise a few bytes could claim, and cost, any number of elements.
		if t.Elem.Least() == 0 || t.Len < 0 {
			return fmt.Errorf("the elements of %v hold nothing", t)
		}
	default:
	}
	return nil
}
