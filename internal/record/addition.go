package record

import (
	"bytes"

	"github.com/throng/throng/internal/wire"
)

// A large entity is saved by what has changed in it. Such a record is an addition: the tick of the record that it builds on,
// the delta of its fields, its new answers, and its head, which is a record with no fields or answers. The store joins a whole
// record with the additions that follow it into a series: the whole record, the latest head, all the deltas, and all the answers.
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
	// Delta is empty if no field has changed. Answers is what AppendAnswers writes, or empty if there is no new answer.
	Delta, Answers, Head []byte
}

// Append writes the addition. Its head is last, so a caller may leave that empty and append it itself.
func (a Addition) Append(b []byte) []byte {
	b = wire.AppendVarints(append(b, additionMark...), a.Base)
	b = wire.AppendBlob(b, a.Delta)
	b = wire.AppendBlob(b, a.Answers)
	return append(b, a.Head...)
}

// ParseAddition reports false for a record that is not an addition.
func ParseAddition(data []byte) (_ Addition, ok bool) {
	rest, ok := bytes.CutPrefix(data, additionMark)
	if !ok {
		return Addition{}, false
	}
	r := wire.NewReader(rest)
	return Addition{Base: r.Tick(), Delta: r.Blob(), Answers: r.Blob(), Head: r.Rest()}, true
}

type series struct {
	whole, head     []byte
	deltas, answers [][]byte
}

func (s *series) append(b []byte) []byte {
	b = wire.AppendBlob(append(b, seriesMark...), s.whole)
	b = wire.AppendBlob(b, s.head)
	for _, list := range [...][][]byte{s.deltas, s.answers} {
		b = wire.AppendUvarints(b, uint64(len(list)))
		for _, data := range list {
			b = wire.AppendBlob(b, data)
		}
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
	for range r.Items() {
		s.answers = append(s.answers, r.Blob())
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
		if len(a.Answers) > 0 {
			s.answers = append(s.answers, a.Answers)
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
	e.Answers = joinAnswers(whole.Answers, s.answers)
	return e, err
}

// joinAnswers keeps the latest answer to each key. It may have some that the entity had forgotten, and will forget again.
func joinAnswers(answers []Answer, added [][]byte) []Answer {
	if len(added) == 0 {
		return answers
	}
	for _, data := range added {
		answers = append(answers, ParseAnswers(data)...)
	}
	latest := map[string]int{}
	for i, a := range answers {
		latest[a.Key] = i
	}
	kept := answers[:0]
	for i, a := range answers {
		if latest[a.Key] == i {
			kept = append(kept, a)
		}
	}
	return kept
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
