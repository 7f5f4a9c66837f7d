package worker

import (
	"math"
	"slices"

	"github.com/throng/throng/internal/stream"
)

// seams is what a worker keeps on the edges of its cells.
type seams struct {
	survey     uint32 // rises when the owners of cells change
	stale      bool   // entities have not been looked at since
	candidates []*Entity
	leavers    []leaver
	arrivals   []arrival
	passed     []passed
	borrows    []question
	strays     []strayGhost
	ghostedOn  []*link // a buffer
}

// seam is a cell near another, with a different owner from this worker.
type seam struct {
	at    stream.Cell
	owner *link
}

func (w *Worker) resurvey() {
	w.survey++
	w.stale = true
	w.demandChanged = true
}

// band returns how far from its cells a worker has ghosts. A neighbour's entities may stand a little way into them.
func (w *Worker) band() float64 { return float64(w.settings.GhostBand) + w.settings.HandoverMargin }

// surveyed returns a cell with its owner and its seams up to date.
func (w *Worker) surveyed(c *cell) *cell {
	if c.surveyed != w.survey {
		w.surveyCell(c)
	}
	return c
}

func (w *Worker) surveyCell(c *cell) {
	c.surveyed = w.survey
	c.owner = w.view.Owner(c.space.Name, c.at)
	c.seams = c.seams[:0]
	reach := int32(math.Ceil(w.band() / stream.CellSize))
	for z := c.at.Z - reach; z <= c.at.Z+reach; z++ {
		for x := c.at.X - reach; x <= c.at.X+reach; x++ {
			at := stream.Cell{X: x, Z: z}
			if owner := find(w.peers, w.view.Owner(c.space.Name, at)); owner != nil {
				c.seams = append(c.seams, seam{at, owner})
			}
		}
	}
}

// mindSeams keeps an entity's ghosts up to date, and notes if it may belong elsewhere. changed says whether its fields have.
func (w *Worker) mindSeams(e *Entity, changed bool) {
	c := w.surveyed(e.cell)
	if c.owner != w.config.ID || w.config.Churn {
		w.considerHandover(e)
	}
	to := w.peers
	if !w.config.Churn {
		to = w.needGhosts(e)
	}
	if len(to) > 0 || e.hasGhosts {
		w.updateGhosts(e, to, changed)
	}
}

// needGhosts returns the workers that need a ghost of an entity. The result is valid until the next call.
func (w *Worker) needGhosts(e *Entity) []*link {
	to, band := append(w.ghostedOn[:0], e.cell.wantedBy...), w.band()
	for _, s := range e.cell.seams {
		if s.at.DistanceSquared(e.sampled) <= band*band {
			to = union(to, s.owner)
		}
	}
	if e.wanted {
		to = union(to, w.sight.wantedBy[e.id]...)
	}
	if e.hasGhosts {
		to = w.keepGhosts(e, to)
	}
	w.ghostedOn = to
	return to
}

// keepGhosts adds the workers that have ghosts of an entity, and may still need them though it has moved away.
// One may not have said yet what it wants. Another may be about to rewind a shot to where the entity was.
func (w *Worker) keepGhosts(e *Entity, to []*link) []*link {
	rare := e.rare
	dropping := false
	for _, p := range rare.ghostedOn {
		switch {
		case slices.Contains(to, p) || w.links[p.node] != p:
		case !p.heard:
			to = append(to, p)
		case e.kind.Shape != nil:
			dropping = true
			if rare.lingerUntil == 0 {
				rare.lingerUntil = w.tick + w.rewindTicks() + 2
			}
			if w.tick < rare.lingerUntil {
				to = append(to, p)
			}
		}
	}
	if !dropping || w.tick >= rare.lingerUntil {
		rare.lingerUntil = 0
	}
	return to
}

// mindAllSeams looks at every entity, sleepers too, after the seams have moved.
func (w *Worker) mindAllSeams() {
	w.stale = false
	for _, s := range w.sortedSpaces() {
		for _, c := range s.sortedCells() {
			w.mindCell(c)
		}
	}
}

func (w *Worker) mindCell(c *cell) {
	for e := range c.entities() {
		w.mindSeams(e, false)
	}
}
