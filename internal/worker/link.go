package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// link is the worker's end of the two streams to and from one gateway.
type link struct {
	gateway stream.GatewayID
	in, out []byte
}

func (w *Worker) link(gateway stream.GatewayID) *link {
	for _, l := range w.links {
		if l.gateway == gateway {
			return l
		}
	}
	w.links = append(w.links, &link{gateway: gateway})
	return w.links[len(w.links)-1]
}

// Receive takes whole records from a gateway, for the next Step. The first call, even with none, makes
// the gateway known.
func (w *Worker) Receive(from stream.GatewayID, records []byte) {
	l := w.link(from)
	l.in = append(l.in, records...)
}

// Output returns the last Step's records for a gateway. They are valid until the next.
func (w *Worker) Output(to stream.GatewayID) []byte { return w.link(to).out }

func (w *Worker) readLinks() (err error) {
	for _, l := range w.links {
		r := wire.NewReader(l.in)
		for r.Len() > 0 {
			w.readRecord(l, &r)
		}
		if l.in = l.in[:0]; r.Err() != nil {
			err = errors.Join(err, fmt.Errorf("the stream from gateway %d: %w", l.gateway, r.Err()))
		}
	}
	return err
}

func (w *Worker) readRecord(l *link, r *wire.Reader) {
	switch op := stream.Op(r.Byte()); op {
	case stream.OpJoin:
		var m stream.Join
		m.Read(r)
		w.join(l, m)
	case stream.OpLeave:
		w.leave(stream.ReadClient(r))
	case stream.OpInput:
		var m stream.Input
		m.Read(r)
		w.queueInput(m)
	case stream.OpCommand:
		var m stream.Command
		m.Read(r)
		w.runCommand(l, m)
	case stream.OpWatch:
		var m stream.Watch
		m.Read(r)
		w.watch(l, m)
	case stream.OpOnlookers:
		w.onlookers.Read(r)
		s := w.space(w.onlookers.Space)
		s.onlookers[l] = append(s.onlookers[l][:0], w.onlookers.Points...)
		if s.looked++; len(w.onlookers.Points) == 0 {
			delete(s.onlookers, l)
			w.prune(&s.wide)
		}
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
}

// watch gives a gateway a cell's entities, or takes them away.
func (w *Worker) watch(l *link, m stream.Watch) {
	c := w.cell(w.space(m.Space), m.Cell)
	defer w.prune(c)
	switch {
	case m.On == slices.Contains(c.watchers, l):
		return
	case m.On:
		c.watchers = append(c.watchers, l)
	default:
		c.watchers, c.unwatchedAt = slices.DeleteFunc(c.watchers, func(other *link) bool { return other == l }), w.tick
	}
	homes := []*cell{c}
	if m.Cell == stream.Wide {
		homes = c.space.sortedCells()
	}
	for _, home := range homes {
		for _, list := range home.byKind {
			if len(list) > 0 && list[0].channel() == c {
				w.introduce(l, list, m.On)
			}
		}
	}
}

func (w *Worker) introduce(l *link, entities []*Entity, known bool) {
	for _, e := range entities {
		switch {
		case e.owner != nil && e.owner.link == l: // its owner's gateway always knows it
		case known:
			l.out = w.appendSnapshot(l.out, e, false)
			w.rouse(e)
		default:
			l.out = stream.AppendDrop(l.out, e.id)
		}
	}
}
