package worker

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/wants"
)

// This file makes sure that a query sees all that it would on one worker. Within the ghost band it always does. For anything
// further, the worker asks the others for ghosts, undoes the run, and repeats it once they have come.

const (
	// wantLife is how long ghosts keep coming after the last query that needed them.
	wantLife = 30 * time.Second
	// maxWants is the number beyond which that is a second.
	maxWants = 1 << 16
	// lookAhead is how far beyond a wide query's edge ghosts are asked for, in metres, so that an entity that walks need not wait again.
	lookAhead = 16
	// scoutAfter is how often in a row some logic is stopped at its first incomplete query. After that it runs to its end on partial
	// answers before it is undone, and so asks for all that it needs at once.
	scoutAfter = 4
	// triesTicks is how long those stops are remembered.
	triesTicks = 64
)

// sight is what a worker's queries can rely on.
type sight struct {
	wants wants.List
	// views are those that other workers may still be going by, oldest first. newestHeard is the latest version that any has spoken of.
	views       []viewRound
	newestHeard uint64
	dropped     map[wire.EntityID]droppedGhost
	tries       map[attempt]tries
	// found is a stack of the answers to the queries that are being looped over.
	found []found

	// wantedBy has the workers that want each entity by its id, and echoes what this one owes them.
	wantedBy map[wire.EntityID][]*link
	echoes   []echo
}

// viewRound is a view, and the round by which every worker will have sent the ghosts that it calls for.
type viewRound struct {
	view  *directory.View
	round uint64
}

type attempt struct {
	entity wire.EntityID
	logic  string
}

type tries struct {
	count int
	until wire.Tick
}

type echo struct {
	to, onBehalfOf wire.Node
	round          uint64
}

func newSight() sight {
	return sight{
		views:   []viewRound{{view: &directory.View{}}},
		dropped: map[wire.EntityID]droppedGhost{}, tries: map[attempt]tries{}, wantedBy: map[wire.EntityID][]*link{},
	}
}

// seesAll reports whether no query of the running code's can be short of anything.
func (w *Worker) seesAll() bool {
	return len(w.peers) == 0 || w.config.Churn || !w.current.active || w.current.first
}

// trusts reports whether a cell is this worker's in every view that any other may be going by. It then has ghosts of all that is in or near that.
func (w *Worker) trusts(s *space, at stream.Cell) bool {
	views := w.sight.views
	if w.sight.newestHeard > w.view.Version {
		return false
	}
	if c := s.cells[at]; c != nil && len(views) == 1 {
		return w.surveyed(c).owner == w.config.ID
	}
	for i, v := range views {
		if (i == 0 || v.view.Version <= w.sight.newestHeard) && v.view.Owner(s.Name, at) != w.config.ID {
			return false
		}
	}
	return true
}

// bandCovers reports whether a disc lies within the ghost band round cells that are trusted.
func (w *Worker) bandCovers(s *space, centre geom.Vec3, radius float64) bool {
	var buffer [32]stream.Cell
	cells := stream.AppendCells(buffer[:0], centre, math.Abs(radius-w.band()))
	if radius <= w.band() {
		return slices.ContainsFunc(cells, func(at stream.Cell) bool { return w.trusts(s, at) })
	}
	return !slices.ContainsFunc(cells, func(at stream.Cell) bool { return !w.trusts(s, at) })
}

// needDisc postpones the run unless this worker has an entity or a ghost for all that is in a disc.
func (w *Worker) needDisc(s *space, centre geom.Vec3, radius float64) {
	if w.seesAll() || radius <= w.band() && w.bandCovers(s, centre, radius) || w.bandCovers(s, centre, radius+lookAhead) {
		return
	}
	var buffer [32]stream.Cell
	var anyAdded, short bool
	for _, at := range stream.AppendCells(buffer[:0], centre, radius+lookAhead) {
		if !w.trusts(s, at) {
			added, met := w.want(wants.Subject{Space: s.Name, Cell: at})
			anyAdded = anyAdded || added
			short = short || !met && at.DistanceSquared(centre) <= radius*radius
		}
	}
	if short && !w.bandCovers(s, centre, radius) {
		w.postpone(anyAdded)
	}
}

