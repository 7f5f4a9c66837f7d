package worker

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
)

const (
	// emptyTime is how long no client must have looked at a space before the game is told that the space is empty.
	emptyTime = 5 * time.Second
	// emptyHooksPerTick is how many spaces the game is told of in a tick, unless the queue would then take longer than longestEmptyQueue.
	emptyHooksPerTick = 16
	longestEmptyQueue = 10 * time.Second
)

// spaces opens and closes spaces, in the same way on every worker, and gets the entities out of a space that has closed.
// The grid keeps the spaces themselves.
type spaces struct {
	archive    *archive
	clock      *clock.Clock
	crews      *crews
	demand     *demand
	faults     *faults.Log
	game       *Definition
	grid       *grid
	groups     *saving.Groups
	mesh       *mesh.Mesh
	population *population
	roster     *roster.Roster
	runner     *runner
	world      *World

	// closings are the closed hooks that are due.
	closings []*closing
	// emptySpaces wait for the hook that says so, oldest first.
	emptySpaces []*space
	// unsureAt is when the worker last could not tell where all clients were looking.
	unsureAt  wire.Tick
	newcomers newcomers
}

// newcomers are the entities that have come to each space or spawned there in one tick, and so are in none of its cells yet.
// They are listed only once a space closes, and may have gone elsewhere since.
type newcomers struct {
	tick    wire.Tick
	bySpace map[*space][]*Entity
	// looked counts the touched entities that have been looked at.
	looked int
}

func (n *newcomers) note(e *Entity) {
	if n.bySpace != nil && (e.cell == nil || e.cell.space != e.space) {
		n.bySpace[e.space] = append(n.bySpace[e.space], e)
	}
}

// spaceChange is what a run has done to a space.
type spaceChange struct {
	state store.Space
	// closed says that the run has closed the space, though it may have opened it again.
	closed bool
}

// stateOf returns a space's state as the running code has left it.
func (sp *spaces) stateOf(name string) store.Space {
	if change, ok := sp.runner.written().spaces[name]; ok {
		return change.state
	}
	if s := sp.grid.findSpace(name); s != nil {
		return s.Space
	}
	return store.Space{Name: name}
}

// needOpen returns a space for the running code to use, and refuses one that is not open.
func (sp *spaces) needOpen(name string) (*space, error) {
	if !sp.stateOf(name).Open {
		return nil, sp.faults.Refuse("no such space", fmt.Errorf("%w: %q", game.ErrNoSpace, name))
	}
	return sp.grid.space(name), nil
}

func (sp *spaces) open(name string, onDemand bool) {
	if state := sp.stateOf(name); !state.Open || onDemand && !state.OnDemand {
		sp.set(store.Space{Name: name, Open: true, OnDemand: onDemand})
	}
}

func (sp *spaces) close(name string) error {
	if _, err := sp.needOpen(name); err != nil {
		return err
	}
	if isPermanent(name) {
		return sp.faults.Refuse("no such space", errors.New("the overworld and nowhere cannot be closed"))
	}
	sp.set(store.Space{Name: name})
	if sp.game.Closed != nil {
		sp.runner.later(func() { sp.addClosing(name) })
	}
	return nil
}

func isPermanent(space string) bool { return space == "" || space == game.Nowhere }

// set puts a space's new state in the journal.
func (sp *spaces) set(state store.Space) {
	j := sp.runner.write()
	if j.spaces == nil {
		j.spaces = map[string]spaceChange{}
	}
	j.spaces[state.Name] = spaceChange{state: state, closed: !state.Open || j.spaces[state.Name].closed}
	if !state.Open {
		j.spared = slices.DeleteFunc(j.spared, func(e *Entity) bool { return e.space.Name == state.Name })
	}
	sp.runner.later(func() {
		sp.runner.linkToWorld()
		sp.announce(state)
	})
}

// noteTeleport follows each teleport. It spares an entity that has moved into a space which the run has closed and opened again.
// The closing is for those who were there before.
func (sp *spaces) noteTeleport(e *Entity) {
	sp.newcomers.note(e)
	j := sp.runner.written()
	if j.spaces[e.space.Name].closed && !slices.Contains(j.spared, e) {
		j.spared = append(j.spared, e)
	}
}

