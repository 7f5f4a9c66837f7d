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
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/search"
	"github.com/throng/throng/internal/worker/wants"
)

const (
	// wantLife is how long ghosts keep coming after the last query that needed them.
	wantLife = 30 * time.Second
	// maxWants is the number of wants beyond which that time is a second.
	maxWants = 1 << 16
	// lookAhead is how far beyond a wide query's edge ghosts are asked for, in metres, so that an entity that walks need not wait again.
	lookAhead = 16
	// scoutAfter is how often in a row some logic is stopped at its first incomplete query. After that, the logic runs to its end
	// on partial answers before it is undone, and so asks for all that it needs at once.
	scoutAfter = 4
	// stopsTicks is how long those stops are remembered.
	stopsTicks = 64
)

// sight makes sure that a query sees all that it would on one worker. Within the ghost band it always does. For anything
// further, sight asks the other workers for ghosts, and has the run undone and repeated once they have come.
// It answers no query itself. rounds.go has its side of what other workers want of this one.
type sight struct {
	clock      *clock.Clock
	config     *Config
	faults     *faults.Log
	finder     *search.Finder
	ghosts     *ghosts
	grid       *grid
	mesh       *mesh.Mesh
	population *population
	runner     *runner

	// wants are what this worker's queries need.
	wants wants.List
	// views are those that other workers may still be going by, oldest first. newestHeard is the latest version that any has spoken of.
	views       []viewRound
	newestHeard uint64
	stops       map[attempt]stops

	askers map[wire.Node]*asker
	// wantedBy has the workers that want each entity by its id, and echoes are what this worker owes them.
	wantedBy map[wire.EntityID][]*mesh.Link
	echoes   []echo
}

// viewRound is a view, and the round by which every worker will have sent the ghosts that the view calls for.
type viewRound struct {
	view  *directory.View
	round uint64
}

// attempt names some logic of one entity, or of the world.
type attempt struct {
	entity wire.EntityID
	logic  string
}

// stops counts how often an attempt has been postponed for something new.
type stops struct {
	count int
	until wire.Tick
}

func (s *sight) setUp() {
	s.views = []viewRound{{view: &directory.View{}}}
	s.stops = map[attempt]stops{}
	s.askers = map[wire.Node]*asker{}
	s.wantedBy = map[wire.EntityID][]*mesh.Link{}
}

// mayWait reports whether the running code can be postponed at all.
func (s *sight) mayWait() bool { return s.runner.isActive() && !s.runner.running().hasWholeWorld }

// seesAll reports whether no query of the running code's can be short of anything.
func (s *sight) seesAll() bool { return len(s.mesh.Peers) == 0 || s.config.Churn || !s.mayWait() }

// trusts reports whether a cell is this worker's in every view that any other worker may be going by.
// This worker then has ghosts of all that is in or near the cell.
func (s *sight) trusts(in *space, at stream.Cell) bool {
	if s.newestHeard > s.mesh.View.Version {
		return false
	}
	if c := in.cells[at]; c != nil && len(s.views) == 1 {
		return s.grid.surveyed(c).owner == s.mesh.Self
	}
	for i, v := range s.views {
		mayBeInUse := i == 0 || v.view.Version <= s.newestHeard
		if mayBeInUse && v.view.Owner(in.Name, at) != s.mesh.Self {
			return false
		}
	}
	return true
}

// bandCovers reports whether a disc lies within the ghost band round cells that are trusted.
func (s *sight) bandCovers(in *space, centre geom.Vec3, radius float64) bool {
	band := s.grid.band()
	var buffer [32]stream.Cell
	cells := stream.AppendCells(buffer[:0], centre, math.Abs(radius-band))
	if radius <= band {
		return slices.ContainsFunc(cells, func(at stream.Cell) bool { return s.trusts(in, at) })
	}
	return !slices.ContainsFunc(cells, func(at stream.Cell) bool { return !s.trusts(in, at) })
}

