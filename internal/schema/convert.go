package schema

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// FieldError says why one build's value cannot be another's.
type FieldError struct {
	// Path names the field, from its kind or message down.
	Path string
	// Problem follows the path in a sentence. It is the same for every value that has it.
	Problem string
	// Unknown says that the other build has no such field.
	Unknown bool
}

func (e *FieldError) Error() string { return e.Path + " " + e.Problem }

// Conversion turns the bytes of one Type into those of another, with nothing changed or cut off. Fields match as [Match] says,
// and one with no name is passed over. A field that only the second type has is zero.
type Conversion struct {
	// Same says that the two types differ in nothing but names, so that the bytes stay as they are.
	Same bool
	// Narrows says that some values do not fit. Alters says that a field has another name or type.
	Narrows, Alters bool
	// Unknown has the paths of the fields that only the first type has.
	Unknown []string

	from, to  *Type
	path      string
	key, elem *Conversion
	fields    []fieldConversion // one for each of from.Fields
}

// fieldConversion has no conversion for a field that is left behind.
type fieldConversion struct {
	*Conversion
	at      int
	unknown bool
}

// Convert returns the conversion between two valid types, or a [*FieldError] if they are of different sorts of thing.
func Convert(from, to *Type, path string) (*Conversion, error) {
	c := &Conversion{from: from, to: to, path: path, Same: from.Sort == to.Sort && from.Bits == to.Bits && from.Len == to.Len}
	c.Alters = !c.Same
	var err error
	switch {
	case c.Same && (from.Sort == Bool || from.Sort == Time), from.isText() && to.isText():
	case from.isNumber() && to.isNumber():
		c.Narrows = !widens(from, to)
	case from.Sort == Struct && to.Sort == Struct:
		err = c.addFields()
	case from.Sort == Map && to.Sort == Map:
		c.key, err = c.addPart(from.Key, to.Key, path+"'s key")
		if err == nil {
			c.elem, err = c.addPart(from.Elem, to.Elem, path)
		}
	case from.listed() != nil && to.listed() != nil:
		c.Narrows = to.Sort == Array && (from.Sort != Array || from.Len > to.Len)
		c.elem, err = c.addPart(from.listed(), to.listed(), path)
	default:
		err = &FieldError{Path: path, Problem: fmt.Sprintf("is stored as %v, which cannot be read as %v", from, to)}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

var byteType = &Type{Sort: Uint, Bits: 8}

func (t *Type) isText() bool { return t.Sort == String || t.Sort == Bytes }

// listed returns the type of a list's elements, or nil for any other type.
func (t *Type) listed() *Type {
	switch t.Sort {
	case Array, Slice:
		return t.Elem
	case Bytes:
		return byteType
	default:
		return nil
	}
}

func (c *Conversion) addPart(from, to *Type, path string) (*Conversion, error) {
	part, err := Convert(from, to, path)
	if err != nil {
		return nil, err
	}
	c.Same = c.Same && part.Same
	c.Narrows = c.Narrows || part.Narrows
	c.Alters = c.Alters || part.Alters
	c.Unknown = append(c.Unknown, part.Unknown...)
	return part, nil
}

func (c *Conversion) addFields() error {
	places := Match(c.from.Fields, c.to.Fields)
	c.Same = len(c.from.Fields) == len(c.to.Fields)
	for i, at := range places {
		f := &c.from.Fields[i]
		field := fieldConversion{at: at, unknown: at < 0 && f.Name != ""}
		c.Same = c.Same && at == i
		if field.unknown {
			c.Unknown = append(c.Unknown, c.path+"."+f.Name)
		}
		if at >= 0 {
			var err error
			if field.Conversion, err = c.addField(f, &c.to.Fields[at]); err != nil {
				return err
			}
			// A build that forgot to say that a field was renamed has left two that are now one.
			c.Narrows = c.Narrows || slices.Contains(places[:i], at)
		}
		c.fields = append(c.fields, field)
	}
	return nil
}

func (c *Conversion) addField(from, to *Field) (*Conversion, error) {
	path := c.path + "." + from.Name
	if from.Version != to.Version {
		return nil, &FieldError{Path: path, Problem: fmt.Sprintf("is stored in version %d, and this build has version %d", from.Version+1, to.Version+1)}
	}
	c.Alters = c.Alters || from.Name != to.Name
	return c.addPart(from.Type, to.Type, path)
}

// Apply converts a value, and leaves behind the fields that are Unknown.
func (c *Conversion) Apply(data []byte) ([]byte, error) { return c.apply(data, false) }

// ApplyWhole is Apply that refuses to leave behind anything but zeros.
func (c *Conversion) ApplyWhole(data []byte) ([]byte, error) { return c.apply(data, true) }

func (c *Conversion) apply(data []byte, whole bool) ([]byte, error) {
	r := wire.NewReader(data)
	converted := c.append(make([]byte, 0, len(data)), &r, whole)
	return converted, r.End()
}

func (c *Conversion) append(b []byte, r *wire.Reader, whole bool) []byte {
	switch {
	case c.Same, c.from.isText() && c.to.isText():
		return append(b, c.from.Take(r)...)
	case c.from.isNumber():
		b, fits := readNumber(c.from, r).append(b, c.to)
		if !fits {
			c.fail(r, fmt.Sprintf("has a value that does not fit in %v", c.to))
		}
		return b
	case c.from.Sort == Struct:
		return c.appendStruct(b, r, whole)
	case c.from.Sort == Map:
		return c.appendMap(b, r, whole)
	default:
		return c.appendList(b, r, whole)
	}
}

func (c *Conversion) fail(r *wire.Reader, problem string) {
	r.Fail(&FieldError{Path: c.path, Problem: problem})
}

// IsZero reports whether bytes are those of the zero value.
func (t *Type) IsZero(value []byte) bool { return bytes.Equal(value, t.AppendZero(nil)) }

func (c *Conversion) appendStruct(b []byte, r *wire.Reader, whole bool) []byte {
	values := make([][]byte, len(c.to.Fields))
	for i, field := range c.fields {
		f := &c.from.Fields[i]
		if field.Conversion == nil {
			value := f.Type.Take(r)
			if whole && field.unknown && !f.Type.IsZero(value) {
				r.Fail(&FieldError{Path: c.path + "." + f.Name, Problem: "is not a field that this build has", Unknown: true})
			}
			continue
		}
		value := field.append(nil, r, whole)
		earlier := values[field.at]
		switch {
		case earlier == nil || field.to.IsZero(earlier):
			values[field.at] = value
		case !field.to.IsZero(value):
			field.fail(r, "has a value under both its old name and its new one")
		}
	}
	for i, value := range values {
		if value == nil {
			b = c.to.Fields[i].Type.AppendZero(b)
		} else {
			b = append(b, value...)
		}
	}
	return b
}

// appendMap relies on keys keeping their order, as they do since they keep their values.
func (c *Conversion) appendMap(b []byte, r *wire.Reader, whole bool) []byte {
	count := r.Count()
	b = binary.AppendUvarint(b, uint64(count))
	for ; count > 0 && r.Err() == nil; count-- {
		b = c.key.append(b, r, whole)
		b = c.elem.append(b, r, whole)
	}
	return b
}

// appendList fills an array up with zeros, and cuts only zeros off one.
func (c *Conversion) appendList(b []byte, r *wire.Reader, whole bool) []byte {
	count := c.from.count(r)
	room := c.to.Len
	if c.to.Sort != Array {
		room = count
		b = binary.AppendUvarint(b, uint64(count))
	}
	for i := 0; i < count && r.Err() == nil; i++ {
		element := c.from.takeElement(r)
		if i < room {
			b = c.appendElement(b, r, element, whole)
		} else if c.from.Sort != Array || !c.from.Elem.IsZero(element) {
			c.fail(r, fmt.Sprintf("has more than the %d elements that there is room for", room))
		}
	}
	for i := count; i < room; i++ {
		b = c.to.Elem.AppendZero(b)
	}
	return b
}

// takeElement gives even one of Bytes in the form of its own type.
func (t *Type) takeElement(r *wire.Reader) []byte {
	if t.Sort == Bytes {
		return binary.AppendUvarint(nil, uint64(r.Byte()))
	}
	return t.Elem.Take(r)
}

func (c *Conversion) appendElement(b []byte, r *wire.Reader, element []byte, whole bool) []byte {
	converted, err := c.elem.apply(element, whole)
	if err != nil {
		r.Fail(err)
	}
	if c.to.Sort == Bytes {
		value, _ := binary.Uvarint(converted)
		return append(b, byte(value))
	}
	return append(b, converted...)
}
