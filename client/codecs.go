package client

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/schema"
)

// codecs remembers how each Go type matches each part of the schema.
type codecs map[binding]*schema.Codec

type binding struct {
	part   any
	goType reflect.Type
}

// bind returns the codec for a Go type that is read into. The type may lack some of the server's fields, and have others.
func (cs codecs) bind(part any, layout *schema.Type, t reflect.Type, name string) (*schema.Codec, error) {
	return cs.remember(binding{part: part, goType: t}, func() (*schema.Codec, error) { return schema.BindToRead(layout, t, name) })
}

// bindMessage returns the codec for a Go type that is sent. The type may lack some of the server's fields, but have no others.
func (cs codecs) bindMessage(m *schema.Message, t reflect.Type) (*schema.Codec, error) {
	return cs.remember(binding{part: m, goType: t}, func() (*schema.Codec, error) { return schema.BindMessage(m.Type, t, m.Name) })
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

func (c *Client) encode(noun string, messages []schema.Message, value any, limit int) ([]byte, *schema.Message, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	number := slices.IndexFunc(messages, func(m schema.Message) bool { return v.IsValid() && m.Name == v.Type().Name() })
	if number < 0 {
		return nil, nil, fmt.Errorf("the game has no %s with the name of %T", noun, value)
	}
	m := &messages[number]
	codec, err := c.codecs.bindMessage(m, v.Type())
	if err != nil {
		return nil, nil, err
	}
	data := codec.Append(binary.AppendUvarint(nil, uint64(number)), v)
	if len(data) > limit {
		return nil, nil, fmt.Errorf("this %s takes %d bytes, and the limit is %d", m.Name, len(data), limit)
	}
	return data, m, nil
}
