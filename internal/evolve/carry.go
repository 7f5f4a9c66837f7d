package evolve

import (
	"bytes"
	"slices"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
)

// carrier says how one plan's entities keep the fields that their form lacks.
type carrier struct {
	// own is the form's struct.
	own *schema.Type
	// wide is own with the lacking fields added, after own's fields at each depth. It shares each of own's types that lacks nothing.
	wide   *schema.Type
	toWide *schema.Conversion
	// kept has the indexes of the fields of wide that own lacks, in whole or in part.
	kept []int
	// described is the encoded type of a struct of the kept fields.
	described []byte
}

func newCarrier(source, own *schema.Type, name string) (_ *carrier, err error) {
	c := &carrier{own: own, wide: widen(own, source)}
	var fields []schema.Field
	for i, f := range c.wide.Fields {
		if i >= len(own.Fields) || f.Type != own.Fields[i].Type {
			c.kept = append(c.kept, i)
			fields = append(fields, f)
		}
	}
	c.described = schema.AppendType(nil, withFields(own, fields...))
	c.toWide, err = schema.Convert(source, c.wide, name)
	return c, err
}

// widen returns own with the fields added that only the source has, or own itself if there are none.
func widen(own, source *schema.Type) *schema.Type {
	if innermost(own).Sort != schema.Struct {
		return own
	}
	known := innermost(own).Fields
	fields := slices.Clone(known)
	for i, at := range schema.Match(innermost(source).Fields, known) {
		f := innermost(source).Fields[i]
		if at >= 0 {
			fields[at].Type = widen(fields[at].Type, f.Type)
		} else if !isBlank(f) {
			fields = append(fields, withType(f, withoutBlanks(f.Type)))
		}
	}
	if slices.EqualFunc(fields, known, func(a, b schema.Field) bool { return a.Type == b.Type }) {
		return own
	}
	return withFields(own, fields...)
}

// Carry is what an entity has from other builds, and this build does not know.
type Carry struct {
	*carrier
	values [][]byte // one for each of the kept fields
}

func (c *carrier) pickUp(source []byte) (*Carry, error) {
	data, err := c.toWide.Apply(source)
	if err != nil {
		return nil, err
	}
	values, err := split(c.wide, data)
	carry := &Carry{carrier: c}
	for _, i := range c.kept {
		carry.values = append(carry.values, bytes.Clone(values[i]))
	}
	return carry, err
}

// Follow must be called after each change to an entity's fields, so that a value that is carried within a list or a map stays
// with its element or its row. value is given a field's index, and returns the field's bytes, or nil if the field has not changed.
// Follow returns how many elements and rows have gone, and have taken carried values with them.
func (c *Carry) Follow(value func(field int) []byte) (gone int) {
	var m merger
	for at, i := range c.kept {
		if i >= len(c.own.Fields) {
			break
		}
		if now := value(i); now != nil {
			c.values[at] = m.merge(nil, c.wide.Fields[i].Type, c.own.Fields[i].Type, c.values[at], now)
		}
	}
	return m.gone
}

// Stored returns the carry as a record has it. A nil carry gives the zero value.
func (c *Carry) Stored() record.Carried {
	if c == nil {
		return record.Carried{}
	}
	return record.Carried{Type: c.described, Data: slices.Concat(c.values...)}
}
