package game

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// Encode returns a value of the message's type as bytes.
func (m *Message) Encode(value any) ([]byte, error) {
	data := binary.AppendUvarint(nil, uint64(m.Number))
	data = m.Codec.Append(data, reflect.ValueOf(value))
	if len(data) > protocol.MaxValue {
		return nil, fmt.Errorf("this %T takes %d bytes, and the limit is %d", value, len(data), protocol.MaxValue)
	}
	return data, nil
}

// Unregistered returns the error for a value that the game has not registered as a message of a sort.
func Unregistered(sort Sort, value any) error {
	words := sortWords[sort]
	return fmt.Errorf("%T is not %s; pass it to %s", value, words.noun, words.cure)
}

// Decoder undoes Encode. It keeps one value of each type, so that decoding seldom allocates.
type Decoder struct {
	spec   *Spec
	values []any // by Message.Index
}

// NewDecoder returns a decoder for one goroutine.
func (s *Spec) NewDecoder() *Decoder { return &Decoder{spec: s, values: make([]any, s.messageCount)} }

// Decode returns a message's type and a pointer to its value. The value is valid until the next message of that type.
func (d *Decoder) Decode(sort Sort, data []byte) (*Message, any, error) {
	r := wire.NewReader(data)
	list := d.spec.Messages(sort)
	number := r.Below(len(list))
	if r.Err() != nil {
		return nil, nil, r.Err()
	}
	m := list[number]
	if d.values[m.Index] == nil {
		d.values[m.Index] = reflect.New(m.GoType).Interface()
	}
	value := d.values[m.Index]
	return m, value, m.Codec.Decode(r.Rest(), reflect.ValueOf(value).Elem())
}
