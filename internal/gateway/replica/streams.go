package replica

import (
	"bytes"
	"slices"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Stream is one of an entity's streams: a keyframe, and the changes that follow it. Its states are numbered from 1.
type Stream struct {
	Rating
	// Newest is the number of the newest state, and KeyframeNumber that of the state that Keyframe holds.
	Newest, KeyframeNumber uint64
	// NewestAtLastStep is what Newest was at the end of the last Step.
	NewestAtLastStep uint64
	Keyframe         []byte
	KeyframeTick     wire.Tick
	// Changes lead up to Newest. They reach back to the keyframe, and to the Step before.
	Changes []Change
	// splitter is nil unless the game has a filter, and the changes may tell of other entities.
	splitter filter.Splitter
}

// Change is one chunk of a stream that is not a keyframe.
type Change struct {
	Data []byte
	// Parts are the data in pieces, if the stream is split.
	Parts []filter.Part
}

// IsSplit reports whether the stream's changes may tell of other entities, and so come in parts.
func (s *Stream) IsSplit() bool { return s.splitter != nil }

// addSplitters gives a new entity a splitter for each stream that may tell of other entities.
func (r *Replica) addSplitters(e *Entity) {
	if r.config.Filter == nil {
		return
	}
	for i := range e.Streams {
		e.Streams[i].splitter = r.config.Filter.NewSplitter(e.KindNumber, i, e.ID)
	}
}

// takeChunk ignores a change that does not follow the newest state, and a keyframe that says nothing new.
func (r *Replica) takeChunk(at Ref, m *stream.Chunk) {
	e := r.frame.Entities[at]
	s := &e.Streams[m.Index]
	wholeState := e.Kind.Streams[m.Index].Delivery == schema.WholeState
	switch {
	case !m.Keyframe && m.Number == s.Newest+1:
		s.addChange(m.Data, r.frame.Tick)
	case !m.Keyframe || m.Number <= s.KeyframeNumber:
		return
	case wholeState && s.KeyframeNumber != 0 && bytes.Equal(m.Data, s.Keyframe):
		return
	default:
		s.setKeyframe(m.Number, m.Data, r.frame.Tick)
	}
	r.mark(at, Changed)
	if m.Number > s.Newest {
		s.Newest = m.Number
		r.noteRatedChange(at, &s.Rating)
	}
}

func (s *Stream) addChange(data []byte, tick wire.Tick) {
	// The buffers beyond the slice's length are reused.
	n := len(s.Changes)
	s.Changes = slices.Grow(s.Changes, 1)[:n+1]
	next := &s.Changes[n]
	next.Data = append(next.Data[:0], data...)
	if s.splitter != nil {
		next.Parts = s.splitter.Split(next.Parts[:0], next.Data, tick)
	}
}

func (s *Stream) setKeyframe(number uint64, data []byte, tick wire.Tick) {
	s.KeyframeNumber = number
	s.Keyframe = append(s.Keyframe[:0], data...)
	s.KeyframeTick = tick
	if number > s.Newest {
		s.Changes = s.Changes[:0]
	}
}

// trim ends a Step. It drops the changes that the keyframe has, and keeps their buffers beyond the slice's length.
func (s *Stream) trim() {
	s.NewestAtLastStep = s.Newest
	drop := len(s.Changes) - int(s.Newest-s.KeyframeNumber)
	if drop <= 0 {
		return
	}
	for i := drop; i < len(s.Changes); i++ {
		s.Changes[i-drop], s.Changes[i] = s.Changes[i], s.Changes[i-drop]
	}
	s.Changes = s.Changes[:len(s.Changes)-drop]
}
