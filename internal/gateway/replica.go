package gateway

import (
	"time"
	"unique"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// historyTicks is how far back a history tries to reach: two of the longest usual gaps.
const historyTicks = 256

// ref is an entity's index in the replica's slices. 0 is no entity, and never has news.
type ref int32

// space is a space's name, made cheap to compare.
type space = unique.Handle[string]

type cellKey struct {
	space space
	cell  stream.Cell
}

// news is what has happened to an entity since the last Step.
type news uint8

const (
	moved    news = 1 << iota
	final         // and every holder must hear of it
	sudden        // it spawned or teleported
	respaced      // it is in another space, or on another mount
	rerated       // its update interval changed
	changed       // a field or a stream did
	stirred       // who holds it must be decided at once
	gone
)

// replica is the entities in watched cells. What every client reads on every tick is in slices of its
// own, so that it stays in the processor's cache.
type replica struct {
	tick wire.Tick
	utc  time.Time

	news     []news
	motions  []motion
	places   []place
	entities []*entity

	index   map[wire.EntityID]ref
	members map[cellKey][]ref
	unused  []ref
	version uint64 // rises with each change of a field
	ranks   func(class int) bool

	newsworthy         []ref
	stirred            []ref // those with that news
	anyNews, onlyMoved bitset
	events             []notice
}

// motion is what the send rule needs.
type motion struct {
	tick, previous wire.Tick // of the latest update, and of the latest as of the Step before
	phase          uint16
	speedCap       uint16
}

// place is what deciding who holds an entity, and how often, needs.
type place struct {
	id             wire.EntityID
	position       geom.Vec3
	space          space
	sight          float64
	standing       *stream.Standing
	class          uint16
	priority       relevance.Priority
	updateInterval uint8
	// frame counts its changes of mount.
	frame uint8
}

type entity struct {
	id         wire.EntityID
	kind       *schema.Kind
	number     int // of its kind
	owner      wire.ClientID
	axes       [3]bool
	raw        pose.Pose    // on all axes
	history    pose.History // on its kind's
	fields     []field
	feeds      []feed
	traits     any // for the filter
	traitBytes []byte
	unsettled  bool
	// formerTraits are those that it had until traitsChangedAt, or nil if they have not changed.
	formerTraits    any
	traitsChangedAt wire.Tick

	// worker has the entity in this generation. If sender is set, that worker has only been sent it so far.
	worker, sender wire.Node
	generation     wire.Generation

	// rides is its mount, and listed says that it is among the riders.
	rides  wire.EntityID
	listed bool
	seat

	key    cellKey
	member int // its index among the cell's members; −1 for none
}

type field struct {
	rating
	value []byte
	// delta takes a map from its value before the last change to its present one.
	delta []byte
	// version is the replica's at the last change, and before at the one before that.
	version, before uint64
}

func newReplica() replica {
	r := replica{index: map[wire.EntityID]ref{}, members: map[cellKey][]ref{}}
	r.grow()
	return r
}

func (r *replica) grow() ref {
	r.news = append(r.news, 0)
	r.motions = append(r.motions, motion{})
	r.places = append(r.places, place{})
	r.entities = append(r.entities, nil)
	return ref(len(r.entities) - 1)
}

func (r *replica) add(e *entity) (at ref) {
	if last := len(r.unused) - 1; last >= 0 {
		at = r.unused[last]
		r.unused = r.unused[:last]
	} else {
		at = r.grow()
	}
	r.entities[at] = e
	r.index[e.id] = at
	return at
}

func (r *replica) mark(at ref, n news) {
	if r.news[at] == 0 {
		r.newsworthy = append(r.newsworthy, at)
	}
	// One that goes may leave room in a budget.
	if n&sudden != 0 || n&gone != 0 && r.ranks(int(r.places[at].class)) {
		n |= stirred
	}
	if n&^r.news[at]&stirred != 0 {
		r.stirred = append(r.stirred, at)
	}
	r.news[at] |= n
}

// file lists an entity under its cell.
func (r *replica) file(at ref, key cellKey) {
	if e := r.entities[at]; e.member < 0 || e.key != key {
		r.unfile(e)
		e.key, e.member = key, len(r.members[key])
		r.members[key] = append(r.members[key], at)
	}
}

func (r *replica) unfile(e *entity) {
	if e.member < 0 {
		return
	}
	list := r.members[e.key]
	last := list[len(list)-1]
	list[e.member] = last
	r.entities[last].member = e.member
	r.members[e.key] = list[:len(list)-1]
	e.member = -1
	if len(list) == 1 {
		delete(r.members, e.key)
	}
}

// forgetNews ends a Step. Every client has let go of the entities that are gone.
func (r *replica) forgetNews() {
	for _, at := range r.newsworthy {
		if e := r.entities[at]; r.news[at]&gone != 0 {
			r.unfile(e)
			delete(r.index, e.id)
			r.entities[at] = nil
			r.places[at] = place{}
			r.unused = append(r.unused, at)
		} else if r.news[at]&changed != 0 {
			for i := range e.feeds {
				e.feeds[i].trim()
			}
		}
		r.news[at] = 0
	}
	clear(r.events)
	r.newsworthy = r.newsworthy[:0]
	r.stirred = r.stirred[:0]
	r.events = r.events[:0]
}
