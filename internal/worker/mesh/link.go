package mesh

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/peer"
)

// Link is the worker's end of the two streams to and from a gateway or another worker. A stream loses
// nothing and keeps its order for as long as both ends live.
type Link struct {
	Node wire.Node
	// Out is this tick's records for the node. A part appends those for a gateway itself, and uses Send for a worker.
	Out []byte
	// Other is the node's build, or nil if the node runs this build.
	Other *builds.Other

	clock  *clock.Clock
	in     []byte
	reader wire.Reader
	since  wire.Tick

	// introduced says that a gateway has told of all its clients.
	introduced bool
	// open says that a worker has sent peer.Open, and toldOpen that it has been sent that.
	open, toldOpen bool
	retired        bool
}

// Begin returns Out, ready for a record to another worker to be appended.
func (l *Link) Begin() []byte {
	if len(l.Out) == 0 {
		l.Out = peer.Tick{Tick: l.clock.Tick}.Append(l.Out)
	}
	return l.Out
}

// Send adds a record for another worker.
func (l *Link) Send(m peer.Record) { l.Out = m.Append(l.Begin()) }

// Age returns how many ticks ago this worker first heard of the node.
func (l *Link) Age() wire.Tick { return l.clock.Tick - l.since }

// IsOpen reports whether a worker has heard from the gateways, and so can be handed entities.
func (l *Link) IsOpen() bool { return l.open }

// IsRetired reports whether a worker has said that it will read nothing more.
func (l *Link) IsRetired() bool { return l.retired }

// TakeOpen follows a worker's peer.Open.
func (l *Link) TakeOpen() { l.open = true }

// TakeRetired follows a worker's peer.Retired.
func (l *Link) TakeRetired() { l.retired = true }

// TakeIntroduced follows a gateway's word that it has told of all its clients.
func (l *Link) TakeIntroduced() { l.introduced = true }

// ReadAll reads the records that have come on some links. It calls read for each record, until read reports that the rest must wait.
func ReadAll(links []*Link, read func(*Link, *wire.Reader) (goOn bool)) (err error) {
	for _, l := range links {
		if len(l.in) == 0 {
			continue
		}
		r := &l.reader
		*r = wire.NewReader(l.in)
		for r.Len() > 0 {
			if !read(l, r) {
				break
			}
		}
		unread := copy(l.in, r.Peek())
		l.in = l.in[:unread]
		if r.Err() != nil {
			err = errors.Join(err, l.Corrupt(r.Err()))
		}
	}
	return err
}

// Corrupt returns the error for something from the node that cannot be read.
func (l *Link) Corrupt(cause error) error {
	return fmt.Errorf("the stream from node %d: %w", l.Node, cause)
}

// Union adds to a list the links that it lacks.
func Union(links []*Link, more ...*Link) []*Link {
	for _, l := range more {
		if !slices.Contains(links, l) {
			links = append(links, l)
		}
	}
	return links
}

// Without takes a link out of a list, in place.
func Without(links []*Link, l *Link) []*Link {
	return slices.DeleteFunc(links, func(other *Link) bool { return other == l })
}

// Nodes returns the numbers of some links' nodes.
func Nodes(links []*Link) (nodes []wire.Node) {
	for _, l := range links {
		nodes = append(nodes, l.Node)
	}
	return nodes
}

func find(links []*Link, n wire.Node) *Link {
	for _, l := range links {
		if l.Node == n {
			return l
		}
	}
	return nil
}
