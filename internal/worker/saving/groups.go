package saving

import (
	"errors"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/causes"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
)

// Member is something that has a record in the store's log: an entity, or whatever has an Entry.
type Member interface {
	causes.Member
	// AppendRecord appends the member's record as it is now.
	AppendRecord(gs *Groups, log []byte) []byte
}

// Group is some members that are saved together, and all that they depend on. A nil group depends on nothing.
type Group = causes.Group[Member]

// Groups is one worker's groups, and the records for other workers that wait for them.
type Groups struct {
	clock  *clock.Clock
	mesh   *mesh.Mesh
	faults *faults.Log
	// ephemeral says that the world keeps nothing, so that no member is ever saved.
	ephemeral bool

	groups causes.Groups[Member]
	// world is the group of all changes to keys and spaces, and of whatever should be saved soon. Every request has it.
	world *Group
	// pending is those changes, and the tombstones of entities.
	pending store.Segment
	// hurried says that a request should be cut as soon as none is out.
	hurried bool

	lastEntry wire.EntityID
	entryData []byte

	// news are records for other workers that depend on the world's group. While they are held, so are calls and handovers.
	news     []news
	newsHeld bool
	// blocked says that something has had to wait for a checkpoint in this tick, and blockedFor counts such ticks in a row.
	blocked    bool
	blockedFor wire.Tick
}

// NewGroups returns a worker's groups. With ephemeral, it saves only the changes to keys and spaces.
func NewGroups(c *clock.Clock, m *mesh.Mesh, log *faults.Log, ephemeral bool) *Groups {
	return &Groups{
		clock:     c,
		mesh:      m,
		faults:    log,
		ephemeral: ephemeral,
		groups:    causes.Groups[Member]{Chain: causes.NewChain(m.Self)},
		lastEntry: wire.EntityID(m.Self)<<wire.CountBits | record.EntryBit,
	}
}

// Ephemeral reports whether the world keeps nothing.
func (gs *Groups) Ephemeral() bool { return gs.ephemeral }

// Link makes a member's own group one with another, and returns the result, which it also stores in own.
// A member that is not recorded, such as a transient entity, only passes the group on to what it affects.
func (gs *Groups) Link(m Member, own **Group, recorded bool, g *Group) *Group {
	if gs.ephemeral {
		return nil
	}
	listed := (*own).Open()
	g = gs.groups.Join(g, *own)
	if recorded && !listed {
		g = gs.groups.Add(g, m)
	}
	*own = g
	return g
}

// Join returns a group that depends on all that two groups do, or nil if all of that is durable.
func (gs *Groups) Join(a, b *Group) *Group { return gs.groups.Join(a, b) }

// Received returns a group that depends on every segment so far. Whatever comes from another worker depends on that.
func (gs *Groups) Received() *Group { return gs.groups.Sealed() }

// LinkToWorld makes a group part of the world's group, which the next request has, and returns the world's group.
func (gs *Groups) LinkToWorld(g *Group) *Group {
	gs.world = gs.groups.Begin(gs.groups.Join(gs.world, g))
	return gs.world
}

// Hurry has the world's group saved as soon as can be.
func (gs *Groups) Hurry() { gs.hurried = true }

// worldSegment returns the changes that are to be sealed with the world's group.
func (gs *Groups) worldSegment() *store.Segment {
	gs.LinkToWorld(nil)
	return &gs.pending
}

// Change adds a change to the world's group, and hurries that. The caller must link to the world whatever has to be saved with the change.
func (gs *Groups) Change(c store.Change) {
	segment := gs.worldSegment()
	segment.Changes = append(segment.Changes, c)
	gs.Hurry()
}

// ChangeKey is Change for a key alone.
func (gs *Groups) ChangeKey(op store.Op, key store.Key) { gs.Change(store.Change{Op: op, Key: key}) }

// ChangeAccount binds an entity to an account, or unbinds it.
func (gs *Groups) ChangeAccount(op store.Op, account string, id wire.EntityID) {
	gs.Change(store.Change{Op: op, Key: store.AccountKey(account), Record: store.Record{ID: id}})
}

// ChangeSpace adds the state of a space to the world's group, and returns that group.
func (gs *Groups) ChangeSpace(state store.Space) *Group {
	segment := gs.worldSegment()
	segment.Spaces = append(segment.Spaces, state)
	return gs.world
}

// NoteStarted adds to the world's group the fact that the start hook has run.
func (gs *Groups) NoteStarted() { gs.worldSegment().Started = true }

// Log adds a record to the world's group.
func (gs *Groups) Log(r store.Record) {
	segment := gs.worldSegment()
	segment.Log = r.Append(segment.Log)
}

// LogTombstone adds to the world's group the end of an entity's stay on this worker.
func (gs *Groups) LogTombstone(id wire.EntityID, generation wire.Generation) {
	gs.Log(store.Record{ID: id, Generation: generation + 1, Tick: gs.clock.Tick, Holder: gs.mesh.Self, Writer: gs.mesh.Self})
}

// seal encodes an open group's members. It must follow the Publish phase, so that each member is as a tick has left it.
func (gs *Groups) seal(g *Group) {
	if !g.Open() {
		return
	}
	gs.groups.SealGroup(g, func(members []Member) (s store.Segment) {
		if g.Same(gs.world) {
			s = gs.pending
			gs.pending = store.Segment{}
		}
		for _, m := range members {
			s.Log = m.AppendRecord(gs, s.Log)
		}
		return s
	})
}

func (gs *Groups) anyUnsaved() bool {
	return gs.hurried || gs.groups.Bytes() > 0 || gs.groups.AnyOpen()
}

// Check returns an error if a change could be left out of the next request.
func (gs *Groups) Check() error {
	if !gs.pending.Empty() && !gs.world.Open() {
		return errors.New("a change to the store is pending, and the world's group is not open")
	}
	if gs.groups.Bytes() < 0 {
		return errors.New("a segment has been forgotten twice")
	}
	return nil
}
