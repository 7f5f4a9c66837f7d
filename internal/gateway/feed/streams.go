package feed

import (
	"cmp"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/relevance"
)

// whichStreams says which of an entity's streams syncStreams sends.
type whichStreams uint8

const (
	allStreams whichStreams = iota
	// unratedStreams are those whose every chunk goes to every holder, whatever its interval.
	unratedStreams
)

// syncStreams sends the chunks that are due of the streams of the entity in a slot.
func (l *Lane) syncStreams(f *Feed, i int, which whichStreams) {
	s := &f.slots[i]
	if s.flags&hidden != 0 {
		return
	}
	e := l.frame.Entities[s.entity]
	for n := range e.Streams {
		described := &e.Kind.Streams[n]
		has := &f.details[i].rated[len(e.Fields)+n]
		unrated := described.Delivery == schema.EveryChunk
		switch {
		case has.version == e.Streams[n].Newest:
		case described.Owner && s.flags&owned == 0:
		case which == unratedStreams && !unrated:
		default:
			everyChunk := unrated || l.interval(s) == relevance.EveryUpdate
			l.syncStream(f, i, n, has, everyChunk)
		}
	}
}

// syncStream sends what is due of one stream. The client gets either every chunk, or only keyframes.
func (l *Lane) syncStream(f *Feed, i, n int, has *told, everyChunk bool) {
	s := &f.slots[i]
	source := &l.frame.Entities[s.entity].Streams[n]
	var sendKeyframe bool
	switch {
	case has.version == 0:
		// An old keyframe, and the changes since, may tell of a time when the entity was hidden.
		if l.filter != nil && source.KeyframeNumber < cmp.Or(source.NewestAtLastStep, source.Newest) {
			l.keyframesWanted = append(l.keyframesWanted, s.entity)
			return
		}
		sendKeyframe = true
	case everyChunk:
		// The changes that the client lacks may have been dropped.
		sendKeyframe = source.Newest-has.version > uint64(len(source.Changes))
	default:
		sendKeyframe = source.KeyframeNumber > has.version && l.ratedDue(s, &source.Rating, source.KeyframeTick, has)
	}
	if sendKeyframe {
		*has = told{version: source.KeyframeNumber, tick: source.KeyframeTick}
		l.writeChunk(f, i, n, true, source.Keyframe)
	}
	if !everyChunk {
		return
	}
	for ; has.version < source.Newest; has.version++ {
		next := &source.Changes[len(source.Changes)-int(source.Newest-has.version)]
		data := next.Data
		if source.IsSplit() {
			data = l.withhold(f, next.Parts, s.flags&owned != 0, has)
		}
		l.writeChunk(f, i, n, false, data)
	}
}

func (l *Lane) writeChunk(f *Feed, i, n int, keyframe bool, data []byte) {
	l.message = protocol.Begin(l.message, protocol.MsgChunk, protocol.Slot(i))
	l.message = protocol.AppendField(l.message, n, keyframe, data)
	fields := len(l.frame.Entities[f.slots[i].entity].Fields)
	l.writeAbout(f, i, firstFieldPart+fields+n, l.message)
}
