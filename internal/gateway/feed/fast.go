package feed

import (
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/wire"
)

// This file keeps an entity and a client from passing each other between two full decisions.

const (
	// lookAheadSeconds is how soon before it gets there a fast client has a place watched. The workers need time to answer.
	lookAheadSeconds = 0.25
	// mostCirclesAhead limits the cells that one fast focus has watched, to this many times the usual number more.
	mostCirclesAhead = 3
)

// lastDecision is where a client looked from at its last full decision, and when that was.
type lastDecision struct {
	foci []Focus
	tick wire.Tick
}

// hasOutrunDecision reports whether any of a client's foci has gone more than a stride since the last full decision.
func (l *Lane) hasOutrunDecision(f *Feed) bool {
	stride := l.policy.ShortestStride()
	for i := range min(len(f.foci), len(f.decided.foci)) {
		if way := f.foci[i].At.Sub(f.decided.foci[i].At); way.Dot(way) > stride*stride {
			return true
		}
	}
	return false
}

// appendCellsAhead appends the cells that will soon be within radius of a client's fast foci, if those keep going.
func (l *Lane) appendCellsAhead(cells []replica.Cell, f *Feed, radius float64) []replica.Cell {
	if f.displaced || len(f.foci) != len(f.decided.foci) || radius == 0 {
		return cells
	}
	seconds := float64(max(1, l.frame.Tick-f.decided.tick)) / float64(l.settings.TickRate)
	for i, focus := range f.foci {
		ahead := focus.At.Sub(f.decided.foci[i].At).Scale(lookAheadSeconds / seconds)
		ahead.Y = 0
		distance := ahead.Length()
		// The margin that every client watches is enough for a slow one.
		if distance <= l.settings.Interest.ExitMargin+l.settings.Interest.SubscribeMargin {
			continue
		}
		for n := 0.0; n < mostCirclesAhead && n*radius < distance; n++ {
			centre := focus.At.Add(ahead.Scale(min(1, (n+1)*radius/distance)))
			cells = l.appendCellsAround(cells, Focus{Space: focus.Space, At: centre}, radius)
		}
	}
	return cells
}

// weighPassing weighs the fast entities that have come another stride, and that have the client in their range.
func (l *Lane) weighPassing(f *Feed) {
	if l.frame.Passing.IsEmpty() {
		return
	}
	for _, focus := range f.foci {
		for at := range l.frame.Passing.Near(focus.Space, focus.At) {
			p := &l.frame.Places[at]
			if way := p.Position.Sub(focus.At); way.Dot(way) <= p.Range*p.Range {
				l.weighOnce(f, at)
			}
		}
	}
}
