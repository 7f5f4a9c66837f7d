package causes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// Mark is a place in a chain. Whatever has a mark depends on every segment up to there. The zero value depends on nothing.
type Mark uint64

// Chain holds the segments that are not yet known to be durable: a worker's own, and those that it has been sent.
// Each comes after all that it depends on.
type Chain struct {
	self  wire.Node
	links []link
	bytes int
	// last is the mark of the newest link that there has been, and cut that of the newest which is in a request.
	last, cut Mark
	// newest has the number of each worker's latest segment that has been here.
	newest map[wire.Node]uint64
	// sent has, for each other worker, the mark up to which it needs no more.
	sent map[wire.Node]Mark
}

type link struct {
	segment *store.Segment
	size    int
	mark    Mark
	from    wire.Node // the worker that it came from
}

func (l *link) knownTo(worker wire.Node) bool { return l.from == worker || l.segment.Origin == worker }

// NewChain returns an empty chain for a worker.
func NewChain(self wire.Node) *Chain {
	return &Chain{self: self, newest: map[wire.Node]uint64{}, sent: map[wire.Node]Mark{}}
}

// Now returns the mark of whatever depends on every segment so far.
func (c *Chain) Now() Mark { return c.last }

// Unsaved reports whether anything up to a mark may not yet be durable.
func (c *Chain) Unsaved(m Mark) bool { return len(c.links) > 0 && c.links[0].mark <= m }

// Bytes returns the size of the segments.
func (c *Chain) Bytes() int { return c.bytes }

// Seal numbers one of the worker's own segments, and adds it unless it is empty.
func (c *Chain) Seal(s store.Segment) {
	if s.Empty() {
		return
	}
	s.Origin = c.self
	s.Number = c.newest[c.self] + 1
	c.Add(c.self, &s)
}

// Add takes a segment that another worker has sent, unless it has been here before.
func (c *Chain) Add(from wire.Node, s *store.Segment) {
	if s.Number <= c.newest[s.Origin] {
		return
	}
	c.newest[s.Origin] = s.Number
	c.last++
	c.links = append(c.links, link{segment: s, size: s.Size(), mark: c.last, from: from})
	c.bytes += s.Size()
}

// unsent returns the links up to a mark that another worker has not been sent.
func (c *Chain) unsent(to wire.Node, m Mark) []link {
	first := c.after(c.sent[to])
	return c.links[first:max(first, c.after(m))]
}

// after returns the place of the first link beyond a mark.
func (c *Chain) after(m Mark) int {
	i, _ := slices.BinarySearchFunc(c.links, m+1, func(l link, m Mark) int { return cmp.Compare(l.mark, m) })
	return i
}

// Owed returns the bytes of the segments up to a mark that another worker lacks.
func (c *Chain) Owed(to wire.Node, m Mark) (bytes int) {
	for _, l := range c.unsent(to, m) {
		if !l.knownTo(to) {
			bytes += l.size
		}
	}
	return bytes
}

// Send gives a function each segment up to a mark that another worker lacks.
func (c *Chain) Send(to wire.Node, m Mark, send func(*store.Segment)) {
	for _, l := range c.unsent(to, m) {
		if !l.knownTo(to) {
			send(l.segment)
		}
		c.sent[to] = l.mark
	}
}

// Cut returns the segments, for a request. Written must follow before the next.
func (c *Chain) Cut() (segments []*store.Segment) {
	for _, l := range c.links {
		segments = append(segments, l.segment)
	}
	c.cut = c.last
	return segments
}

// Written forgets the segments of the last Cut. If any of them has been sent to another worker, it returns the number
// of the worker's own latest, for the others' WrittenBy. Otherwise it returns 0.
func (c *Chain) Written() (own uint64) {
	var furthestSent Mark
	for _, m := range c.sent {
		furthestSent = max(furthestSent, m)
	}
	shared := c.Unsaved(furthestSent)
	for _, l := range c.links[:c.after(c.cut)] {
		if shared && l.segment.Origin == c.self {
			own = l.segment.Number
		}
	}
	c.forget(func(l *link) bool { return l.mark <= c.cut })
	return own
}

// WrittenBy forgets another worker's segments up to a number, which that worker has written itself.
func (c *Chain) WrittenBy(origin wire.Node, number uint64) {
	c.newest[origin] = max(c.newest[origin], number)
	c.forget(func(l *link) bool { return l.segment.Origin == origin && l.segment.Number <= number })
}

func (c *Chain) forget(durable func(*link) bool) {
	kept := c.links[:0]
	for i := range c.links {
		if l := &c.links[i]; durable(l) {
			c.bytes -= l.size
		} else {
			kept = append(kept, *l)
		}
	}
	clear(c.links[len(kept):])
	c.links = kept
}

// Lose forgets the workers that are gone. Their segments stay until they are written.
func (c *Chain) Lose(gone func(wire.Node) bool) {
	maps.DeleteFunc(c.sent, func(n wire.Node, _ Mark) bool { return gone(n) })
	maps.DeleteFunc(c.newest, func(n wire.Node, _ uint64) bool { return gone(n) && n != c.self })
}
