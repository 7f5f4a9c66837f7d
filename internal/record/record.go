// Package record has the bytes of what a world stores: entities, and the calls that are on their way. Each is a plain
// struct here, with a message or an entity's fields left as bytes under the hash of their layout. It knows no game.
// docs/storage.md describes the format.
package record

import (
	"encoding/binary"

	"github.com/throng/throng/internal/wire"
)

// Value is the bytes of a message, a reply or an entity's fields, as some build laid them out.
type Value struct {
	Layout uint64
	Data   []byte
}

// Append writes the value.
func (v Value) Append(b []byte) []byte {
	return wire.AppendBlob(binary.LittleEndian.AppendUint64(b, v.Layout), v.Data)
}

// ReadValue reads what Append wrote. Like all that this package reads except answers, it shares the reader's memory.
func ReadValue(r *wire.Reader) Value { return Value{r.Uint64(), r.Blob()} }

// Name is an entity's key, and Stamp the moment at which a space last closed. Each converts to the store's type.
type (
	Name  struct{ Kind, Text string }
	Stamp struct {
		Tick   wire.Tick
		Count  uint32
		Worker wire.Node
	}
)
