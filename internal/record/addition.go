package record

import (
	"bytes"

	"github.com/throng/throng/internal/wire"
)

// A large entity is saved by what has changed in it. Such a record is an addition: the tick of the record that it builds on,
// the delta of its fields, and its head, which is a record with no fields. The store joins a whole record with the additions
// that follow it into a series: the whole record, the latest head, and a count of deltas with each in turn.
//
// Each begins with a mark where a whole record has the hash of its layout. No layout has the hash 0.
var (
	additionMark = []byte{0, 0, 0, 0, 0, 0, 0, 0, 1}
	seriesMark   = []byte{0, 0, 0, 0, 0, 0, 0, 0, 2}
)

// Addition is a change to an earlier record of the same generation.
type Addition struct {
	// Base is the tick of the earliest record that the addition can follow.
	Base wire.Tick
	// Delta is empty if no field has changed.
	Delta, Head []byte
}

// AppendAdditionHead writes all of an addition but its head, which the caller must append.
func AppendAdditionHead(b []byte, base wire.Tick, delta []byte) []byte {
	b = wire.AppendVarints(append(b, additionMark...), base)
	return wire.AppendBlob(b, delta)
}

// ParseAddition reports false for a record that is not an addition.
func ParseAddition(data []byte) (_ Addition, ok bool) {
	rest, ok := bytes.CutPrefix(data, additionMark)
	if !ok {
		return Addition{}, false
	}
	r := wire.NewReader(rest)
	return Addition{Base: r.Tick(), Delta: r.Blob(), Head: r.Rest()}, true
}

type series struct {
	whole, head []byte
	deltas      [][]byte
}

func (s *series) append(b []byte) []byte {
	b = wire.AppendBlob(append(b, seriesMark...), s.whole)
	b = wire.AppendBlob(b, s.head)
	b = wire.AppendUvarints(b, uint64(len(s.deltas)))
	for _, delta := range s.deltas {
		b = wire.AppendBlob(b, delta)
	}
	return b
}

// parseSeries takes a whole record for a series with no head.
func parseSeries(data []byte) (series, error) {
	rest, ok := bytes.CutPrefix(data, seriesMark)
	if !ok {
		return series{whole: data}, nil
	}
	r := wire.NewReader(rest)
	s := series{whole: r.Blob(), head: r.Blob()}
	for range r.Items() {
		s.deltas = append(s.deltas, r.Blob())
	}
	return s, r.End()
}

// Join returns one record that says all that a record and some additions do. The record may be the result of an earlier Join.
func Join(data []byte, additions []Addition) []byte {
	s, err := parseSeries(data)
	if err != nil {
		return data // whoever reads it will say that it is damaged
	}
	for _, a := range additions {
		// A migration may have rewritten the record under a worker of another build, whose deltas would then change the wrong fields.
		if layoutOf(a.Head) != layoutOf(s.whole) {
			continue
		}
		s.head = a.Head
		if len(a.Delta) > 0 {
			s.deltas = append(s.deltas, a.Delta)
		}
	}
	if s.head == nil {
		return data
	}
	return s.append(nil)
}

func layoutOf(whole []byte) uint64 {
	r := wire.NewReader(whole)
	return r.Uint64()
}

// ParseEntity reads a whole record, or what Join has made. With an error, it still gives what it has read, such as the account.
func ParseEntity(data []byte) (Entity, error) {
	s, err := parseSeries(data)
	if err != nil {
		return Entity{}, err
	}
	whole, err := parseWhole(s.whole)
	if err != nil || s.head == nil {
		return whole, err
	}
	e, err := parseWhole(s.head)
	e.Fields = whole.Fields
	e.Deltas = s.deltas
	return e, err
}

// Append undoes ParseEntity. With no Deltas, the fields are last, so a caller may leave their Data empty and append them itself.
func (e *Entity) Append(b []byte) []byte {
	if len(e.Deltas) == 0 {
		return append(e.appendHead(b), e.Fields.Data...)
	}
	head := e.appendHead(nil)
	s := series{whole: append(bytes.Clone(head), e.Fields.Data...), head: head, deltas: e.Deltas}
	return s.append(b)
}
