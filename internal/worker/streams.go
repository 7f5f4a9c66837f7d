package worker

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// The methods of a field that the game encodes itself.
type (
	keyframer interface{ AppendKeyframe([]byte) []byte }
	changer   interface{ AppendChange([]byte) []byte }
)

// feed is what has been published of one of an entity's streams.
type feed struct {
	number uint64
	// While it is stale, a keyframe is due by its rhythm at keyAt, and to settle it at settleAt.
	keyAt, settleAt wire.Tick
	// log is the records of the last keyframe and of the changes since, for gateways that come later.
	log []byte
	// stale says that it has changed since that keyframe, and lost that a change was too large to send.
	stale, lost bool
}

func (f *feed) due(now wire.Tick) bool { return f.stale && now >= min(f.keyAt, f.settleAt) }

// addStream adds a member to a kind's streams.
func (k *Kind) addStream(m *schema.Member) error {
	t := reflect.PointerTo(k.Type.FieldByIndex(m.Index).Type)
	k.Streams = append(k.Streams, schema.Stream{Name: m.Name, Owner: m.Owner, Delivery: m.Delivery})
	k.streams = append(k.streams, m.Index)
	if !t.Implements(reflect.TypeFor[keyframer]()) || m.Delivery != schema.WholeState && !t.Implements(reflect.TypeFor[changer]()) {
		return fmt.Errorf("%s.%s is tagged as a stream; give %v the methods of throng.Stream", k.Name, m.Name, t)
	}
	return nil
}

// SplitStreams says that the streams of one type tell of other entities, which the game's filter may hide.
func (d *Definition) SplitStreams(t reflect.Type, newSplitter func(wire.EntityID) filter.Splitter) {
	if d.splitters == nil {
		d.splitters = map[reflect.Type]func(wire.EntityID) filter.Splitter{}
	}
	d.splitters[t] = newSplitter
}

func (d *Definition) newSplitter(kind, index int, id wire.EntityID) filter.Splitter {
	k := d.kinds[kind]
	if newSplitter := d.splitters[k.Type.FieldByIndex(k.streams[index]).Type]; newSplitter != nil {
		return newSplitter(id)
	}
	return nil
}

// runStreams asks the game what the streams of this tick's entities have to say.
func (w *Worker) runStreams() {
	for i := 0; w.game.hasStreams && i < len(w.touched); i++ {
		if e := w.touched[i]; e.life != handed && e.life.born() && !e.visiting {
			w.runStreamsOf(e)
		}
	}
}

// runStreamsOf does that for one entity. The first time, it is a keyframe of each.
func (w *Worker) runStreamsOf(e *Entity) {
	if len(e.kind.streams) == 0 {
		return
	}
	w.record = w.record[:0]
	rare := e.more()
	// After a crash, gateways have numbers that the store lacks. None rises faster than this one.
	for len(rare.feeds) < len(e.kind.streams) {
		rare.feeds = append(rare.feeds, feed{number: uint64(w.tick) << 8})
	}
	for i := range e.kind.streams {
		f := &rare.feeds[i]
		if e.kind.Streams[i].Delivery == schema.WholeState {
			w.publishKeyframe(e, i, true)
			continue
		}
		ok := w.runStream(e, i, func(field any) []byte { return field.(changer).AppendChange(w.value[:0]) })
		if ok && len(w.value) > 0 && f.log != nil {
			w.publishChange(e, i)
		}
		if f.log == nil && !f.lost || f.due(w.tick) || f.stale && e.life != alive {
			w.publishKeyframe(e, i, f.lost)
		}
		if f.stale && !rare.streaming {
			rare.streaming = true
			w.streaming = append(w.streaming, e)
		}
	}
	w.tell(w.audience(e, 0))
}

// runStream runs one of a stream's methods, and leaves its bytes in w.value. It reports false if that has panicked.
func (w *Worker) runStream(e *Entity, i int, method func(field any) []byte) (ok bool) {
	field := e.value().FieldByIndex(e.kind.streams[i]).Addr().Interface()
	return w.enter(&run{logic: e.kind.Streams[i].Name, entity: e}, func() { w.value = method(field) }) == kept
}

func (w *Worker) publishChange(e *Entity, i int) {
	f := &e.rare.feeds[i]
	f.settleAt = w.tick + wire.Tick(w.settings.SettleTicks)
	if !f.stale {
		f.keyAt = w.tick - 1 + wire.Tick(w.settings.KeyframeTicks)
	}
	f.stale, f.lost = true, f.lost || !w.fitsStream(e, i)
	if !f.lost {
		f.number++
		start := len(f.log)
		f.log = stream.Chunk{ID: e.id, Index: i, Number: f.number, Data: w.value}.Append(f.log)
		w.record = append(w.record, f.log[start:]...)
	}
}

// publishKeyframe gives a keyframe a number of its own if it is news: no change that was sent leads to it.
func (w *Worker) publishKeyframe(e *Entity, i int, news bool) {
	f := &e.rare.feeds[i]
	ok := w.runStream(e, i, func(field any) []byte { return field.(keyframer).AppendKeyframe(w.value[:0]) })
	if !ok || !w.fitsStream(e, i) {
		again := w.tick + wire.Tick(w.settings.KeyframeTicks)
		f.stale = true
		f.lost = true
		f.keyAt = again
		f.settleAt = again
		return
	}
	m := stream.Chunk{ID: e.id, Index: i, Number: f.number, Keyframe: true, Data: w.value}
	w.fields = m.Append(w.fields[:0])
	if news && !bytes.Equal(w.fields, f.log) {
		m.Number++
	} else if news && !f.lost {
		return
	}
	f.number, f.log, f.stale, f.lost = m.Number, m.Append(f.log[:0]), false, false
	w.record = append(w.record, f.log...)
}

func (w *Worker) fitsStream(e *Entity, i int) bool {
	if len(w.value) > protocol.MaxValue {
		err := fmt.Errorf("a chunk of %s takes %d bytes, and the limit is %d", e.kind.Streams[i].Name, len(w.value), protocol.MaxValue)
		_ = w.refuse("stream too large", e.blame(err))
	}
	return len(w.value) <= protocol.MaxValue
}

// touchStreams makes sure that each keyframe is made when it is due, though the entity's code may not run then.
func (w *Worker) touchStreams() {
	w.streaming = slices.DeleteFunc(w.streaming, func(e *Entity) bool {
		e.rare.streaming = false
		for _, f := range e.rare.feeds {
			if f.stale && e.life == alive {
				e.rare.streaming = true
				if f.due(w.tick) {
					w.touch(e)
				}
			}
		}
		return !e.rare.streaming
	})
}

// hurryKeyframes answers a gateway that has a client waiting for an entity's present state.
func (w *Worker) hurryKeyframes(id wire.EntityID) {
	if e := w.Find(id); e != nil && e.rare != nil {
		for i := range e.rare.feeds {
			e.rare.feeds[i].keyAt = w.tick
		}
	}
}
