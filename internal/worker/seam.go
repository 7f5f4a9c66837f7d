package worker

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// maxBand limits how far queries can widen the ghost band.
const maxBand = 256

// seams is what a worker keeps on the edges of its cells.
type seams struct {
	band     float64
	survey   uint32 // rises when the owners of cells, or the band, change
	stale    bool   // entities have not been looked at since
	restless []*Entity
	borrows  []question
	fading   []*Entity // ghosts
	haunts   []*link
	hashSeed maphash.Seed
}

// seam is a cell near another, with a different owner from this worker.
type seam struct {
	at    stream.Cell
	owner *link
}

func (w *Worker) resurvey() { w.survey, w.stale, w.demandChanged = w.survey+1, true, true }

// widenBand makes sure that a query of this reach will find ghosts, from the next few ticks on.
func (w *Worker) widenBand(reach float64) {
	if reach > w.band && w.band < maxBand {
		w.setBand(math.Ceil(reach/8) * 8)
		for _, p := range w.peers {
			p.out = wire.AppendFloats(w.begin(p, opBand), w.band)
		}
	}
}

func (w *Worker) setBand(metres float64) {
	if metres > w.band {
		w.band = min(metres, maxBand)
		w.resurvey()
	}
}

// surveyed returns a cell with its owner and its seams up to date.
func (w *Worker) surveyed(c *cell) *cell {
	if c.surveyed == w.survey {
		return c
	}
	c.surveyed, c.owner, c.seams = w.survey, w.view.Owner(c.space.Name, c.at), c.seams[:0]
	reach := int32(math.Ceil((w.band + w.settings.HandoverMargin) / stream.CellSize))
	for z := c.at.Z - reach; z <= c.at.Z+reach; z++ {
		for x := c.at.X - reach; x <= c.at.X+reach; x++ {
			at := stream.Cell{X: x, Z: z}
			if owner := find(w.peers, w.view.Owner(c.space.Name, at)); owner != nil {
				c.seams = append(c.seams, seam{at, owner})
			}
		}
	}
	return c
}

// mindSeams keeps an entity's ghosts up to date, and notes if it may belong elsewhere.
func (w *Worker) mindSeams(e *Entity) {
	c := w.surveyed(e.cell)
	if c.owner != w.config.ID || w.config.Churn {
		w.unsettle(e)
	}
	// A neighbour's entities may stand a little way into this worker's cells.
	haunts, reach := w.haunts[:0], w.band+w.settings.HandoverMargin
	for _, s := range c.seams {
		if s.at.DistanceSquared(e.position) <= reach*reach && !slices.Contains(haunts, s.owner) {
			haunts = append(haunts, s.owner)
		}
	}
	if w.haunts = haunts; w.config.Churn {
		haunts = w.peers
	}
	if len(haunts) > 0 || e.haunting {
		w.haunt(e, haunts)
	}
}

// mindAllSeams looks at every entity, sleepers too, after the seams have moved.
func (w *Worker) mindAllSeams() {
	w.stale = false
	for _, s := range w.sortedSpaces() {
		for _, c := range s.sortedCells() {
			for e := range c.entities() {
				w.mindSeams(e)
			}
		}
	}
}

func (w *Worker) unsettle(e *Entity) {
	if !e.restless {
		e.restless, w.restless = true, append(w.restless, e)
	}
}

// destination returns the worker that an entity should be on, or nil if that is this one.
func (w *Worker) destination(e *Entity) *link {
	if e.rare != nil {
		if borrower := find(w.peers, e.rare.lendTo); borrower != nil {
			return borrower
		}
		e.rare.lendTo = 0
	}
	if w.config.Churn && len(w.peers) > 0 {
		return w.peers[slices.Index(w.view.Workers, w.config.ID)%len(w.peers)]
	}
	for _, corner := range [...]geom.Vec3{{X: 1, Z: 1}, {X: 1, Z: -1}, {X: -1, Z: 1}, {X: -1, Z: -1}} {
		if at := stream.CellAt(e.position.Add(corner.Scale(w.settings.HandoverMargin))); at != e.cell.at && w.view.Owner(e.space.Name, at) == w.config.ID {
			return nil
		}
	}
	return find(w.peers, w.surveyed(e.cell).owner)
}

// heldBack reports whether an entity must stay for now, wherever it belongs.
func (w *Worker) heldBack(e *Entity) bool {
	return e.pinned > w.saver.durable || e.rare != nil && (e.rare.lock != nil || e.rare.naming.then != nil || e.rare.lendTo == 0 && w.tick < e.rare.stayUntil)
}
