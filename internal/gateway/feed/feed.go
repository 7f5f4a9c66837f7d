package feed

import (
	"slices"
	"unique"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Config is what all of a gateway's feeds and lanes share.
type Config struct {
	Frame  *replica.Frame
	Policy *policy.Policy
	Schema *schema.Schema
	// Filter may be nil.
	Filter *filter.Filter
	// Faults counts the claims in clients' inputs that are cut or refused, and the notices that are dropped. Lanes do not touch it.
	Faults map[string]uint64
}

// Feed is what one connection has been sent, and what is waiting to be sent on it.
type Feed struct {
	config *Config
	conn   *connection.Conn
	viewpoint
	interest
	slotTable
	turns
	reliable
	backlog backlog
	hunger  hunger
	probes  []*Probe
}

// viewpoint is the part of a feed that comes from its session, and so passes to the next connection.
type viewpoint struct {
	client        wire.ClientID
	avatar        wire.EntityID
	points        []Focus         // those that the game has set
	subscriptions []wire.EntityID // in order
	owns          []replica.Ref   // oldest first
}

// New returns the feed of a new connection. It holds nothing, and has no session yet.
func New(config *Config, conn *connection.Conn) *Feed { return &Feed{config: config, conn: conn} }

// SetClient says which session the feed is for.
func (f *Feed) SetClient(id wire.ClientID) { f.client = id }

// ForgetSession leaves the feed with no session.
func (f *Feed) ForgetSession() { f.viewpoint = viewpoint{} }

// Welcomed says that the client has just been sent its welcome, which told it the present tick and time.
func (f *Feed) Welcomed() {
	frame := f.config.Frame
	f.toldTick = frame.Tick
	f.toldClock = stream.Tick{Tick: frame.Tick, UTC: frame.UTC}
}

// SetAvatar changes the entity that the client looks from.
func (f *Feed) SetAvatar(id wire.EntityID) {
	f.avatar = id
	f.displaced = true
}

// SetFocus replaces the other points that the client looks from. That counts as a jump only if the camera has gone
// further than the exit margin.
func (f *Feed) SetFocus(spaceName string, points []geom.Vec3) {
	space := unique.Make(spaceName)
	margin := f.config.Policy.InForce().Interest.ExitMargin
	f.displaced = f.displaced || len(points) != len(f.points)
	for i, p := range points {
		f.displaced = f.displaced || f.points[i].Space != space || f.points[i].At.Distance(p) > margin
	}
	f.points = f.points[:0]
	for _, p := range points {
		f.points = append(f.points, Focus{Space: space, At: p})
	}
}

// SetSubscriptions replaces the entities that the client holds wherever they are. The ids must be in order, and must not change.
func (f *Feed) SetSubscriptions(ids []wire.EntityID) {
	f.subscriptions = ids
	f.nextFullDecision = 0
}

func (f *Feed) subscribes(id wire.EntityID) bool {
	if len(f.subscriptions) == 0 {
		return false
	}
	_, found := slices.BinarySearch(f.subscriptions, id)
	return found
}

// Suspend lets go of all that the client holds, for its connection has failed. Its cells stay watched, so that it comes
// back to a live world.
func (f *Feed) Suspend() {
	f.slotTable = slotTable{}
	f.backlog = backlog{}
	f.hunger = hunger{}
	f.waiting = nil
}

// TakeOver moves a session here from the feed of its last connection. Every entity enters again.
func (f *Feed) TakeOver(old *Feed) {
	f.viewpoint = old.viewpoint
	f.interest = interest{displaced: true, gained: slices.Clone(old.owns), watched: old.watched}
	old.viewpoint = viewpoint{}
	old.interest = interest{}
}

// SkipUnwelcomed stands in for a lane's Update until the client has been welcomed. What it would have been told is dropped.
func (f *Feed) SkipUnwelcomed() {
	f.forgetNotices()
	f.reowned = nil
}

// SkipAway stands in for a lane's Update while the client has no connection.
func (f *Feed) SkipAway() {
	f.SkipUnwelcomed()
	f.gained = f.gained[:0]
}

// AdoptPolicy has the client decided on by new settings, at its next turn under those at the latest.
func (f *Feed) AdoptPolicy() {
	turn := f.nextTurn(f.config.Frame.Tick, f.config.Policy.InForce())
	f.nextFullDecision = min(f.nextFullDecision, turn)
	f.intervals = [maxIntervals]uint16{}
	for i := range f.slots {
		f.classify(i)
	}
}

// Held returns how many entities the client holds.
func (f *Feed) Held() int { return f.count }

// Backlog returns the bytes of the events that are waiting for room in the reliable channel.
func (f *Feed) Backlog() int { return f.backlog.bytes }

// Holds reports whether the client holds an entity.
func (f *Feed) Holds(id wire.EntityID) bool { return f.holds(f.config.Frame.Index[id]) }
