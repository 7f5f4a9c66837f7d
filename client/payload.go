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
	// Name is that of the event's Go type on the server.
	Name string
	// Entity emitted it. It is nil for an event that was sent straight to the client.
	Entity *Entity
	// Tick is the server tick on which it was sent.
	Tick int64
	Payload
}

// Chunk is a piece of one of an entity's streams. The first of each is a keyframe, as the entity enters or soon after.
type Chunk struct {
	Entity *Entity
	// Stream is the name of the field on the server.
	Stream string
	// Keyframe says that Data is the whole state. Otherwise it is a change to what the chunk before left.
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

// Decode sets what v points to. Struct fields are matched by name, and one of another type is an error, unless it is a number that fits.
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
// time.Time, []any, map[string]any for a struct, or map[any]any for a map. It is nil if there is none.
func (p Payload) Value() any {
	if p.layout == nil {
		return nil
	}
	r := wire.NewReader(p.data)
	return p.layout.Value(&r)
}

func zeroed(pointer any) (reflect.Value, error) {
	v := reflect.ValueOf(pointer)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return v, fmt.Errorf("cannot decode into a %T; pass a pointer", pointer)
	}
	v.Elem().SetZero()
	return v.Elem(), nil
}

// codecs remembers how each Go type matches each part of the schema.
type codecs map[binding]*schema.Codec

type binding struct {
	part   any
	goType reflect.Type
}

// bind is for a Go type that is read into. It may lack fields of the server's, and have others.
func (cs codecs) bind(part any, layout *schema.Type, t reflect.Type, name string) (*schema.Codec, error) {
	return cs.remember(binding{part, t}, func() (*schema.Codec, error) { return schema.BindToRead(layout, t, name) })
}

// bindMessage is for a Go type that is sent. It may lack fields of the server's, but have no others.
func (cs codecs) bindMessage(m *schema.Message, t reflect.Type) (*schema.Codec, error) {
	return cs.remember(binding{m, t}, func() (*schema.Codec, error) { return schema.BindMessage(m.Type, t, m.Name) })
}

func (cs codecs) remember(key binding, bind func() (*schema.Codec, error)) (*schema.Codec, error) {
	if cs[key] == nil {
		codec, err := bind()
		if err != nil {
			return nil, err
		}
		cs[key] = codec
	}
	return cs[key], nil
}