// Look returns an entity or its ghost, wherever it is, or nil if it is not in the world. It may postpone the run.
func (w *Worker) Look(id wire.EntityID) *Entity {
	if e := w.entities[id]; e != nil {
		e.sought = true
		if e.visiting && !e.writable() {
			return nil
		}
		return e
	}
	for _, e := range w.journal.spawned {
		if e.id == id {
			return e
		}
	}
	g := w.ghosts[id]
	if id == 0 || !w.current.active || w.current.first || g == nil && w.sight.dropped[id].despawned {
		return g
	}
	// Asking for one that has a ghost already keeps that from going when it walks off.
	added := false
	met := true
	if !w.seesAll() {
		added, met = w.want(wants.Subject{ID: id})
	}
	// One that was on a lost worker is about to be restored.
	if g == nil && (!met || !w.isSettled() && !w.stopping) {
		w.postpone(added)
	}
	return g
}

func (w *Worker) want(s wants.Subject) (added, met bool) {
	added, met = w.sight.wants.Use(s, w.tick)
	if added {
		for _, p := range w.peers {
			w.sendWant(p, s, true)
		}
	}
	return added, met
}

func (w *Worker) sendWant(p *link, s wants.Subject, on bool) {
	p.out = wire.AppendBool(s.Append(w.begin(p, opWant)), on)
}

// incomplete is what stops a run at a query that must wait.
type incomplete struct{}

// postpone has the run undone, and repeated on a later tick. added says whether it has asked for something new.
func (w *Worker) postpone(added bool) {
	c := &w.current
	t := w.sight.tries[c.attempt()]
	if added && c.outcome != postponed {
		w.sight.tries[c.attempt()] = tries{t.count + 1, w.tick + triesTicks}
		if c.entity != nil {
			c.entity.more().retried = true
		}
	}
	c.outcome = postponed
	if t.count < scoutAfter {
		panic(incomplete{})
	}
}

func (r *run) attempt() attempt {
	if r.entity == nil {
		return attempt{logic: r.logic}
	}
	return attempt{r.entity.id, r.logic}
}

// forgetTries follows a run that has not had to wait.
func (s *sight) forgetTries(r *run) {
	if e := r.entity; e == nil || e.rare != nil && e.rare.retried {
		delete(s.tries, r.attempt())
	}
}

func (w *Worker) forgetWants() {
	life := wantLife
	if w.sight.wants.Len() > maxWants {
		life = time.Second
		w.Count("too many far queries")
	}
	for _, s := range w.sight.wants.Expire(w.tick - w.ticks(life)) {
		for _, p := range w.peers {
			w.sendWant(p, s, false)
		}
	}
	maps.DeleteFunc(w.sight.tries, func(_ attempt, t tries) bool { return t.until < w.tick })
}

// noteView follows a change of view. It tells any new worker all that is wanted, and forgets what those that are gone wanted.
func (w *Worker) noteView() {
	s := &w.sight
	s.views = append(s.views, viewRound{w.view, s.wants.Next()})
	for _, p := range w.peers {
		if !p.toldWants {
			p.toldWants = true
			for _, subject := range s.wants.Subjects() {
				w.sendWant(p, subject, true)
			}
		}
	}
}

// loseWants forgets what a worker that is gone had asked for.
func (w *Worker) loseWants(p *link) {
	for subject := range p.wants {
		w.setWanted(p, subject, false)
	}
}

func (w *Worker) readWant(l *link, r *wire.Reader) {
	subject := wants.ReadSubject(r)
	on := r.Bool()
	if r.Err() != nil || subject.Cell == stream.Wide {
		return
	}
	e, c := w.setWanted(l, subject, on)
	if e != nil && e.cell != nil {
		w.mindSeams(e, false)
	} else if c != nil {
		w.mindCell(c)
	}
}

// setWanted returns the entity or the cell whose ghosts may have to change.
func (w *Worker) setWanted(p *link, s wants.Subject, on bool) (*Entity, *cell) {
	update := func(links []*link) []*link {
		if on {
			return union(links, p)
		}
		return slices.DeleteFunc(links, func(l *link) bool { return l == p })
	}
	if on {
		p.wants[s] = struct{}{}
	} else {
		delete(p.wants, s)
	}
	if s.ID == 0 {
		c := w.cell(w.space(s.Space), s.Cell)
		c.wantedBy = update(c.wantedBy)
		w.prune(c)
		return nil, c
	}
	by := update(w.sight.wantedBy[s.ID])
	w.sight.wantedBy[s.ID] = by
	if len(by) == 0 {
		delete(w.sight.wantedBy, s.ID)
	}
	e := w.entities[s.ID]
	if e != nil {
		e.wanted = len(by) > 0
	}
	return e, nil
}
