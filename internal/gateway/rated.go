package gateway

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// rating is when a rated field or a stream last changed, and whether the slow holders are yet to be sent that.
type rating struct {
	changedAt wire.Tick
	unsettled bool
}

// feed is one of an entity's streams.
type feed struct {
	rating
	// newest and keyed are the numbers of its newest state, and of the one that keyframe holds.
	newest, keyed uint64
	// earlier was the newest at the end of the last Step.
	earlier  uint64
	keyframe []byte
	keyedAt  wire.Tick
	// changes lead up to newest. They reach back to the keyframe, and to the Step before.
	changes []change
	// splitter is nil unless the game has a filter, and the changes may tell of other entities.
	splitter filter.Splitter
}

// told is what a client has of a rated field or a stream: its version or its number, and when that was made.
type told struct {
	version uint64
	tick    wire.Tick
	// lacksPart says that a part of the stream was withheld, which the stream's later parts may build on.
	lacksPart bool
}

// appendTold appends what a client has once the entity has entered, or nothing if none of that is rated.
func (e *entity) appendTold(all []told) []told {
	if len(e.feeds) == 0 && !slices.ContainsFunc(e.kind.Fields, func(f schema.Field) bool { return f.Delivery == schema.Rated }) {
		return all
	}
	for i := range e.fields {
		all = append(all, told{version: e.fields[i].version, tick: e.fields[i].changedAt})
	}
	return append(all, make([]told, len(e.feeds))...)
}

func (g *Gateway) takeChunk(at ref, m *stream.Chunk) {
	e := g.entities[at]
	f := &e.feeds[m.Index]
	whole := e.kind.Streams[m.Index].Delivery == schema.WholeState
	switch {
	case !m.Keyframe && m.Number == f.newest+1:
		// The buffers beyond its length are reused.
		n := len(f.changes)
		f.changes = slices.Grow(f.changes, 1)[:n+1]
		next := &f.changes[n]
		next.data = append(next.data[:0], m.Data...)
		if f.splitter != nil {
			next.parts = f.splitter.Split(next.parts[:0], next.data, g.tick)
		}
	case !m.Keyframe || m.Number <= f.keyed || whole && f.keyed != 0 && bytes.Equal(m.Data, f.keyframe):
		return
	default:
		f.keyed = m.Number
		f.keyframe = append(f.keyframe[:0], m.Data...)
		f.keyedAt = g.tick
		if m.Number > f.newest {
			f.changes = f.changes[:0]
		}
	}
	g.mark(at, changed)
	if m.Number > f.newest {
		f.newest = m.Number
		g.unsettle(at, &f.rating)
	}
}

// trim drops the changes that the keyframe has.
func (f *feed) trim() {
	f.earlier = f.newest
	if drop := len(f.changes) - int(f.newest-f.keyed); drop > 0 {
		for i := drop; i < len(f.changes); i++ {
			f.changes[i-drop], f.changes[i] = f.changes[i], f.changes[i-drop]
		}
		f.changes = f.changes[:len(f.changes)-drop]
	}
}

func (g *Gateway) unsettle(at ref, r *rating) {
	if e := g.entities[at]; !e.unsettled {
		e.unsettled, g.unsettled = true, append(g.unsettled, known{at, e.id})
	}
	*r = rating{g.tick, true}
}

func (g *Gateway) hasSettled(r *rating) bool {
	return g.tick >= r.changedAt+wire.Tick(g.settings.SettleTicks)
}

// settleRated has every holder look again at the rated state that has stopped changing.
func (g *Gateway) settleRated() {
	g.unsettled = slices.DeleteFunc(g.unsettled, func(k known) bool {
		e := g.entities[k.at]
		if e == nil || e.id != k.id {
			return true
		}
		e.unsettled = false
		settle := func(r *rating) {
			if r.unsettled && g.hasSettled(r) {
				r.unsettled = false
				g.mark(k.at, changed)
			}
			e.unsettled = e.unsettled || r.unsettled
		}
		for i := range e.fields {
			settle(&e.fields[i].rating)
		}
		for i := range e.feeds {
			settle(&e.feeds[i].rating)
		}
		return !e.unsettled
	})
}

func (l *lane) interval(s *slot) relevance.Interval {
	return relevance.Interval(s.interval).Capped(relevance.Interval(l.motions[s.entity].speedCap))
}

// due applies the send rule to rated state that was made on a tick, and that the client lacks.
func (l *lane) due(s *slot, r *rating, made wire.Tick, has *told) bool {
	final := l.hasSettled(r) || l.news[s.entity]&gone != 0
	return l.interval(s) == relevance.EveryUpdate || relevance.Send(
		relevance.Update{Tick: int64(made), Previous: int64(has.tick), Phase: l.motions[s.entity].phase, Reliable: final},
		relevance.Holder{Interval: l.interval(s)})
}

// syncStreams sends the chunks that are due of all an entity's streams, or only of those that are not rated.
func (l *lane) syncStreams(c *Client, i int, rated bool) {
	s := &c.slots[i]
	e := l.entities[s.entity]
	for n := range e.feeds {
		f := &e.feeds[n]
		described := &e.kind.Streams[n]
		has := &c.details[i].rated[len(e.fields)+n]
		everyChunk := described.Delivery == schema.EveryChunk
		if has.version == f.newest || described.Owner && s.flags&owned == 0 || s.flags&hidden != 0 || !rated && !everyChunk {
			continue
		}
		// An old keyframe, and the changes since, may tell of a time when the entity was hidden.
		if has.version == 0 && l.config.Filter != nil && f.keyed < cmp.Or(f.earlier, f.newest) {
			l.unkeyed = append(l.unkeyed, s.entity)
			continue
		}
		everyChunk = everyChunk || l.interval(s) == relevance.EveryUpdate
		missed := f.newest-has.version > uint64(len(f.changes))
		if has.version == 0 || everyChunk && missed || !everyChunk && f.keyed > has.version && l.due(s, &f.rating, f.keyedAt, has) {
			*has = told{version: f.keyed, tick: f.keyedAt}
			l.writeChunk(c, i, n, true, f.keyframe)
		}
		for ; everyChunk && has.version < f.newest; has.version++ {
			next := &f.changes[len(f.changes)-int(f.newest-has.version)]
			data := next.data
			if f.splitter != nil {
				data = l.withhold(c, next.parts, s.flags&owned != 0, has)
			}
			l.writeChunk(c, i, n, false, data)
		}
	}
}

func (l *lane) writeChunk(c *Client, i, n int, keyframe bool, data []byte) {
	l.message = protocol.AppendField(protocol.Begin(l.message, protocol.MsgChunk, protocol.Slot(i)), n, keyframe, data)
	l.writeAbout(c, i, firstFieldPart+len(l.entities[c.slots[i].entity].fields)+n, l.message)
}

// askForKeyframes may miss an entity that is changing workers. Its next keyframe then comes in its own time.
func (l *lane) askForKeyframes() {
	slices.Sort(l.unkeyed)
	for _, at := range slices.Compact(l.unkeyed) {
		if to := l.source(l.entities[at].worker); to != nil {
			to.out = stream.AppendKeyframes(to.out, l.entities[at].id)
		}
	}
	l.unkeyed = l.unkeyed[:0]
}
