package build

import (
	"slices"

	"github.com/throng/throng/internal/schema"
)

// Dialect turns what one build says into what another would. Each list goes by the first build's numbers.
type Dialect struct {
	Kinds                    []KindMapping
	Inputs, Commands, Events Translations
}

// Between returns the dialect of two builds that have passed Check.
func Between(from, to *Build) *Dialect {
	d := &Dialect{
		Inputs:   translate(from.Inputs, to.Inputs),
		Commands: translate(from.Commands, to.Commands),
		Events:   translate(from.Events, to.Events),
	}
	for _, k := range from.Kinds {
		m := KindMapping{Number: slices.IndexFunc(to.Kinds, func(other Kind) bool { return other.Name == k.Name })}
		if m.Number >= 0 {
			m.Sent = mapFields(k.Sent, to.Kinds[m.Number].Sent)
			m.Carried = mapFields(from.Forms.Kinds[k.Name].Type.Fields, to.Forms.Kinds[k.Name].Type.Fields)
		}
		d.Kinds = append(d.Kinds, m)
	}
	return d
}

// KindMapping matches a kind's fields: those that clients get, and all that cross seams.
type KindMapping struct {
	// Number is the kind's number in the second build, or −1 if that build lacks the kind.
	Number        int
	Sent, Carried Mapping
}

// Mapping matches two lists of fields, as far as they can be matched.
type Mapping struct {
	from, to []schema.Field
	fields   []fieldMapping
}

// fieldMapping has no conversion for a field that the second build lacks, or has as another sort of thing.
type fieldMapping struct {
	*schema.Conversion
	at int
}

func mapFields(from, to []schema.Field) Mapping {
	m := Mapping{from: from, to: to}
	for i, at := range schema.Match(from, to) {
		f := fieldMapping{at: at}
		if at >= 0 && from[i].Version == to[at].Version {
			f.Conversion, _ = schema.Convert(from[i].Type, to[at].Type, from[i].Name) // without a conversion, the field is not passed on
		}
		m.fields = append(m.fields, f)
	}
	return m
}

// Field returns a field's place and value in the second build, or −1 if that build cannot have the field.
// Places beyond the first build's fields are as far beyond the second's.
func (m *Mapping) Field(i int, value []byte) (int, []byte) {
	if i >= len(m.fields) {
		return i - len(m.fields) + len(m.to), value
	}
	f := m.fields[i]
	switch {
	case f.Conversion == nil:
		return -1, nil
	case f.Same:
		return f.at, value
	}
	value, err := f.Apply(value)
	if err != nil {
		return -1, nil
	}
	return f.at, value
}

// Values returns the second build's fields, given a reader of the first build's. A field that gets no value is zero.
func (m *Mapping) Values(next func(*schema.Type) []byte) [][]byte {
	values := make([][]byte, len(m.to))
	for i, f := range m.from {
		if at, value := m.Field(i, next(f.Type)); at >= 0 {
			values[at] = value
		}
	}
	for i, f := range m.to {
		if values[i] == nil {
			values[i] = f.Type.AppendZero(nil)
		}
	}
	return values
}
