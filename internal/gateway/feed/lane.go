package feed

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/bitset"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/settings"
)

// Lane serves a share of a gateway's feeds, one after another. It is for one goroutine at a time.
type Lane struct {
	frame    *replica.Frame
	policy   *policy.Policy
	settings *settings.Settings
	schema   *schema.Schema
	filter   *filter.Filter

	now  time.Duration
	step uint64

	// These are worked out once in a Step, for all the lane's feeds.
	codes       codes
	passedMoves []passedMoves

	// These are about the feed that is being served.
	deciding
	// room is the bytes that may be queued of the reliable messages that can wait.
	room       int64
	fellBehind bool
	// began is where the reliable channel ended when Update began, and farUntil is how far it may be filled with far events.
	began, farUntil int64
	// cosmeticsDropped counts those that the feed has had no room for.
	cosmeticsDropped int
	// weight is how many clients this one's poses stand for in the count of traffic.
	weight int
	// leaving are the slots that are let go at the end of Update, and reframed those whose space or mount has changed.
	leaving, reframed []int

	// These are buffers.
	packet               [connection.MaxPacket + 64]byte
	message, change      []byte
	allowedParts         []byte
	squares              []stream.Cell
	cells                []replica.Cell
	heldCrews            []int
	named                []replica.Ref
	heard                eventSet
	everyTick, todo, odd bitset.Set

	// These wait for the gateway to take them.
	totals          Totals
	traffic         traffic
	faults          map[string]uint64
	filterPanic     error
	keyframesWanted []replica.Ref
}

// Totals counts what lanes have done.
type Totals struct {
	// Bytes and Packets are all that was sent, Updates the poses in those, and Lost the packets that never arrived.
	Bytes, Packets, Updates, Lost uint64
	// Ranked counts the candidates that have been ranked.
	Ranked uint64
}

// NewLane returns a lane.
func NewLane(config *Config) *Lane {
	l := &Lane{
		frame: config.Frame, policy: config.Policy, settings: config.Policy.InForce(), schema: config.Schema, filter: config.Filter,
		traffic: newTraffic(config.Schema), faults: map[string]uint64{},
	}
	l.AdoptPolicy()
	return l
}

// AdoptPolicy must be called when the settings in force have changed.
func (l *Lane) AdoptPolicy() { l.decider = l.policy.NewDecider() }

// BeginStep readies the lane for a frame that has been prepared. step counts the gateway's Steps, from 1.
func (l *Lane) BeginStep(now time.Duration, step uint64) {
	l.now = now
	l.step = step
	l.codes.reset(step, len(l.frame.Entities))
	l.codes.prepare(l.frame)
}

// Update brings what a client holds up to date with the frame. It queues the reliable messages, and marks the poses that Send
// should pack. It keeps each entity's order: the entity enters, its changes and events follow, and then it leaves.
//
// It reports whether the client has fallen so far behind that messages were dropped. The connection must then be closed.
func (l *Lane) Update(f *Feed) (fellBehind bool) {
	l.takeVerdicts(f)
	l.leaving = l.leaving[:0]
	l.room = f.reliableRoom()
	l.fellBehind = false
	l.began = f.conn.Written()

	l.dropReowned(f)
	l.lookFrom(f)
	l.admitOwn(f)
	l.decide(f)
	l.readNews(f)
	l.syncReframed(f)
	l.keepCrews(f) // before the gaps are sent
	l.catchUp(f)
	l.admitWaiting(f)
	l.sendNotices(f)
	l.keepCrews(f)
	l.leaveAll(f)
	return l.fellBehind
}

// Collect adds the lane's counts to the gateway's, and starts them again from 0. It returns the first panic of the game's
// filter since the last call, or nil.
func (l *Lane) Collect(totals *Totals, faults map[string]uint64) (filterPanic error) {
	totals.Bytes += l.totals.Bytes
	totals.Packets += l.totals.Packets
	totals.Updates += l.totals.Updates
	totals.Lost += l.totals.Lost
	totals.Ranked += l.totals.Ranked
	l.totals = Totals{}
	for reason, n := range l.faults {
		faults[reason] += n
	}
	clear(l.faults)
	filterPanic = l.filterPanic
	l.filterPanic = nil
	return filterPanic
}

// TakeKeyframesWanted returns the entities with a stream that some client cannot start on without a new keyframe. The slice
// is valid until the next Update.
func (l *Lane) TakeKeyframesWanted() []replica.Ref {
	wanted := l.keyframesWanted
	l.keyframesWanted = wanted[:0]
	slices.Sort(wanted)
	return slices.Compact(wanted)
}