// needDisc postpones the run unless this worker has an entity or a ghost for all that is in a disc.
func (s *sight) needDisc(in *space, centre geom.Vec3, radius float64) {
	if s.seesAll() {
		return
	}
	isNarrow := radius <= s.grid.band()
	if isNarrow && s.bandCovers(in, centre, radius) || s.bandCovers(in, centre, radius+lookAhead) {
		return
	}
	var buffer [32]stream.Cell
	var anyAdded, short bool
	for _, at := range stream.AppendCells(buffer[:0], centre, radius+lookAhead) {
		if s.trusts(in, at) {
			continue
		}
		added, met := s.want(wants.Subject{Space: in.Name, Cell: at})
		anyAdded = anyAdded || added
		if !met && at.DistanceSquared(centre) <= radius*radius {
			short = true
		}
	}
	if short && !s.bandCovers(in, centre, radius) {
		s.postpone(anyAdded)
	}
}

// needEntity postpones the run unless this worker has a ghost of an entity that is not here, or knows that there is no such entity.
func (s *sight) needEntity(id wire.EntityID, hasGhost bool) {
	if !s.mayWait() {
		return
	}
	added, met := false, true
	// Asking for an entity that has a ghost already keeps the ghost from going when the entity walks off.
	if !s.seesAll() {
		added, met = s.want(wants.Subject{ID: id})
	}
	mayBeRestored := !s.mesh.IsSettled() && !s.clock.Halted() // a stop cannot wait for ever
	if !hasGhost && (!met || mayBeRestored) {
		s.postpone(added)
	}
}

// want reports whether a subject is newly wanted, and whether all its ghosts have come.
func (s *sight) want(subject wants.Subject) (added, met bool) {
	added, met = s.wants.Use(subject, s.clock.Tick)
	if added {
		s.mesh.Broadcast(peer.Want{Subject: subject, On: true})
	}
	return added, met
}

// postpone has the run undone, and repeated on a later tick. added says whether the run has asked for something new.
func (s *sight) postpone(added bool) {
	r := s.runner.running()
	earlier := s.stops[r.attempt()]
	alreadyPostponed := s.runner.postpone()
	if added && !alreadyPostponed {
		s.stops[r.attempt()] = stops{count: earlier.count + 1, until: s.clock.Tick + stopsTicks}
		if r.entity != nil {
			r.entity.more().retried = true
		}
	}
	if earlier.count < scoutAfter {
		s.runner.stop()
	}
}

func (r *run) attempt() attempt {
	if r.entity == nil {
		return attempt{logic: r.logic}
	}
	return attempt{entity: r.entity.id, logic: r.logic}
}

func (s *sight) anyStops() bool { return len(s.stops) > 0 }

// forgetStops follows a run that has not had to wait.
func (s *sight) forgetStops(r *run) {
	if e := r.entity; e == nil || e.rare != nil && e.rare.retried {
		delete(s.stops, r.attempt())
	}
}

// forget ends the wants that no query has needed for a while.
func (s *sight) forget() {
	now := s.clock.Tick
	life := wantLife
	if s.wants.Len() > maxWants {
		life = time.Second
		s.faults.Count("too many far queries")
	}
	for _, subject := range s.wants.Expire(now - s.clock.Ticks(life)) {
		s.mesh.Broadcast(peer.Want{Subject: subject})
	}
	maps.DeleteFunc(s.stops, func(_ attempt, earlier stops) bool { return earlier.until < now })
}

// noteView follows a change of view, and tells any new worker all that is wanted.
func (s *sight) noteView() {
	s.views = append(s.views, viewRound{view: s.mesh.View, round: s.wants.Next()})
	for _, p := range s.mesh.Peers {
		a := s.asker(p)
		if a.toldWants {
			continue
		}
		a.toldWants = true
		for _, subject := range s.wants.Subjects() {
			p.Send(peer.Want{Subject: subject, On: true})
		}
	}
}
