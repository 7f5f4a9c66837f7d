package gateway

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// stayPatience is how long a stay waits for the one before it. It is longer than any lease, so it runs out
// only if that one was itself out of date and thrown away.
const stayPatience = 5 * time.Second

// stay is what one worker says of one entity: a Snapshot, changes and events, and a Handed or a Drop.
// Workers' streams come in any order, so a stay that is early waits here until the one before it has ended.
type stay struct {
	worker, from wire.Node
	generation   wire.Generation
	owner        wire.ClientID
	since        time.Duration
	records      []timedRecord
	ended        bool
}

type timedRecord struct {
	tick wire.Tick
	data []byte
}

func (s *stay) add(tick wire.Tick, record []byte) {
	s.records = append(s.records, timedRecord{tick, bytes.Clone(record)})
	s.ended = stream.Op(record[0]) == stream.OpDrop || stream.Op(record[0]) == stream.OpHanded
}

// route returns the entity that a worker's record applies to now, or the stay that it must wait in, or
// neither if it is out of date.
func (g *Gateway) route(worker wire.Node, id wire.EntityID) (ref, *stay) {
	if len(g.stays) > 0 {
		for _, s := range g.stays[id] {
			if s.worker == worker && !s.ended {
				return 0, s
			}
		}
	}
	if at := g.index[id]; at != 0 && g.entities[at].worker == worker && g.entities[at].sender == 0 && g.news[at]&gone == 0 {
		return at, nil
	}
	return 0, nil
}

func (g *Gateway) beginStay(from *source, m *stream.Snapshot, record []byte) {
	s := stay{worker: from.node, from: m.From, generation: m.Generation, owner: m.Owner, since: g.now}
	switch at, early := g.route(from.node, m.ID); {
	case early != nil:
		early.add(from.latest.Tick, record)
	case at != 0 || g.stays[m.ID] == nil && g.due(m.ID, &s):
		g.applySnapshot(from.node, m)
	default:
		waiting := s
		waiting.add(from.latest.Tick, record)
		g.stays[m.ID] = append(g.stays[m.ID], &waiting)
		slices.SortStableFunc(g.stays[m.ID], func(a, b *stay) int { return cmp.Compare(a.generation, b.generation) })
		g.startStay(m.ID)
	}
}

// due reports whether a stay's turn has come.
func (g *Gateway) due(id wire.EntityID, s *stay) bool {
	at := g.index[id]
	waited := g.now-s.since > stayPatience
	e := g.entities[at]
	switch {
	case e == nil:
		return s.from == 0 || g.view.Gone(s.from) || waited
	case g.news[at]&gone != 0 || s.generation < e.generation:
		// Its clients must hear that it left before they hear that it is back.
		return false
	}
	// With a lost worker in between, there may be no word of the stay before. If that was on a live one, there will be.
	follows := e.sender != 0 && s.generation == e.generation
	if !follows && !waited && (!g.orphaned(e) || s.from != 0 && !g.view.Gone(s.from)) {
		return false
	}
	if e.owner != s.owner {
		// A crash has undone the login that brought it back.
		g.mark(at, gone)
		g.bereave(e.owner)
	}
	return e.owner == s.owner
}

// startStay applies those of an entity's waiting stays whose turn has come, and throws away any that are out of date.
func (g *Gateway) startStay(id wire.EntityID) {
	for len(g.stays[id]) > 0 {
		s := g.stays[id][0]
		e := g.entities[g.index[id]]
		stale := g.view.Gone(s.worker) || e != nil && s.generation < e.generation
		if !stale && !g.due(id, s) {
			return
		}
		g.stays[id] = g.stays[id][1:]
		if stale {
			g.bereave(s.owner)
			continue
		}
		for _, record := range s.records {
			r := wire.NewReader(record.data)
			if op := stream.Op(r.Byte()); op != stream.OpSnapshot {
				g.applyToEntity(s.worker, op, &r, g.index[id], record.tick)
				continue
			}
			m, _ := g.readSnapshot(s.worker, &r) // it has been read once already
			g.applySnapshot(s.worker, &m)
		}
	}
	delete(g.stays, id)
}

// orphaned reports whether the worker that has an entity, or that was sending it, is gone.
func (g *Gateway) orphaned(e *entity) bool {
	return g.view.Gone(e.worker) || e.sender != 0 && g.view.Gone(e.sender)
}

// awaited is a handover whose next stay may not have come.
type awaited struct {
	id         wire.EntityID
	generation wire.Generation
	since      time.Duration
}

// dropAbandoned drops the entities whose next stay will never come, because it came first and was thrown away.
func (g *Gateway) dropAbandoned() {
	g.awaited = slices.DeleteFunc(g.awaited, func(a awaited) bool {
		at := g.index[a.id]
		e := g.entities[at]
		waiting := e != nil && e.sender != 0 && e.generation == a.generation
		overdue := g.now-a.since > stayPatience
		if waiting && overdue && !g.orphaned(e) {
			g.mark(at, gone)
		}
		return !waiting || overdue
	})
}

// ownsOrAwaits reports whether a client has any entity, or will once a waiting stay starts.
func (g *Gateway) ownsOrAwaits(c *Client) bool {
	for _, stays := range g.stays {
		if slices.ContainsFunc(stays, func(s *stay) bool { return s.owner == c.id }) {
			return true
		}
	}
	return len(c.owns) > 0
}

func (g *Gateway) startStays() {
	if len(g.stays) > 0 {
		for _, id := range slices.Sorted(maps.Keys(g.stays)) {
			g.startStay(id)
		}
	}
}
