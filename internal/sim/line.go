package sim

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

// line is the records on their way to a node from one other.
type line struct {
	from  wire.Node
	data  []byte
	marks []mark
}

// mark is the end of one batch of a line's data, and when that batch arrives.
type mark struct {
	due time.Duration
	end int
}

func (n *Node) line(from wire.Node) *line {
	for _, l := range n.lines {
		if l.from == from {
			return l
		}
	}
	n.lines = append(n.lines, &line{from: from})
	return n.lines[len(n.lines)-1]
}

// due returns how many marks have arrived, and where they end. None overtakes another.
func (l *line) due(now time.Duration) (marks, end int) {
	for ; marks < len(l.marks) && l.marks[marks].due <= now; marks++ {
		end = l.marks[marks].end
	}
	return marks, end
}

// cut loses all that has not arrived.
func (l *line) cut(now time.Duration) {
	marks, end := l.due(now)
	l.marks = l.marks[:marks]
	l.data = l.data[:end]
}

func (l *line) deliver(now time.Duration, to func(wire.Node, []byte)) {
	if marks, end := l.due(now); marks > 0 {
		to(l.from, l.data[:end])
		kept := copy(l.data, l.data[end:])
		l.data = l.data[:kept]
		l.marks = slices.Delete(l.marks, 0, marks)
		for i := range l.marks {
			l.marks[i].end -= end
		}
	}
}

// carry puts records on their way from one node to another.
func (w *World) carry(from, to *Node, records []byte) {
	var delay time.Duration
	if len(records) == 0 {
		return
	}
	if w.config.Faults != nil {
		delay, records = w.config.Faults.Carry(from, to, records)
	}
	l := to.line(from.ID)
	l.data = append(l.data, records...)
	l.marks = append(l.marks, mark{due: w.now + delay, end: len(l.data)})
}
