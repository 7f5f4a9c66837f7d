package worker

import (
	"errors"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/roster"
)

// audiences decides which gateways know each entity, and tells a gateway when an entity comes into its audience or leaves it.
// A gateway knows an entity if it watches the entity's cell, has the entity's owner, or follows the entity.
// The part owns each cell's watchers and each space's onlookers. It knows nothing of which client holds what.
type audiences struct {
	clock      *clock.Clock
	demand     *demand
	grid       *grid
	lifecycle  *lifecycle
	population *population
	roster     *roster.Roster

	// followers has the gateways with a client that subscribes to each entity.
	followers map[wire.EntityID][]*mesh.Link
	// These buffers save the steady tick from allocating.
	buffer    []*mesh.Link
	onlookers stream.Onlookers
}

func (a *audiences) setUp() { a.followers = map[wire.EntityID][]*mesh.Link{} }

// of returns the gateways that know an entity. The result is valid until the next call.
func (a *audiences) of(e *Entity) []*mesh.Link {
	if e.crewed {
		return e.rare.seat.known
	}
	return a.own(e)
}

// own is of without the gateways that know an entity only for the sake of its crew.
func (a *audiences) own(e *Entity) []*mesh.Link {
	if e.cell == nil || e.kind.Unseen {
		return nil
	}
	watchers := e.watchedCell().watchers
	if e.owner == 0 && !e.followed {
		return watchers
	}
	links := append(a.buffer[:0], watchers...)
	if e.followed {
		links = mesh.Union(links, a.followers[e.id]...)
	}
	if home := a.roster.Home(e.owner); home != nil {
		links = mesh.Union(links, home)
	}
	a.buffer = links
	return links
}

// tell sends records to every gateway that knows an entity.
func (a *audiences) tell(e *Entity, records []byte) {
	for _, gateway := range a.of(e) {
		gateway.Out = append(gateway.Out, records...)
	}
}

// change calls a function that changes the audiences of some entities, and then tells the gateways that have come into them
// or left them. With afresh, the gateways that stay are told everything again too.
func (a *audiences) change(entities []*Entity, afresh bool, change func()) {
	var before [][]*mesh.Link
	for _, e := range entities {
		before = append(before, slices.Clone(a.of(e)))
	}
	change()
	for i, e := range entities {
		a.tellDifference(e, before[i], afresh)
	}
}

func (a *audiences) tellDifference(e *Entity, before []*mesh.Link, afresh bool) {
	after := a.of(e)
	for _, gateway := range before {
		if !slices.Contains(after, gateway) {
			gateway.Out = stream.AppendDrop(gateway.Out, e.id)
		}
	}
	for _, gateway := range after {
		if afresh || !slices.Contains(before, gateway) {
			gateway.Out = e.appendSnapshot(gateway.Out, false, 0)
		}
	}
}

func (a *audiences) isFollowed(id wire.EntityID) bool {
	return len(a.followers) > 0 && a.followers[id] != nil
}

// follow has a gateway hear of an entity wherever the entity is, or stops that.
func (a *audiences) follow(gateway *mesh.Link, id wire.EntityID, on bool) {
	e := a.population.get(id)
	if e == nil {
		a.setFollower(gateway, id, on)
		return
	}
	a.change([]*Entity{e}, false, func() {
		a.setFollower(gateway, id, on)
		e.followed = a.isFollowed(id)
	})
}

func (a *audiences) setFollower(gateway *mesh.Link, id wire.EntityID, on bool) {
	followers := mesh.Without(a.followers[id], gateway)
	if on {
		followers = append(followers, gateway)
	}
	if len(followers) == 0 {
		delete(a.followers, id)
	} else {
		a.followers[id] = followers
	}
}

