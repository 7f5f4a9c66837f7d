package worker

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
)

// MaxQueryRadius limits a query, in metres.
const MaxQueryRadius = 256

var errBadProbe = errors.New("a hit query is refused: it must be finite, with a direction and no negative size, and a cone's angle must be above 0 and at most π/2")

// queries answers game code's questions about other entities, from this worker's entities and ghosts. It changes no entity.
// Before each answer it asks sight whether the worker has all that the answer needs.
type queries struct {
	faults     *faults.Log
	game       *Definition
	ghosts     *ghosts
	grid       *grid
	leavers    *leavers
	mesh       *mesh.Mesh
	past       *past
	population *population
	runner     *runner
	sight      *sight

	// found is a stack of the answers to the queries that are being looped over.
	found []found
	// blanks has a struct for each kind whose fields have been read one at a time.
	blanks []unsafe.Pointer
}

// found is an entity that a query has found, with the square of its distance.
type found struct {
	entity   *Entity
	distance float64
}

func nearestFirst(a, b found) int {
	if a.distance != b.distance {
		return cmp.Compare(a.distance, b.distance)
	}
	return cmp.Compare(a.entity.id, b.entity.id)
}

func (q *queries) look(id wire.EntityID) *Entity {
	if e := q.population.get(id); e != nil {
		e.sought = true
		if e.visiting && !e.isWritable() {
			return nil
		}
		return e
	}
	// A run's spawns have rising ids.
	spawned := q.runner.written().spawned
	if i, found := slices.BinarySearchFunc(spawned, id, func(e *Entity, id wire.EntityID) int { return cmp.Compare(e.id, id) }); found {
		return spawned[i]
	}
	g := q.population.ghost(id)
	if id != 0 && (g != nil || !q.ghosts.hasDespawned(id)) {
		q.sight.needEntity(id, g != nil)
	}
	return g
}

func (q *queries) blank(k *Kind) unsafe.Pointer {
	if q.blanks == nil {
		q.blanks = make([]unsafe.Pointer, len(q.game.kinds))
	}
	if q.blanks[k.Index] == nil {
		q.blanks[k.Index] = k.plan.New()
	}
	return q.blanks[k.Index]
}

// needTrueView follows the viewing of a ghost whose fields this build cannot read. If it can, it has the run repeated on the ghost's build.
func (q *queries) needTrueView(g *Entity) {
	r := q.runner.running()
	holder := q.mesh.Link(g.holder)
	// A lifecycle hook has to run before its entity can go anywhere.
	isTickOrHandler := r.logic == "Tick" || r.call != nil || r.sender != 0 || r.input != nil
	mayMove := q.runner.isActive() && r.entity != nil && isTickOrHandler
	if mayMove && holder != nil && q.leavers.moveForBuild(r.entity, holder.Other.Is) {
		q.runner.postpone()
		q.runner.stop()
	}
	q.faults.Count("view of another build's fields")
}

func (q *queries) allows(centre geom.Vec3, radius float64) bool {
	switch {
	case !centre.Finite() || math.IsNaN(radius):
		_ = q.faults.Refuse("bad query", fmt.Errorf("a query within %v m of %v is refused: both must be finite", radius, centre))
	case radius > MaxQueryRadius:
		_ = q.faults.Refuse("query too wide", fmt.Errorf("a query within %v m is refused, and finds nothing: the limit is %d m", radius, MaxQueryRadius))
	default:
		return true
	}
	return false
}

func (q *queries) near(k *Kind, spaceName string, centre geom.Vec3, radius float64, yield func(*Entity) bool) {
	s := q.grid.findSpace(spaceName)
	if !q.allows(centre, radius) || s == nil || radius < 0 {
		return
	}
	q.sight.needDisc(s, centre, radius)

	// The loop may ask other queries, whose answers go after this one's.
	first := len(q.found)
	defer func() { q.found = slices.Delete(q.found, first, len(q.found)) }()
	q.eachWithin(k, s, centre, radius, func(e *Entity, distance float64) {
		q.found = append(q.found, found{entity: e, distance: distance})
	})
	end := len(q.found)
	slices.SortFunc(q.found[first:], nearestFirst)
	for i := first; i < end; i++ {
		if !yield(q.found[i].entity) {
			return
		}
	}
}

