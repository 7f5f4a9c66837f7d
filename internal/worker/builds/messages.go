package builds

import (
	"encoding/binary"
	"errors"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// In a worker's memory, the message of a call or a timer is its number and then its value. A message that this build cannot
// read is foreign. It has the number after the last, and then its record.Value just as that came.

// TypeOf returns the type of a call's message, or nil if the message is foreign.
func (b *Builds) TypeOf(message []byte) *game.Message {
	types := b.spec.Messages(game.Call)
	if number, _ := binary.Uvarint(message); number < uint64(len(types)) {
		return types[number]
	}
	return nil
}

// NameOf returns the name of a message's type, also if the message is foreign.
func (b *Builds) NameOf(message []byte) string { return b.Name(b.ToStored(message).Layout) }

// ToStored names a message's type by its layout, since its number may be another type's in a later build.
func (b *Builds) ToStored(message []byte) record.Value {
	_, numberBytes := binary.Uvarint(message)
	data := message[numberBytes:]
	if m := b.TypeOf(message); m != nil {
		return record.Value{Layout: m.Form.Hash(), Data: data}
	}
	r := wire.NewReader(data)
	return record.ReadValue(&r)
}

// FromStored undoes ToStored, for a message of any build's. It returns nil for a message that the game has dropped, and an error for a damaged one.
func (b *Builds) FromStored(stored record.Value) ([]byte, error) {
	form, data, err := b.convert(stored)
	if errors.Is(err, evolve.ErrDropped) {
		return nil, nil
	}
	if err != nil {
		return b.foreign(stored), nil //nolint:nilerr // a message that this build cannot read is carried for one that can
	}
	m := b.spec.Message(game.Call, form.GoType())
	message := binary.AppendUvarint(nil, uint64(m.Number))
	return append(message, data...), m.Codec.Type.Whole(data)
}

func (b *Builds) foreign(stored record.Value) []byte {
	number := len(b.spec.Messages(game.Call))
	return stored.Append(binary.AppendUvarint(nil, uint64(number)))
}

func (b *Builds) convert(stored record.Value) (*evolve.Form, []byte, error) {
	reading, err := b.reader.Message(stored)
	if err != nil {
		return nil, nil, err
	}
	b.ReportReading(&reading)
	data, err := reading.Finish()
	return reading.Form, data, err
}

// Need is what a build must have to run a message.
type Need struct {
	Message []byte
	// Kind is the kind that must handle the message. It is nil for the news of a failure, which only has to be read.
	Kind *game.KindSpec
	// Reply says that the handler must give a reply.
	Reply bool
}

// Meets reports whether this build meets a need.
func (b *Builds) Meets(n Need) bool {
	m := b.TypeOf(n.Message)
	if m == nil || n.Reply && m.Reply == nil {
		return false
	}
	return n.Kind == nil || m.HandledBy(n.Kind.Type)
}

// Meeting returns a test that the builds which meet a need pass.
func (b *Builds) Meeting(n Need) func(*Other) bool {
	return func(other *Other) bool {
		m := other.readCall(b.ToStored(n.Message))
		if m == nil || n.Reply && m.Reply == nil {
			return false
		}
		return n.Kind == nil || m.Takes(n.Kind.Name)
	}
}

// Transacting returns a test that the builds which have a transaction's handler pass.
func (b *Builds) Transacting(message []byte) func(*Other) bool {
	return func(other *Other) bool { return other.readCall(b.ToStored(message)).Takes("") }
}

// ReportCarried says why a message is kept for another build. That this build lacks the message is no mistake, since that is so after any rollback.
func (b *Builds) ReportCarried(n Need, runsElsewhere bool) {
	const reason = "message carried"
	name := b.NameOf(n.Message)
	_, _, err := b.convert(b.ToStored(n.Message))
	switch {
	case err == nil && n.Kind != nil:
		_ = b.faults.Decline(reason, evolve.UnhandledProblem(name, n.Kind.Name))
	case err == nil:
		_ = b.faults.Decline(reason, evolve.UnhandledProblem(name, "a transaction"))
	case evolve.IsUnknown(err) || runsElsewhere:
		_ = b.faults.Decline(reason, evolve.ProblemOf(name, err))
	default:
		_ = b.faults.Refuse(reason, evolve.ProblemOf(name, err))
	}
}

// SameQuestion reports whether a message is the one that an earlier answer was given to. It compares the message as the build
// that answered would have had it. If a deploy has since removed or changed a field, only the name of the type can be compared.
func (b *Builds) SameQuestion(earlier *record.Answer, now record.Value) bool {
	if earlier.Question == now.Layout {
		return earlier.Digest == evolve.Hash(now.Data)
	}
	layout, err := b.catalog.Layout(earlier.Question)
	if err != nil {
		return true
	}
	if layout.Name != b.Name(now.Layout) {
		return false
	}
	forth, errForth := b.catalog.Conversion(earlier.Question, now.Layout)
	back, errBack := b.catalog.Conversion(now.Layout, earlier.Question)
	if errForth != nil || errBack != nil {
		return true
	}
	if len(forth.Unknown) > 0 || b.catalog.MovesDiffer(earlier.Question, now.Layout) {
		return true
	}
	data, err := back.Apply(now.Data)
	return err == nil && earlier.Digest == evolve.Hash(data)
}

// ConvertReply returns the reply to a message in the layout that the asker's build has for it.
// An error's text has no layout, and nor has a reply of format 1, so those stay as they are.
func (b *Builds) ConvertReply(message []byte, reply record.Value, layout uint64) ([]byte, error) {
	if reply.Layout == 0 || reply.Layout == layout {
		return reply.Data, nil
	}
	if m := b.TypeOf(message); m != nil && m.ReplyForm != nil {
		reading, err := b.reader.Reply(m.Name, reply, false)
		if err != nil {
			return nil, err
		}
		reply.Layout = m.ReplyForm.Hash()
		if reply.Data, err = reading.Finish(); err != nil {
			return nil, err
		}
	}
	conversion, err := b.catalog.Conversion(reply.Layout, layout)
	if err != nil {
		return nil, err
	}
	return conversion.Apply(reply.Data)
}
