package build

import (
	"encoding/binary"
	"errors"
	"fmt"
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
	d := &Dialect{Inputs: translate(from.Inputs, to.Inputs), Commands: translate(from.Commands, to.Commands), Events: translate(from.Events, to.Events)}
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
	// Number is the kind's in the second build, or −1 if that lacks it.
	Number        int
	Sent, Carried Mapping
}

// Mapping matches two lists of fields, as far as they can be.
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
			f.Conversion, _ = schema.Convert(from[i].Type, to[at].Type, from[i].Name) // without one, the field is not passed on
		}
		m.fields = append(m.fields, f)
	}
	return m
}

// Field returns a field's place and value in the second build, or −1 if that cannot have it.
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

// Values returns the second build's fields, given a reader of the first's. Any that it cannot have are zero.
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

// Translations has one for each message of a sort.
type Translations []Translation

// Translation turns one type of message into the second build's, and its reply back.
type Translation struct {
	// To is nil if the second build cannot have the message.
	To *Message

	number       int
	value, reply *schema.Conversion
	err          error
}

func translate(from, to []Message) (all Translations) {
	for _, m := range from {
		t := Translation{number: indexOf(to, m.Name)}
		if t.number < 0 {
			t.err = fmt.Errorf("the server does not have %s just now", m.Name)
		} else {
			t.err = t.convert(&m, &to[t.number])
		}
		all = append(all, t)
	}
	return all
}

func (t *Translation) convert(from, to *Message) (err error) {
	if from.Action != to.Action || from.Reply != nil && to.Reply == nil {
		return fmt.Errorf("the server has %s as another sort of message just now", from.Name)
	}
	if t.value, err = schema.Convert(from.Type, to.Type, from.Name); err != nil {
		return err
	}
	if from.Reply != nil {
		if t.reply, err = schema.Convert(to.Reply, from.Reply, "the reply to "+from.Name); err != nil {
			return err
		}
	}
	t.To = to
	return nil
}

var errNoSuchMessage = errors.New("there is no message with its number")

// Of returns the translation of a message, which begins with its number.
func (ts Translations) Of(message []byte) *Translation {
	if number, size := binary.Uvarint(message); size > 0 && number < uint64(len(ts)) {
		return &ts[number]
	}
	return &Translation{err: errNoSuchMessage}
}

// Order translates a command or an input, of which no value may be lost.
func (t *Translation) Order(message []byte) ([]byte, error) {
	return t.apply(message, (*schema.Conversion).ApplyWhole)
}

// Event translates an event, and leaves out any field that the second build lacks.
func (t *Translation) Event(message []byte) ([]byte, error) {
	return t.apply(message, (*schema.Conversion).Apply)
}

func (t *Translation) apply(message []byte, convert func(*schema.Conversion, []byte) ([]byte, error)) ([]byte, error) {
	if t.err != nil {
		return nil, t.err
	}
	_, size := binary.Uvarint(message)
	value, err := convert(t.value, message[size:])
	return append(binary.AppendUvarint(nil, uint64(t.number)), value...), err
}

// Reply turns the second build's reply into the first's.
func (t *Translation) Reply(reply []byte) ([]byte, error) {
	if t.reply == nil {
		return nil, nil
	}
	return t.reply.Apply(reply)
}

// Takes reports whether the second build can run a command or an input on a kind, or with no kind, on the session.
func (ts Translations) Takes(message []byte, kind string) bool {
	t := ts.Of(message)
	_, err := t.Order(message)
	return err == nil && t.To.Takes(kind)
}
