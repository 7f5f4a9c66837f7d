package gateway

import (
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// watches is what every worker has been told of where this gateway's clients are.
type watches struct {
	wanting   map[cellKey]int // how many clients want each cell
	onlookers []onlookers
	bySpace   map[space]int // an index into onlookers
	due       wire.Tick
}

type onlookers struct {
	space  space
	points []geom.Vec3
}

func newWatches() watches { return watches{wanting: map[cellKey]int{}, bySpace: map[space]int{}} }

func (g *Gateway) updateWatches() {
	report := g.tick >= g.watches.due
	for _, c := range g.clients {
		if c.rewatch {
			g.rewatch(c, c.wanted)
		}
		report = report || c.eager == eagerSteps-1
	}
	if report {
		g.watches.due = g.tick + wire.Tick(g.settings.Observer.RescheduleTicks)
		g.reportOnlookers()
	}
}

// rewatch counts the new cells in before the old ones out, so that those in both stay watched.
func (g *Gateway) rewatch(c *Client, cells []cellKey) {
	wanting := g.watches.wanting
	for _, key := range cells {
		wanting[key]++
		if wanting[key] == 1 {
			g.broadcast(stream.Watch{Space: key.space.Value(), Cell: key.cell, On: true}.Append(g.record[:0]))
		}
	}
	for _, key := range c.watched {
		wanting[key]--
		if wanting[key] == 0 {
			delete(wanting, key)
			g.broadcast(stream.Watch{Space: key.space.Value(), Cell: key.cell}.Append(g.record[:0]))
		}
	}
	c.watched = append(slices.Grow(c.watched[:0], cap(cells)), cells...)
	c.rewatch = false
}

func (g *Gateway) reportOnlookers() {
	w := &g.watches
	clear(w.bySpace)
	for i := range w.onlookers {
		w.onlookers[i].points = w.onlookers[i].points[:0]
		w.bySpace[w.onlookers[i].space] = i
	}
	for _, c := range g.clients {
		for _, f := range c.foci {
			i, known := w.bySpace[f.space]
			if !known {
				i = len(w.onlookers)
				w.bySpace[f.space] = i
				w.onlookers = append(w.onlookers, onlookers{space: f.space})
			}
			w.onlookers[i].points = append(w.onlookers[i].points, f.at)
		}
	}
	for _, o := range w.onlookers {
		g.broadcast(stream.Onlookers{Space: o.space.Value(), Points: o.points}.Append(g.record[:0]))
	}
	w.onlookers = slices.DeleteFunc(w.onlookers, func(o onlookers) bool { return len(o.points) == 0 })
}