// takeWatch gives a gateway a cell's entities, or takes them away.
func (a *audiences) takeWatch(gateway *mesh.Link, m stream.Watch) {
	c := a.grid.cell(a.grid.space(m.Space), m.Cell)
	defer c.prune()
	if m.On == slices.Contains(c.watchers, gateway) {
		return
	}
	if m.On {
		c.watchers = append(c.watchers, gateway)
		a.demand.noteCell(c)
	} else {
		c.watchers = mesh.Without(c.watchers, gateway)
		c.unwatchedAt = a.clock.Tick
	}

	// The kinds that are seen from afar stand in ordinary cells, all over the space.
	cells := []*cell{c}
	if m.Cell == stream.Wide {
		cells = c.space.sortedCells()
	}
	for _, home := range cells {
		for _, ofKind := range home.entities {
			if len(ofKind) > 0 && ofKind[0].watchedCell() == c {
				a.tellWatcher(gateway, ofKind, m.On)
			}
		}
	}
}

func (a *audiences) tellWatcher(gateway *mesh.Link, entities []*Entity, watches bool) {
	for _, e := range entities {
		switch {
		case e.kind.Unseen || a.knowsAnyway(gateway, e):
		case watches:
			gateway.Out = e.appendSnapshot(gateway.Out, false, 0)
		default:
			gateway.Out = stream.AppendDrop(gateway.Out, e.id)
		}
		if watches {
			a.lifecycle.wakeForWatcher(e)
		}
	}
}

// knowsAnyway reports whether a gateway's knowing an entity has nothing to do with the cells that the gateway watches.
func (a *audiences) knowsAnyway(gateway *mesh.Link, e *Entity) bool {
	hasOwner := e.owner != 0 && a.roster.Home(e.owner) == gateway
	follows := e.followed && slices.Contains(a.followers[e.id], gateway)
	return e.crewed || hasOwner || follows
}

// readOnlookers reads the points that a gateway's clients look from in one space.
func (a *audiences) readOnlookers(gateway *mesh.Link, r *wire.Reader) {
	a.onlookers.Read(r)
	s := a.grid.space(a.onlookers.Space)
	s.onlookersVersion++
	if len(a.onlookers.Points) == 0 {
		delete(s.onlookers, gateway)
	} else {
		s.onlookers[gateway] = append(s.onlookers[gateway][:0], a.onlookers.Points...)
	}
}

func (a *audiences) loseGateway(gateway *mesh.Link) {
	for id := range a.followers {
		a.follow(gateway, id, false)
	}
	for _, s := range a.grid.sortedSpaces() {
		for _, c := range append(s.sortedCells(), &s.wide) {
			a.takeWatch(gateway, stream.Watch{Space: s.Name, Cell: c.at})
		}
		delete(s.onlookers, gateway)
		s.onlookersVersion++
	}
}

// check requires that an entity is marked as followed exactly when some gateway follows it.
func (a *audiences) check() error {
	for e := range a.population.all() {
		if e.followed != a.isFollowed(e.id) {
			return e.blame(errors.New("it is marked as followed and has no follower, or the reverse"))
		}
	}
	return nil
}

func (e *Entity) rate() stream.Rate {
	return stream.Rate{ID: e.id, Priority: e.priority, UpdateInterval: e.interval}
}

// appendSnapshot appends all that a gateway needs to know of the entity. from is the worker that has just handed the entity over, or 0.
func (e *Entity) appendSnapshot(b []byte, sudden bool, from wire.Node) []byte {
	m := stream.Snapshot{
		Rate:       e.rate(),
		Generation: e.generation,
		From:       from,
		Kind:       e.kind.Index,
		Owner:      e.owner,
		Space:      e.cell.space.Name,
		Mount:      e.SeenMount(),
		// The wheel uses the phase's high bits. Other bits keep a window from starting with a run.
		Phase:  uint16(e.phase >> 8),
		Sudden: sudden,
		Update: e.update,
		Fields: e.allPublished(),
	}
	b = m.Append(b)
	if e.rare != nil {
		for i := range e.rare.streams {
			b = append(b, e.rare.streams[i].log...)
		}
	}
	return b
}
