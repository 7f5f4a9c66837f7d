package watch

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
)

// Cells counts the clients that watch each cell.
type Cells struct {
	workers *outbox.Workers
	clients map[replica.Cell]int
}

// NewCells returns a count with no cells.
func NewCells(workers *outbox.Workers) *Cells {
	return &Cells{workers: workers, clients: map[replica.Cell]int{}}
}

// Replace changes one client's cells. It counts the new ones in before the old ones out, so that those in both stay watched.
func (c *Cells) Replace(before, after []replica.Cell) {
	for _, cell := range after {
		c.clients[cell]++
		if c.clients[cell] == 1 {
			c.workers.Broadcast(appendWatch(c.workers.Scratch(), cell, true))
		}
	}
	for _, cell := range before {
		c.clients[cell]--
		if c.clients[cell] == 0 {
			delete(c.clients, cell)
			c.workers.Broadcast(appendWatch(c.workers.Scratch(), cell, false))
		}
	}
}

// Introduce tells a new worker of every cell that is watched.
func (c *Cells) Introduce(to *outbox.Box) {
	for _, cell := range slices.SortedFunc(maps.Keys(c.clients), compareCells) {
		to.Records = appendWatch(to.Records, cell, true)
	}
}

func compareCells(a, b replica.Cell) int {
	return cmp.Or(cmp.Compare(a.Space.Value(), b.Space.Value()), cmp.Compare(a.Z, b.Z), cmp.Compare(a.X, b.X))
}

func appendWatch(b []byte, cell replica.Cell, on bool) []byte {
	return stream.Watch{Space: cell.Space.Value(), Cell: cell.Cell, On: on}.Append(b)
}

// Check returns an error unless the counts are the sums of the clients' lists.
func (c *Cells) Check(lists iter.Seq[[]replica.Cell]) error {
	return checkCounts("cell", c.clients, lists)
}