// eachWithin is near in no order, among the entities and ghosts that are here.
func (q *queries) eachWithin(k *Kind, s *space, centre geom.Vec3, radius float64, do func(e *Entity, distanceSquared float64)) {
	running := q.runner.running().entity
	var cells [16]stream.Cell
	for _, at := range stream.AppendCells(cells[:0], centre, radius) {
		c := s.cells[at]
		if c == nil {
			continue
		}
		for _, lists := range [...][][]*Entity{c.entities, c.ghosts} {
			if k != nil {
				lists = lists[k.Index : k.Index+1]
			}
			for _, list := range lists {
				for _, e := range list {
					way := e.sampled.Sub(centre)
					if distance := way.Dot(way); distance <= radius*radius && e != running {
						do(e, distance)
					}
				}
			}
		}
	}
}

// Hit is an entity that a probe has met.
type Hit struct {
	ID   wire.EntityID
	Kind *Kind
	geom.Contact
	Position geom.Vec3
}

// isHittable reports whether an entity, which may be nil, has a shape and is seen in a space.
func isHittable(e *Entity, spaceName string) bool {
	return e != nil && e.kind.Shape != nil && e.cell != nil && e.cell.space.Name == spaceName
}

func (q *queries) seen(r *Rewind, spaceName string, id wire.EntityID) (_ Hit, found bool) {
	if input := q.runner.running().input; input != nil && slices.Contains(input.Unheld, id) {
		return Hit{}, false
	}
	e := q.look(id)
	if !isHittable(e, spaceName) {
		return Hit{}, false
	}
	position, rotation, known := q.past.poseOf(e, r, q.runner.tick())
	middle := position.Add(rotation.Rotate(e.kind.Shape.Centre))
	return Hit{ID: id, Kind: e.kind, Contact: geom.Contact{Point: middle}, Position: position}, known
}

func (q *queries) hits(r *Rewind, spaceName string, probe *geom.Probe) (hits []Hit) {
	if !probe.Valid() {
		_ = q.faults.Refuse("bad hit query", errBadProbe)
		return nil
	}
	centre, radius := probe.Bounds()
	s := q.grid.findSpace(spaceName)
	if !q.allows(centre, radius) || s == nil {
		return nil
	}
	test := func(e *Entity) {
		if !isHittable(e, spaceName) || e == q.runner.running().entity {
			return
		}
		position, rotation, known := q.past.poseOf(e, r, q.runner.tick())
		if !known {
			return
		}
		contact, met := probe.Test(*e.kind.Shape, position, rotation)
		if met && !slices.ContainsFunc(hits, func(h Hit) bool { return h.ID == e.id }) {
			hits = append(hits, Hit{ID: e.id, Kind: e.kind, Contact: contact, Position: position})
		}
	}

	travel := q.past.longestTravel(r)
	for _, k := range q.game.hittable {
		// Ghosts linger for as long as a shot can be rewound, so only the place itself has to be in sight.
		size := k.Shape.Reach() + k.Step
		q.sight.needDisc(s, centre, radius+size)
		q.eachWithin(k, s, centre, radius+size+travel, func(e *Entity, _ float64) {
			if probe.Distance(e.sampled) <= size+travel {
				test(e)
			}
		})
	}
	q.past.eachOutlier(r, func(id wire.EntityID) { test(q.population.see(id)) })

	hits = slices.DeleteFunc(hits, func(h Hit) bool { return !q.isClear(spaceName, probe.From(), h.Point) })
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
	return hits
}

func (q *queries) isClear(spaceName string, from, to geom.Vec3) bool {
	return q.game.LineOfSight == nil || q.game.LineOfSight(spaceName, from, to)
}

// abandon drops the answers of a run that has been undone.
func (q *queries) abandon() { q.found = q.found[:0] }

func (q *queries) check() error {
	if len(q.found) > 0 {
		return errors.New("a query has outlasted its run")
	}
	return nil
}
