package worker

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/quadtree"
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
	found []quadtree.Found[*Entity]
	// These save a query from allocating. No game code runs while they are in use.
	search     nearSearch
	candidates []treeEntry
	outliers   []wire.EntityID
	// blanks has a struct for each kind whose fields have been read one at a time.
	blanks []unsafe.Pointer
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

// near yields at most some number of entities, which may be quadtree.All.
func (q *queries) near(k *Kind, spaceName string, centre geom.Vec3, radius float64, most int, yield func(*Entity) bool) {
	s := q.grid.findSpace(spaceName)
	if !q.allows(centre, radius) || s == nil || radius < 0 || most <= 0 {
		return
	}
	var running wire.EntityID
	if e := q.runner.running().entity; e != nil {
		running = e.id
	}
	q.search.Begin(centre, radius, most, uint64(running))
	q.grid.searchAround(&q.search, k, s, centre)

	// The loop may ask other queries, whose answers go after this one's.
	first := len(q.found)
	defer func() { q.found = slices.Delete(q.found, first, len(q.found)) }()
	q.found = q.search.End(q.found)
	end := len(q.found)

	// If enough are here, what other workers have beyond the furthest of them cannot change the answer.
	if end-first == most {
		const rounding = 1e-6
		radius = min(radius, math.Sqrt(q.search.Limit())+rounding)
	}
	q.sight.needDisc(s, centre, radius)
	for i := first; i < end; i++ {
		if !yield(q.found[i].Value) {
			return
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
	widest := 0.0
	for _, k := range q.game.hittable {
		// Ghosts linger for as long as a shot can be rewound, so only the place itself has to be in sight.
		size := k.Shape.Reach() + k.Step
		q.sight.needDisc(s, centre, radius+size)
		margin := size + q.past.longestTravel(k, r)
		widest = max(widest, margin)
		lane := laneOf(probe, margin)
		q.candidates = q.grid.appendAlong(q.candidates, k, s, &lane, centre, radius+margin)
		q.candidates = slices.DeleteFunc(q.candidates, func(c treeEntry) bool { return probe.Distance(c.Position) > margin })
		prefetchPasts(q.candidates)
		for _, candidate := range q.candidates {
			hits = q.appendIfHit(hits, candidate.Value, r, probe)
		}
		q.candidates = emptied(q.candidates)
	}

	lane := laneOf(probe, widest)
	q.outliers = q.past.appendOutliers(q.outliers[:0], r, q.runner.tick(), s, &lane)
	slices.Sort(q.outliers)
	for _, id := range slices.Compact(q.outliers) {
		if e := q.population.see(id); isHittable(e, spaceName) {
			hits = q.appendIfHit(hits, e, r, probe)
		}
	}

	// An outlier may have been a candidate too. Its two hits are alike, so the sort puts them together.
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
	hits = slices.CompactFunc(hits, func(a, b Hit) bool { return a.ID == b.ID })
	return slices.DeleteFunc(hits, func(h Hit) bool { return !q.isClear(spaceName, probe.From(), h.Point) })
}

// laneOf returns a lane that holds all that is within a margin of a probe. The middle of a ray's bounds is half way along it,
// and that of a ball's or a cone's is its start.
func laneOf(probe *geom.Probe, margin float64) quadtree.Lane {
	centre, radius := probe.Bounds()
	half := centre.Sub(probe.From())
	return quadtree.NewLane(probe.From(), centre.Add(half), radius-half.Length()+margin)
}

func (q *queries) appendIfHit(hits []Hit, e *Entity, r *Rewind, probe *geom.Probe) []Hit {
	if e == q.runner.running().entity {
		return hits
	}
	position, rotation, known := q.past.poseOf(e, r, q.runner.tick())
	// Most candidates are only near enough to have been there, and their distance is far cheaper than the test.
	if !known || probe.Distance(position) > e.kind.Shape.Reach()+e.kind.Step {
		return hits
	}
	contact, met := probe.Test(*e.kind.Shape, position, rotation)
	if !met {
		return hits
	}
	return append(hits, Hit{ID: e.id, Kind: e.kind, Contact: contact, Position: position})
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
