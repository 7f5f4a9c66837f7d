package replica

import (
	"time"
	"unique"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// Ref is an entity's index in a frame's slices. 0 is no entity, and never has news. The Ref of an entity that is gone
// passes to another after the Step.
type Ref int32

// Known names an entity across Steps, in which its Ref may pass to another.
type Known struct {
	At Ref
	ID wire.EntityID
}

// Space is a space's name, made cheap to compare.
type Space = unique.Handle[string]

// Cell is one cell of one space.
type Cell struct {
	Space Space
	stream.Cell
}

// News is what has happened to an entity since the last Step.
type News uint8

// The kinds of news.
const (
	Moved    News = 1 << iota // it has a new pose
	Final                     // every holder must get that pose
	Sudden                    // it spawned or teleported
	Reframed                  // it is in another space, or on another mount
	Rerated                   // its priority or its update interval changed
	Changed                   // a field or a stream changed
	Redecide                  // who holds it must be decided at once
	Gone                      // it is removed at the end of the Step
)

// Frame is the replica as others read it. It is read-only outside this package, and so is all that it points to. Nothing
// changes it between [Replica.Prepare] and [Replica.EndStep], so lanes may then read it at the same time.
type Frame struct {
	// Tick is the newest that any worker has told of, and UTC is the time of that tick.
	Tick wire.Tick
	UTC  time.Time

	// These four are indexed by Ref. What every client reads on every tick is in slices of its own, so that it stays in
	// the processor's cache.
	News     []News
	Motions  []Motion
	Places   []Place
	Entities []*Entity

	Index map[wire.EntityID]Ref
	// Members has the entities of the classes that are not ranked. Those that are seen from afar are in their space's wide cell.
	Members map[Cell][]Ref
	// Grids has the entities of the ranked classes. It gives the first of each cell's grids. tileLinks is indexed by Ref.
	Grids     map[Cell]*Grid
	tileLinks []tileLink
	// WideRanked lists again those of them that are seen from afar.
	WideRanked Lists[Layer]
	// Parties and Guilds list the members of each.
	Parties, Guilds Lists[uint64]
	// Passing has the fast entities that have finished a stride since the last Step. Prepare makes it.
	Passing Regions

	// Version rises with each change of a field.
	Version uint64

	// WithNews lists the entities that have any news, and ToRedecide those that have the news Redecide.
	WithNews, ToRedecide []Ref
	// ToRedecideByPlace has ToRedecide again, unless that is short. Prepare makes it.
	ToRedecideByPlace Regions
	// AnyNews is WithNews as a set, and OnlyMoved is those whose only news is Moved. Prepare makes both.
	AnyNews, OnlyMoved bitset.Set
	// Events are those for every holder of their entities, in the order in which the game made them.
	Events []*Event
	// Emitters is the entities that have any of those, and firstEvent has the index of each one's first, by Ref. Prepare makes both.
	Emitters   bitset.Set
	firstEvent []int32

	// Crews says who rides what. A crew is an entity that rides nothing, and then all that it carries, each after its own
	// mount. Crewed is the entities that are in any crew. Prepare makes both.
	Crews  [][]Ref
	Crewed bitset.Set
}

// Motion is what the send rule needs to know of an entity.
type Motion struct {
	// Tick is that of the latest update, and Previous that of the latest as of the Step before.
	Tick, Previous wire.Tick
	Phase          uint16
	SpeedCap       uint16
}

// Place is what is needed to decide who holds an entity, and how often each hears of it.
type Place struct {
	ID       wire.EntityID
	Position geom.Vec3
	Space    Space
	// Range is how far the entity is seen, after density.
	Range          float64
	Standing       *stream.Standing
	Class          uint16
	Priority       relevance.Priority
	UpdateInterval uint8
	// MountChanges counts the entity's changes of mount, and wraps round.
	MountChanges uint8
}

// Entity is the rest of what the gateway knows of an entity.
type Entity struct {
	ID         wire.EntityID
	Kind       *schema.Kind
	KindNumber int
	Owner      wire.ClientID
	// axes says which axes clients are sent. Raw is the pose on all three, and History has poses on those that are sent.
	axes    [3]bool
	Raw     pose.Pose
	History pose.History
	Fields  []Field
	Streams []Stream
	// Traits are what the game's filter reads.
	Traits     any
	traitBytes []byte
	// changing says that the entity is in the replica's list of that name.
	changing bool
	// FormerTraits are those that it had until TraitsChangedAt, or nil if they have not changed.
	FormerTraits    any
	TraitsChangedAt wire.Tick

	// Worker has the entity in this generation. If sender is set, the entity is still on its way from there to Worker.
	Worker, sender wire.Node
	generation     wire.Generation

	// Rides is the id of its mount, and amongRiders says that it is in the replica's list of riders.
	Rides       wire.EntityID
	amongRiders bool
	Seat

	// travel is how far it has gone at speed in its present stride, and striding says that it is in the replica's list of that name.
	travel   float64
	striding bool

	// located says that its position in the world is known, which a rider's is not until its mount is.
	located bool
	cell    Cell
	member  int // its index among the cell's members; −1 for none
}

// IsGone reports whether an entity will be removed at the end of the Step.
func (f *Frame) IsGone(at Ref) bool { return f.News[at]&Gone != 0 }

// Has reports whether a Ref still belongs to the same entity.
func (f *Frame) Has(k Known) bool { return f.Places[k.At].ID == k.ID }

// ByOwner lists the entities of every client that has any. It takes one pass over the whole replica.
func (f *Frame) ByOwner() map[wire.ClientID][]Ref {
	owned := map[wire.ClientID][]Ref{}
	for at, e := range f.Entities {
		if e != nil && e.Owner != 0 && !f.IsGone(Ref(at)) {
			owned[e.Owner] = append(owned[e.Owner], Ref(at))
		}
	}
	return owned
}

// UnsentPosition returns the entity's position on the axes that clients know nothing of.
func (e *Entity) UnsentPosition() geom.Vec3 {
	var steps [3]int32
	for axis, sent := range e.axes {
		if !sent {
			steps[axis] = e.Raw.Position[axis]
		}
	}
	return pose.Vector(steps, e.Kind.Step)
}