// announce makes a change to a space that this worker is the first to know of.
func (sp *spaces) announce(state store.Space) {
	was := sp.grid.space(state.Name)
	state.Stamp = store.Stamp{Tick: sp.clock.Tick, Worker: sp.mesh.Self}
	if was.Stamp.Tick >= sp.clock.Tick {
		state.Stamp.Tick = was.Stamp.Tick
		state.Stamp.Count = was.Stamp.Count + 1
	}
	state.Era = was.Era
	if !state.Open {
		state.Era = state.Stamp
	}
	sp.merge(state, sp.groups.ChangeSpace(state))
	sp.groups.AnnounceToAll(peer.Space{State: state})
}

// merge takes the state of a space if it is the newer. cause is the group that saves the state, so that no entity
// is ever saved in a space that is not saved.
func (sp *spaces) merge(state store.Space, cause *saving.Group) {
	s := sp.grid.space(state.Name)
	if !state.Stamp.After(s.Stamp) {
		return
	}
	eraBefore := s.Era
	s.Space = state
	s.cause = cause
	s.seenAt = sp.clock.Tick
	// The news that a space has opened again may outrun the news of its closing.
	if s.closedSince(eraBefore) {
		sp.empty(s)
	}
	sp.demand.noteSpace(s)
}

// newcomersTo returns a list of its own, for the caller to change. However many spaces close, each touched entity is looked at once.
func (sp *spaces) newcomersTo(s *space) []*Entity {
	n := &sp.newcomers
	if n.bySpace == nil || n.tick != sp.clock.Tick {
		*n = newcomers{tick: sp.clock.Tick, bySpace: map[*space][]*Entity{}}
	}
	for touched := sp.population.touchedSoFar(); n.looked < len(touched); n.looked++ {
		n.note(touched[n.looked])
	}
	return slices.Clone(n.bySpace[s])
}

// forgetNewcomers follows the moving of riders, which change spaces with no teleport of their own.
func (sp *spaces) forgetNewcomers() { sp.newcomers = newcomers{} }

// empty evicts all that is in a space that has closed.
func (sp *spaces) empty(s *space) {
	inside := sp.newcomersTo(s)
	for _, c := range s.sortedCells() {
		inside = slices.AppendSeq(inside, c.all())
		c.loading = unloaded
		c.prune()
	}
	// Nothing has looked at the entities of an empty space for a while, so the waits for their memory are made to overlap.
	for _, e := range inside {
		prefetch.Block(unsafe.Pointer(e))
	}
	for _, e := range inside {
		// An entity on its way to the store is evicted on its return.
		if e.space == s && e.life.isParking() {
			e.more().outlived = true
		}
	}
	// A rider follows its mount's teleport only at the end of the tick, so the mount says where it is.
	spared := sp.runner.written().spared
	inside = slices.DeleteFunc(inside, func(e *Entity) bool {
		base := sp.crews.lowestMount(e)
		return !e.life.isLive() || base.space != s || slices.Contains(spared, base)
	})
	for _, e := range inside {
		if e.space == s {
			sp.evict(e)
		}
	}
}

// evict gets an entity out of a space that has closed.
func (sp *spaces) evict(e *Entity) {
	sp.archive.dependOn(e, e.space.cause)
	if e.rare != nil {
		e.rare.outlived = false
	}
	if e.owner == 0 {
		e.Despawn()
		return
	}
	e.Detach()
	if e.kind.Evicted != nil {
		e.more().evictedFrom = e.space.Name
		e.dueHooks |= evictedDue
	}
	e.space = sp.grid.space("")
	e.position = geom.Vec3{}
	e.teleported = true
	sp.population.touch(e)
}

// era returns the era of the entity's space in which the entity came there.
func (e *Entity) era() store.Stamp {
	if e.rare != nil && e.rare.outlived {
		return store.Stamp{}
	}
	return e.space.Era
}

