package build

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/throng/throng/internal/schema"
)

// Translations has a translation for each message of a sort.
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
	t.value, err = schema.Convert(from.Type, to.Type, from.Name)
	if err != nil {
		return err
	}
	if from.Reply != nil {
		t.reply, err = schema.Convert(to.Reply, from.Reply, "the reply to "+from.Name)
		if err != nil {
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
