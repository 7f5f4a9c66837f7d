package client

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Event is one of the game's events.
type Event struct {
	// Name is the name of the event's Go type on the server.
	Name string
	// Entity is the entity that emitted the event. It is nil for an event that was sent straight to the client.
	Entity *Entity
	// Tick is the server tick on which the event was sent.
	Tick int64
	Payload
}

// Chunk is a piece of one of an entity's streams. Each stream's first chunk is a keyframe, which comes as the entity
// enters or soon after.
type Chunk struct {
	Entity *Entity
	// Stream is the name of the field on the server.
	Stream string
	// Keyframe says that Data is the whole state. Otherwise Data is a change to the state after the previous chunk.
	Keyframe bool
	Data     []byte
}

// Payload is the content of an event or a reply.
type Payload struct {
	codecs codecs
	name   string
	layout *schema.Type
	data   []byte
}

// Decode sets what v points to. Struct fields are matched by name. A field whose type differs from the server's is
// an error, unless both are numbers and the value fits.
func (p Payload) Decode(v any) error {
	to, err := zeroed(v)
	if err != nil {
		return err
	}
	if p.layout == nil {
		return errors.New("there is no reply to decode")
	}
	codec, err := p.codecs.bind(p.layout, p.layout, to.Type(), p.name)
	if err != nil {
		return err
	}
	return codec.Decode(p.data, to)
}

// Value returns the content without a Go type for it: as bool, int64, uint64, float64, string, []byte,
// time.Time, []any, map[string]any for a struct, or map[any]any for a map. It returns nil if there is no content.
func (p Payload) Value() any {
	if p.layout == nil {
		return nil
	}
	r := wire.NewReader(p.data)
	return p.layout.Value(&r)
}

// zeroed sets what a pointer points to to zero, and returns that value.
func zeroed(pointer any) (reflect.Value, error) {
	v := reflect.ValueOf(pointer)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return v, fmt.Errorf("cannot decode into a %T; pass a pointer", pointer)
	}
	v.Elem().SetZero()
	return v.Elem(), nil
}