// noticeEmpty has the oldest worker tell the game of each space that no client has looked at for a while.
// It tells of a few on each tick, since the game will probably close them.
func (sp *spaces) noticeEmpty() {
	if sp.game.Emptied == nil {
		return
	}
	// Nothing says where the clients of a lost gateway are looking. Finding out whether there are any takes a walk of the sessions.
	hasOrphans := sp.clock.Tick%sweepTicks == 0 && sp.roster.HasOrphans()
	if hasOrphans || !sp.mesh.IsSettled() || sp.clock.Stopping() {
		sp.unsureAt = sp.clock.Tick
	}
	for _, s := range sp.grid.spacesInTurn() {
		if sp.lookAt(s) && !s.awaitsEmptyHook {
			s.awaitsEmptyHook = true
			sp.emptySpaces = append(sp.emptySpaces, s)
		}
	}
	waiting := len(sp.emptySpaces)
	count := min(waiting, max(emptyHooksPerTick, waiting/int(sp.clock.Ticks(longestEmptyQueue))))
	for _, s := range sp.emptySpaces[:count] {
		s.awaitsEmptyHook = false
		// A client may have come while the space was in the queue.
		if sp.lookAt(s) {
			s.seenAt = clock.Never
			sp.runner.runWorld(run{logic: "OnSpaceEmpty"}, func() { sp.game.Emptied(sp.world, s.Name) }, nil)
		}
	}
	clear(sp.emptySpaces[:count])
	sp.emptySpaces = sp.emptySpaces[count:]
}

// lookAt notes whether a space has an onlooker, and reports whether this worker should tell the game that it is empty.
func (sp *spaces) lookAt(s *space) (hookDue bool) {
	now := sp.clock.Tick
	if len(s.onlookers) > 0 {
		s.seenAt = now
	}
	closable := s.Open && !isPermanent(s.Name)
	return closable && now-max(s.seenAt, sp.unsureAt) >= sp.clock.Ticks(emptyTime) && sp.mesh.IsOldest()
}

// closing is the debt of a space's closed hook. It is saved together with the closing, and its tombstone with what the hook did.
type closing struct {
	saving.Entry
	space string
}

// AppendRecord implements saving.Member.
func (c *closing) AppendRecord(gs *saving.Groups, log []byte) []byte {
	return gs.AppendEntry(log, &c.Entry, func(b []byte) []byte { return wire.AppendBlob(append(b, record.ClosingEntry), c.space) })
}

func (sp *spaces) addClosing(space string) {
	c := &closing{space: space}
	sp.closings = append(sp.closings, c)
	sp.groups.SaveWithWorld(c, &c.Entry)
}

// restoreClosing takes up a closed hook that a lost worker owed.
func (sp *spaces) restoreClosing(entry saving.Entry, space string) {
	sp.closings = append(sp.closings, &closing{Entry: entry, space: space})
}

func (sp *spaces) anyClosedHookDue() bool { return len(sp.closings) > 0 }

func (sp *spaces) runClosedHooks() {
	closings := sp.closings
	sp.closings = nil
	for _, c := range closings {
		hook := func() {
			// A later build may have no hook.
			if sp.game.Closed != nil {
				sp.game.Closed(sp.world, c.space)
			}
			sp.runner.saveWithWorld()
		}
		sp.runner.runWorld(run{logic: "OnSpaceClosed"}, hook, func(outcome) {
			c.Done = true
			sp.groups.SaveWithWorld(c, &c.Entry)
		})
	}
}

// check requires that no entity goes on living in a space that has closed, and that each space in the queue knows of its place there.
func (sp *spaces) check() error {
	if slices.ContainsFunc(sp.emptySpaces, func(s *space) bool { return !s.awaitsEmptyHook }) {
		return errors.New("a space could be queued twice for its empty hook")
	}
	for e := range sp.population.all() {
		if !e.space.Open && e.life.isLive() && !e.waiting {
			return e.blame(errors.New("it lives in a space that has closed"))
		}
	}
	return nil
}
