package game

import (
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Nowhere is the space of the entities that have no place. It is always open.
const Nowhere = "(nowhere)"

// MaxKey is the most bytes in a key.
const MaxKey = 255

// Target is the entity that a call is for: the one with an id, or whichever has a key.
type Target struct {
	ID   wire.EntityID
	Name store.Name
}

// ByKey reports whether the target is given by its key.
func (t Target) ByKey() bool { return t.Name != store.Name{} }

// CheckKey refuses a text that cannot be a key.
func CheckKey(key string) error {
	if key == "" || len(key) > MaxKey || !utf8.ValidString(key) {
		return fmt.Errorf("a key must be 1 to %d bytes of UTF-8, and this has %d bytes", MaxKey, len(key))
	}
	return nil
}

// CheckTarget refuses a key that no entity could have.
func (s *Spec) CheckTarget(t Target) error {
	if !t.ByKey() {
		return nil
	}
	if t.Name.Text == Nowhere && s.KindNamed(t.Name.Kind).Create == CreatedAsSpace {
		return fmt.Errorf("no space can be named %s", Nowhere)
	}
	return CheckKey(t.Name.Text)
}

// NewAsk encodes a call from outside, on any goroutine. The function that it returns turns the answer into the reply, which may be nil, or into an error.
func (s *Spec) NewAsk(target any, key string, message, reply any) (_ stream.Ask, read func(stream.Answer) error, _ error) {
	m := s.Message(Call, reflect.TypeOf(message))
	to := s.TargetOf(target)
	if m == nil || m.Reply == nil {
		return stream.Ask{}, nil, fmt.Errorf("%T cannot be asked; pass its handler to throng.OnAsk", message)
	}
	if reply != nil && (reflect.TypeOf(reply) != reflect.PointerTo(m.ReplyType) || reflect.ValueOf(reply).IsNil()) {
		return stream.Ask{}, nil, fmt.Errorf("the reply to %T needs a *%v, not %T", message, m.ReplyType, reply)
	}
	read = func(a stream.Answer) error {
		switch {
		case a.Failed:
			return errorOf(string(a.Data))
		case reply == nil:
			return nil
		}
		return m.Reply.Decode(a.Data, reflect.ValueOf(reply).Elem())
	}
	data, err := m.Encode(message)
	ask := stream.Ask{ID: to.ID, Kind: to.Name.Kind, Name: to.Name.Text, Key: key, Message: data}
	return ask, read, errors.Join(err, s.CheckTarget(to), CheckKey(key))
}
