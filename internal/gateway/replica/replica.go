package replica

import (
	"maps"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Listener hears of the changes that concern one client, at the moment at which each is applied. The client may be on
// another gateway, or may be 0. A listener must not change the replica.
type Listener interface {
	// Added says that an entity is new to the replica. It is not yet filled in.
	Added(owner wire.ClientID, at Ref)
	// Reowned says that an entity has passed from one owner to another.
	Reowned(from, to wire.ClientID, at Ref)
	// LostInCrash says that a crash has taken one of a client's entities.
	LostInCrash(owner wire.ClientID)
	// ChangedWorker says that an entity has gone to another worker, and lacks its inputs from nextInput on.
	ChangedWorker(e *Entity, nextInput uint64)
	// Event is an entity's event for one client. The listener may keep it.
	Event(to wire.ClientID, event Event)
	// Notice is an event of no entity. The message is valid only during the call.
	Notice(to wire.ClientID, message []byte)
}

// Config sets up a replica.
type Config struct {
	Schema *schema.Schema
	Policy *policy.Policy
	// Filter may be nil.
	Filter   *filter.Filter
	Listener Listener
	// Followed reports whether any client subscribes to an entity.
	Followed func(wire.EntityID) bool
	// Faults is where the replica counts what it cannot use.
	Faults map[string]uint64
}

// Replica applies the workers' records to a [Frame].
type Replica struct {
	frame    Frame
	config   Config
	settings *settings.Settings
	view     *directory.View
	now      time.Duration // of the latest Step

	unused []Ref
	// stays holds, for each entity, those of its stays that have come before their turn.
	stays     map[wire.EntityID][]*stay
	handovers []handover
	// dialects has those of the workers that run another build.
	dialects map[wire.Node]*dialects
	riders   []rider
	// changing lists the entities with rated state that has changed lately.
	changing []Known
	// uncounted lists the entities whose neighbours have yet to be counted.
	uncounted []Ref
	// striding lists the fast entities that have finished a stride since the last Step.
	striding []Ref
	// spareGrids starts a chain of grids that are not in use.
	spareGrids *Grid
	// These are buffers.
	cells []stream.Cell
	grids []*Grid
	diff  []byte
}

// New returns an empty replica.
func New(config Config) *Replica {
	r := &Replica{
		frame:    Frame{Index: map[wire.EntityID]Ref{}, Members: map[Cell][]Ref{}, Grids: map[Cell]*Grid{}},
		config:   config,
		settings: config.Policy.InForce(),
		view:     &directory.View{},
		stays:    map[wire.EntityID][]*stay{},
		dialects: map[wire.Node]*dialects{},
	}
	r.grow() // for the Ref 0
	return r
}

// Frame returns the replica for reading. The pointer is always the same.
func (r *Replica) Frame() *Frame { return &r.frame }

// SetView tells the replica which workers are gone.
func (r *Replica) SetView(view *directory.View) {
	r.view = view
	maps.DeleteFunc(r.dialects, func(n wire.Node, _ *dialects) bool { return view.Gone(n) })
}

// BeginStep moves the replica's clock on.
func (r *Replica) BeginStep(now time.Duration) { r.now = now }

// Prepare finishes the frame for the lanes. step counts the gateway's Steps.
func (r *Replica) Prepare(step uint64) {
	r.formCrews()
	r.fitRanges(step)
	r.filePassing()
	r.markSettled()
	r.sortNews()
	r.fileEvents()
	r.fileToRedecide()
}

// EndStep forgets the news and removes the entities that are gone, which every client must have let go of. That may let
// a waiting stay start, and so make news for the next Step.
func (r *Replica) EndStep() {
	r.forgetNews()
	r.forgetEvents()
	r.startAllStays()
}

func (r *Replica) grow() Ref {
	f := &r.frame
	f.News = append(f.News, 0)
	f.Motions = append(f.Motions, Motion{})
	f.Places = append(f.Places, Place{})
	f.Entities = append(f.Entities, nil)
	f.tileLinks = append(f.tileLinks, tileLink{})
	return Ref(len(f.Entities) - 1)
}

func (r *Replica) add(e *Entity) (at Ref) {
	if last := len(r.unused) - 1; last >= 0 {
		at = r.unused[last]
		r.unused = r.unused[:last]
	} else {
		at = r.grow()
	}
	r.frame.Entities[at] = e
	r.frame.Index[e.ID] = at
	return at
}

func (r *Replica) remove(at Ref) {
	f := &r.frame
	e := f.Entities[at]
	r.unfile(at)
	f.Parties.remove(at)
	f.Guilds.remove(at)
	delete(f.Index, e.ID)
	f.Entities[at] = nil
	f.Places[at] = Place{}
	r.unused = append(r.unused, at)
}

// AdoptSettings gives every entity its whole range again, and files it afresh, since its class may have gained or lost a
// budget. Call it when the operator's settings have changed.
func (r *Replica) AdoptSettings() {
	for i, e := range r.frame.Entities {
		if e == nil {
			continue
		}
		at := Ref(i)
		r.frame.Places[at].Range = e.Kind.Sight(r.settings.Interest.Range)
		r.uncounted = append(r.uncounted, at)
		if e.located {
			r.unfile(at)
			r.file(at)
		}
	}
}

// locate notes where an entity is in the world.
func (r *Replica) locate(at Ref, position geom.Vec3) {
	e := r.frame.Entities[at]
	p := &r.frame.Places[at]
	if e.located {
		r.noteTravel(at, position.Sub(p.Position))
	} else {
		// An entity that has just come into the watched cells may be in range already.
		r.noteTravel(at, pose.Vector(e.Raw.Velocity, e.Kind.Step/pose.VelocityScale).Scale(float64(p.UpdateInterval)))
	}
	e.located = true
	p.Position = position
	r.file(at)
}

// file puts an entity in its tile if its class is ranked, and otherwise lists it under its cell.
func (r *Replica) file(at Ref) {
	f := &r.frame
	e := f.Entities[at]
	p := &f.Places[at]
	if r.config.Policy.Ranks(int(p.Class)) {
		r.fileInTile(at)
		return
	}
	cell := Cell{Space: p.Space, Cell: stream.Wide}
	if !r.config.Policy.IsWide(e.Kind) {
		cell.Cell = stream.CellAt(p.Position)
	}
	if e.member >= 0 && e.cell == cell {
		return
	}
	r.leaveCell(e)
	e.cell = cell
	e.member = len(f.Members[cell])
	f.Members[cell] = append(f.Members[cell], at)
}

func (r *Replica) unfile(at Ref) {
	r.leaveCell(r.frame.Entities[at])
	r.leaveTile(at)
	r.frame.WideRanked.remove(at)
}

func (r *Replica) leaveCell(e *Entity) {
	if e.member < 0 {
		return
	}
	f := &r.frame
	list := f.Members[e.cell]
	last := list[len(list)-1]
	list[e.member] = last
	f.Entities[last].member = e.member
	f.Members[e.cell] = list[:len(list)-1]
	e.member = -1
	if len(list) == 1 {
		delete(f.Members, e.cell)
	}
}
