package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/wants"
)

// link is the worker's end of the two streams to and from a gateway or another worker. A stream loses
// nothing and keeps its order for as long as both ends live.
type link struct {
	node    wire.Node
	in, out []byte
	reader  wire.Reader
	since   wire.Tick
	// other is the node's build, unless it is this one.
	other *otherBuild

	// A gateway has introduced all its clients, and lastClient is the highest of its own that it has spoken of.
	introduced bool
	lastClient wire.ClientID
	// A worker has told of the sessions that had no gateway at a roster. One that has retired will read nothing more.
	roster  uint64
	retired bool
	// A worker that is open has heard from the gateways, and so can be handed entities. toldOpen is the reverse.
	open, toldOpen bool
	// unaccepted counts the entities that a worker has been handed and has yet to accept.
	unaccepted int
	// wants are what a worker's queries need, and heard says that it has told them all. toldWants is the reverse.
	wants            map[wants.Subject]struct{}
	heard, toldWants bool
	// round is the one that it is owed an answer to, if any, once this worker has a view as new as roundView.
	round, roundView uint64
}

func find(links []*link, n wire.Node) *link {
	for _, l := range links {
		if l.node == n {
			return l
		}
	}
	return nil
}

func (w *Worker) link(n wire.Node) *link {
	if w.links[n] == nil {
		w.links[n] = &link{node: n, since: w.tick, other: w.builds.met[n], wants: map[wants.Subject]struct{}{}}
	}
	return w.links[n]
}

// Receive takes whole ticks' records from another node, for the next Step. Those of a node that the view has
// yet to admit wait for it, and those of one that is gone are ignored.
func (w *Worker) Receive(from wire.Node, records []byte) {
	if !w.view.Gone(from) {
		l := w.link(from)
		l.in = append(l.in, records...)
	}
}

// Output returns the last Step's records for another node. They are valid until the next.
func (w *Worker) Output(to wire.Node) []byte {
	if l := w.links[to]; l != nil {
		return l.out
	}
	return nil
}

// readLinks reads each link's records, until read says that the rest must wait.
func readLinks(links []*link, read func(*link, *wire.Reader) bool) (err error) {
	for _, l := range links {
		if len(l.in) == 0 {
			continue
		}
		r := &l.reader
		for *r = wire.NewReader(l.in); r.Len() > 0 && read(l, r); {
		}
		l.in = l.in[:copy(l.in, r.Peek())]
		if r.Err() != nil {
			err = errors.Join(err, fmt.Errorf("the stream from node %d: %w", l.node, r.Err()))
		}
	}
	return err
}

func (w *Worker) readGateway(l *link, r *wire.Reader) bool {
	switch op := stream.Op(r.Byte()); op {
	case stream.OpJoin:
		var m stream.Join
		m.Read(r)
		w.readJoin(l, m)
	case stream.OpLeave:
		var m stream.Leave
		m.Read(r)
		w.leave(l, m)
	case stream.OpMemo:
		var m stream.Memo
		m.Read(r)
		w.readMemo(l, m)
	case stream.OpIntroduced:
		l.introduced, l.lastClient = true, max(l.lastClient, stream.ReadClient(r))
	case stream.OpInput:
		var m stream.Input
		m.Read(r)
		w.queueInput(l, m)
	case stream.OpCommand:
		var m stream.Command
		m.Read(r)
		w.runCommand(l, m)
	case stream.OpFollow:
		w.follow(l, stream.ReadID(r), r.Bool())
	case stream.OpAsk:
		var m stream.Ask
		m.Read(r)
		w.takeAsk(l, &m)
	case stream.OpKeyframes:
		w.hurryKeyframes(stream.ReadID(r))
	case stream.OpWatch:
		var m stream.Watch
		m.Read(r)
		w.watch(l, m)
	case stream.OpOnlookers:
		w.onlookers.Read(r)
		s := w.space(w.onlookers.Space)
		s.onlookers[l] = append(s.onlookers[l][:0], w.onlookers.Points...)
		s.looked++
		if len(w.onlookers.Points) == 0 {
			delete(s.onlookers, l)
		}
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
	return true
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
		w.demandChanged = w.demandChanged || c.space.OnDemand
	default:
		c.watchers = slices.DeleteFunc(c.watchers, func(other *link) bool { return other == l })
		c.unwatchedAt = w.tick
	}
	homes := []*cell{c}
	if m.Cell == stream.Wide {
		homes = c.space.sortedCells()
	}
	for _, home := range homes {
		for _, list := range home.byKind {
			if len(list) > 0 && list[0].watchedCell() == c {
				w.introduce(l, list, m.On)
			}
		}
	}
}

func (w *Worker) introduce(l *link, entities []*Entity, known bool) {
	for _, e := range entities {
		switch {
		case e.kind.Unseen || w.knowsAnyway(l, e):
			if known {
				w.rouse(e)
			}
		case known:
			l.out = w.appendSnapshot(l.out, e, false, 0)
			w.rouse(e)
		default:
			l.out = stream.AppendDrop(l.out, e.id)
		}
	}
}
