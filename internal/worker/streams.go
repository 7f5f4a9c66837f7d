package worker

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
)

// streams publishes the fields that the game encodes itself, as numbered chunks: changes, and now and then a keyframe.
// It runs the streams' methods, which are game code, and never looks inside their bytes.
type streams struct {
	audiences  *audiences
	clock      *clock.Clock
	faults     *faults.Log
	game       *Definition
	population *population
	runner     *runner

	// owingKeyframes are the entities with a stream that has changed since its last keyframe.
	owingKeyframes []*Entity
	// These buffers save the steady tick from allocating. chunk is what a stream's method has last given.
	chunk, records, keyframe []byte
}

// streamState is what has been published of one of an entity's streams.
type streamState struct {
	number uint64 `travels:"handed"`
	// lost says that a change was too large to send.
	lost bool `travels:"handed"`
	// stale says that the stream has changed since its last keyframe. The next keyframe is then due
	// at keyAt by its rhythm, and at settleAt if the stream has stopped changing.
	stale           bool      `travels:"no"`
	keyAt, settleAt wire.Tick `travels:"no"`
	// log is the records of the last keyframe and of the changes since, for gateways that come later.
	log []byte `travels:"no"`
}

func (s *streamState) keyframeIsDue(now wire.Tick) bool {
	return s.stale && now >= min(s.keyAt, s.settleAt)
}

// runAll asks the game what the streams of this tick's entities have to say.
func (st *streams) runAll() {
	if !st.game.hasStreams {
		return
	}
	// A stream's method may spawn, which touches another entity.
	for i := 0; i < len(st.population.touchedSoFar()); i++ {
		e := st.population.touchedSoFar()[i]
		if e.life != handedOver && e.life.hasSpawned() && !e.visiting {
			st.runFor(e)
		}
	}
}

// runFor does that for one entity. The first time, it gets a keyframe of each stream.
func (st *streams) runFor(e *Entity) {
	if len(e.kind.Streams) == 0 {
		return
	}
	st.records = st.records[:0]
	rare := e.more()
	// After a crash, gateways have numbers that the store lacks. No stream's number rises faster than this one.
	for len(rare.streams) < len(e.kind.Streams) {
		rare.streams = append(rare.streams, streamState{number: uint64(st.clock.Tick) << 8})
	}
	for i := range e.kind.Streams {
		if e.kind.Streams[i].Delivery == schema.WholeState {
			st.publishKeyframe(e, i, true)
		} else {
			st.publishChanges(e, i)
		}
	}
	st.audiences.tell(e, st.records)
}

// publishChanges publishes what has changed in a stream, and then a keyframe if one is due.
func (st *streams) publishChanges(e *Entity, i int) {
	s := &e.rare.streams[i]
	ok := st.runMethod(e, i, func(field any) []byte { return field.(game.Changer).AppendChange(st.chunk[:0]) })
	if ok && len(st.chunk) > 0 && s.log != nil {
		st.publishChange(e, i)
	}
	isFirst := s.log == nil && !s.lost
	isLast := s.stale && e.life != alive
	if isFirst || isLast || s.keyframeIsDue(st.clock.Tick) {
		st.publishKeyframe(e, i, s.lost)
	}
	if s.stale && !e.rare.owesKeyframe {
		e.rare.owesKeyframe = true
		st.owingKeyframes = append(st.owingKeyframes, e)
	}
}

// runMethod runs one of a stream's methods, and leaves its bytes in st.chunk. It reports false if the method has panicked.
func (st *streams) runMethod(e *Entity, i int, method func(field any) []byte) (ok bool) {
	field := e.value().FieldByIndex(e.kind.StreamFields[i]).Addr().Interface()
	result := st.runner.enter(&run{logic: e.kind.Streams[i].Name, entity: e}, func() { st.chunk = method(field) })
	return result == kept
}

func (st *streams) publishChange(e *Entity, i int) {
	s := &e.rare.streams[i]
	now := st.clock.Tick
	s.settleAt = now + wire.Tick(st.clock.Settings.SettleTicks)
	if !s.stale {
		s.keyAt = now - 1 + wire.Tick(st.clock.Settings.KeyframeTicks)
	}
	s.stale = true
	// Once a change is lost, the later ones mean nothing until the next keyframe.
	if s.lost || !st.chunkFits(e, i) {
		s.lost = true
		return
	}
	s.number++
	start := len(s.log)
	s.log = stream.Chunk{ID: e.id, Index: i, Number: s.number, Data: st.chunk}.Append(s.log)
	st.records = append(st.records, s.log[start:]...)
}

// publishKeyframe gives a keyframe a number of its own if it may be news, which is when no change that was sent leads to it.
func (st *streams) publishKeyframe(e *Entity, i int, mayBeNews bool) {
	s := &e.rare.streams[i]
	ok := st.runMethod(e, i, func(field any) []byte { return field.(game.Keyframer).AppendKeyframe(st.chunk[:0]) })
	if !ok || !st.chunkFits(e, i) {
		s.stale = true
		s.lost = true
		s.keyAt = st.clock.Tick + wire.Tick(st.clock.Settings.KeyframeTicks)
		s.settleAt = s.keyAt
		return
	}

	m := stream.Chunk{ID: e.id, Index: i, Number: s.number, Keyframe: true, Data: st.chunk}
	if mayBeNews {
		st.keyframe = m.Append(st.keyframe[:0])
		switch {
		case !bytes.Equal(st.keyframe, s.log):
			m.Number++
		case !s.lost:
			return
		}
	}
	s.number = m.Number
	s.log = m.Append(s.log[:0])
	s.stale = false
	s.lost = false
	st.records = append(st.records, s.log...)
}

// chunkFits refuses the last chunk if it is too large.
func (st *streams) chunkFits(e *Entity, i int) bool {
	if len(st.chunk) <= protocol.MaxValue {
		return true
	}
	err := fmt.Errorf("a chunk of %s takes %d bytes, and the limit is %d", e.kind.Streams[i].Name, len(st.chunk), protocol.MaxValue)
	_ = st.faults.Refuse("stream too large", e.blame(err))
	return false
}

// touchDue makes sure that each keyframe is made when it is due, though its entity's code may not run then.
func (st *streams) touchDue() {
	for _, e := range st.owingKeyframes {
		e.rare.owesKeyframe = false
		for i := range e.rare.streams {
			s := &e.rare.streams[i]
			if !s.stale || e.life != alive {
				continue
			}
			e.rare.owesKeyframe = true
			if s.keyframeIsDue(st.clock.Tick) {
				st.population.touch(e)
			}
		}
	}
	st.owingKeyframes = slices.DeleteFunc(st.owingKeyframes, func(e *Entity) bool { return !e.rare.owesKeyframe })
}

// hurryKeyframes answers a gateway that has a client waiting for an entity's present state.
func (st *streams) hurryKeyframes(id wire.EntityID) {
	if e := st.population.live(id); e != nil && e.rare != nil {
		for i := range e.rare.streams {
			e.rare.streams[i].keyAt = st.clock.Tick
		}
	}
}

// check requires that each stream which has changed will get a keyframe.
func (st *streams) check() error {
	owing := 0
	for e := range st.population.all() {
		if e.rare != nil && e.rare.owesKeyframe {
			owing++
		}
	}
	if owing > len(st.owingKeyframes) {
		return errors.New("an entity owes a keyframe, and nothing will make it")
	}
	return nil
}
