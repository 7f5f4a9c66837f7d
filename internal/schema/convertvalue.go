package schema

import (
	"encoding/binary"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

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
	count := c.from.Count(r)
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

// takeElement reads one element of a list. It gives an element of Bytes as the varint that a uint8 would be.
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
