package sim

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/wire"
)

// line is the records on their way to a node from one other.
type line struct {
	from  wire.Node
	data  []byte
	marks []mark
	// heard is the newest beat that has arrived.
	heard pace.Beat
}

// mark is the end of one batch of a line's data, and when that batch arrives.
type mark struct {
	due time.Duration
	end int
	// beat is the tick that made the batch, if it goes from one worker to another.
	beat pace.Beat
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

// due returns how many marks have arrived, and where they end.
func (l *line) due(now time.Duration) (marks, end int) {
	for ; marks < len(l.marks) && l.marks[marks].due <= now; marks++ {
		end = l.marks[marks].end
	}
	return marks, end
}

// hear returns the newest beat that has arrived.
func (l *line) hear(now time.Duration) pace.Beat {
	marks, _ := l.due(now)
	for _, m := range l.marks[:marks] {
		if m.beat.Tick > l.heard.Tick {
			l.heard = m.beat
			// The reader may have had its turn at that very time, and the beat must still be news to it.
			l.heard.Heard = m.due + time.Nanosecond
		}
	}
	return l.heard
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

// carry puts records on their way from one node to another, with a beat unless that is nil. No batch overtakes another.
func (w *World) carry(from, to *Node, records []byte, beat *pace.Beat) {
	var delay time.Duration
	if len(records) == 0 && beat == nil {
		return
	}
	if w.config.Faults != nil && len(records) > 0 {
		delay, records = w.config.Faults.Carry(from, to, records)
	}
	l := to.line(from.ID)
	l.data = append(l.data, records...)
	m := mark{due: w.now + delay, end: len(l.data)}
	if len(l.marks) > 0 {
		m.due = max(m.due, l.marks[len(l.marks)-1].due)
	}
	if beat != nil {
		m.beat = *beat
	}
	l.marks = append(l.marks, m)
}
