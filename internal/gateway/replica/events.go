package replica

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Event is something that an entity has emitted. One that is in the frame may be kept after its Step, by any number of
// feeds, but its Refs then mean nothing.
type Event struct {
	Entity Ref
	// toNext is how much further on in the frame's events the entity's next one is, or 0.
	toNext int32
	// Tick is the frame's when the event came.
	Tick wire.Tick
	// Range is a cosmetic event's, in metres, and is 0 for any other.
	Range float64
	// Traits are the entity's when it emitted the event.
	Traits  any
	Message []byte
	// Named are the entities whose ids are in the message. Prepare finds them for the frame's events.
	Named []Ref
}

// IsCosmetic reports whether the event has a range, and may be dropped.
func (e *Event) IsCosmetic() bool { return e.Range > 0 }

// EventsOf yields the indexes in Events of the events of an entity that is among the Emitters.
func (f *Frame) EventsOf(at Ref) iter.Seq[int] {
	return func(yield func(int) bool) {
		i := f.firstEvent[at]
		for yield(int(i)) && f.Events[i].toNext != 0 {
			i += f.Events[i].toNext
		}
	}
}

// NamedIn yields the entities whose ids are in a message. It tries every long varint, since a number that is no id does no harm.
func (f *Frame) NamedIn(message []byte) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for i := range message {
			v, n := binary.Uvarint(message[i:])
			if n <= 0 || v>>wire.CountBits == 0 {
				continue
			}
			if at := f.Index[wire.EntityID(v)]; at != 0 && !yield(at) {
				return
			}
		}
	}
}

func (r *Replica) readEvent(worker wire.Node, in *wire.Reader, at Ref) {
	var m stream.Event
	m.Read(in)
	if len(m.Traits) > 0 && r.config.Filter == nil {
		in.Fail(errors.New("an event has traits, and the game has no filter"))
		return
	}
	if at == 0 && m.ID != 0 {
		return
	}
	if known := r.translateEvent(worker, &m); !known {
		return
	}
	if m.ID == 0 {
		r.config.Listener.Notice(m.To, m.Message)
	}
	if at == 0 {
		return
	}
	event := Event{Entity: at, Tick: r.frame.Tick, Range: m.Range, Traits: r.frame.Entities[at].Traits, Message: bytes.Clone(m.Message)}
	if len(m.Traits) > 0 {
		event.Traits = r.config.Filter.Decode(m.Traits)
	}
	if m.To == 0 {
		r.frame.Events = append(r.frame.Events, new(event))
	} else {
		r.config.Listener.Event(m.To, event)
	}
}

// fileEvents links each entity's events, and finds the entities that they name, once for all clients.
func (r *Replica) fileEvents() {
	f := &r.frame
	f.firstEvent = append(f.firstEvent, make([]int32, len(f.News)-len(f.firstEvent))...)
	for i, event := range slices.Backward(f.Events) {
		if f.Emitters.Has(int(event.Entity)) {
			event.toNext = f.firstEvent[event.Entity] - int32(i)
		}
		f.Emitters.Add(int(event.Entity))
		f.firstEvent[event.Entity] = int32(i)
		for at := range f.NamedIn(event.Message) {
			event.Named = append(event.Named, at)
		}
	}
}

func (r *Replica) forgetEvents() {
	f := &r.frame
	for _, event := range f.Events {
		f.Emitters.Remove(int(event.Entity))
	}
	clear(f.Events)
	f.Events = f.Events[:0]
}
