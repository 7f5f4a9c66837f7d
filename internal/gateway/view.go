package gateway

import (
	"slices"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// view is the entities that a client holds, each in a slot.
type view struct {
	slots   []slot
	refs    []ref // each slot's entity again, packed tight for the loop that waits on memory
	details []detail
	holdings
	baselines
	own []int // the slots of its own entities

	pending bitset // slots with a pose to send
	dirty   bitset // slots that may have a reliable change to send
	engaged bitset // slots that go first when not all fit
	// Every slot in use is in one of these two. See classify.
	brisk, sluggish bitset
	// The client may not have the enter of an unconfirmed slot yet, and would then skip any update.
	unconfirmed, sentUnconfirmed bitset
	free                         bitset // slots that can be given again
	// receipts are the enters and leaves that the client is not yet known to have, in order.
	receipts  []receipt
	nextDirty int
}

// slot is what each tick needs of a held entity. It is 8 bytes, for there are very many.
type slot struct {
	entity   ref
	interval uint16
	flags    slotFlags
}

type slotFlags uint8

const (
	owned slotFlags = 1 << iota
	justEntered
	beyond
	leaving
	// hidden says that nothing more may be sent of it, but that it has left.
	hidden
	// unwanted is for one that is held only as long as another of its crew is wanted.
	unwanted
)

// detail is the rest of a slot.
type detail struct {
	version     uint64 // the replica's, when the client was last sent the entity's fields
	beyondSince wire.Tick
	gap         int // as the client was told
	// earlierGap is a longer one that it had, which bears on how the client draws it until a tick.
	earlierGap      int
	earlierGapUntil wire.Tick
	space           space
	frame           uint8
	mount           ref    // as the client was told
	rated           []told // for each field and then each stream, if any is rated
}

type receipt struct {
	written int64 // the place in the reliable channel
	slot    protocol.Slot
	leave   bool
	lastUse wire.Tick
}

func (l *lane) admitOwn(c *Client) {
	// One whose mount has yet to come waits for it.
	c.gained = slices.DeleteFunc(c.gained, func(at ref) bool {
		l.enter(c, at, &ranking.Decision{Interval: relevance.EveryUpdate})
		return c.held.has(int(at)) || !l.entities[at].stranded || l.news[at]&gone != 0
	})
}

// reframe tells of changes of space or mount at once, since a mount that has been left may be about to leave.
func (l *lane) reframe(c *Client) {
	for _, i := range l.reframed {
		l.sync(c, i)
	}
	l.reframed = l.reframed[:0]
}

// admit lets in those of the waiting entities that there is room for.
func (l *lane) admit(c *Client) {
	c.makeRoom(c.count+len(c.waiting), len(l.entities))
	for until := c.conn.Written() + l.room/2; len(c.waiting) > 0 && l.room > 0 && c.conn.Written() <= until; {
		last := len(c.waiting) - 1
		if e := &c.waiting[last]; l.places[e.at].id == e.id && l.eligible(c, e.at).Holding.Holds() {
			l.enter(c, e.at, &e.Decision)
		}
		c.waiting = c.waiting[:last]
	}
}

// eligible decides on an entity that is not held as things stand now, but for its rank.
func (l *lane) eligible(c *Client, at ref) ranking.Decision {
	var candidate ranking.Candidate
	if l.news[at]&(gone|sudden) != gone {
		l.describe(c, pair{at, -1}, c.distance(&l.places[at]), &candidate)
		l.decider.Admit(&l.viewer, &candidate)
	}
	return candidate.Decision
}

// admitNow lets in an entity that a notice speaks of, if the client is to hold it, room or no room.
func (l *lane) admitNow(c *Client, at ref) {
	if c.held.has(int(at)) {
		return
	}
	p := &l.places[at]
	switch decision := l.eligible(c, at); {
	case !decision.Holding.Holds():
	case !l.decider.Ranks(int(p.class)):
		l.enter(c, at, &decision)
	default:
		if i := slices.IndexFunc(c.waiting, func(e entrant) bool { return e.id == p.id }); i >= 0 {
			l.enter(c, at, &c.waiting[i].Decision)
		}
	}
}

func (l *lane) enter(c *Client, at ref, decision *ranking.Decision) {
	if c.held.has(int(at)) || !l.enterMount(c, at) {
		return
	}
	i := c.takeSlot()
	if i < 0 {
		l.faults["too many entities held"]++
		return
	}
	e := l.entities[at]
	p := &l.places[at]
	latest := e.history.Latest()
	s := &c.slots[i]
	*s = slot{entity: at, interval: uint16(decision.Interval), flags: justEntered}
	c.unconfirmed.set(i)
	c.older[i] = latest.Tick
	c.refs[i] = at
	c.current.clear(i)
	if e.owner == c.id {
		s.flags = s.flags | owned
		c.own = append(c.own, i)
	}
	if decision.Pace.Engaged() {
		c.engaged.set(i)
	}
	c.details[i] = detail{version: l.version, gap: l.gap(s), space: p.space, frame: p.frame, mount: e.mount, rated: e.appendTold(c.details[i].rated[:0])}
	c.hold(at, i)
	c.classify(i)

	m := protocol.Enter{
		Slot: protocol.Slot(i), ID: e.id, Kind: e.number, Owned: e.owner == c.id, Space: p.space.Value(),
		Gap: c.details[i].gap, Update: *latest, Mount: e.rides,
	}
	l.message = m.Append(l.message, l.tick)
	for f := range e.fields {
		if m.Owned || !e.kind.Fields[f].Owner {
			l.message = append(l.message, e.fields[f].value...)
		}
	}
	l.writeAbout(c, i, enterPart, l.message)
	c.receipts = append(c.receipts, receipt{written: c.conn.Written(), slot: m.Slot})
	l.syncStreams(c, i, true)
	if l.news[at]&gone != 0 {
		l.letGo(c, i)
	}
}

// takeSlot prefers the lowest, since slots that lie close together are cheap to name. It gives −1 for none.
func (v *view) takeSlot() int {
	if i := v.free.next(0); i >= 0 {
		v.free.clear(i)
		return i
	}
	if len(v.slots) == protocol.MaxSlots {
		return -1
	}
	v.slots = append(v.slots, slot{})
	v.refs = append(v.refs, 0)
	v.details = append(v.details, detail{})
	v.older = append(v.older, 0)
	v.pending.grow(len(v.slots))
	v.current.grow(len(v.slots))
	return len(v.slots) - 1
}

// makeRoom keeps ahead of a view's growth, so that one that only breathes never allocates. most is all that there is to hold.
func (v *view) makeRoom(wanted, most int) {
	slots := min(wanted+min(7*wanted, 768), most, protocol.MaxSlots)
	if slots <= cap(v.slots) {
		return
	}
	slots += slots/4 + 64
	more := slots - len(v.slots)
	v.slots = slices.Grow(v.slots, more)
	v.details = slices.Grow(v.details, more)
	v.older = slices.Grow(v.older, more)
	v.refs = slices.Grow(v.refs, more)
	v.spare = v.spare[:0]
	// The sets are read together, so they lie together.
	sets := [...]*bitset{&v.current, &v.pending, &v.brisk, &v.sluggish, &v.dirty, &v.free, &v.engaged, &v.unconfirmed, &v.sentUnconfirmed}
	words := cap(v.slots)/64 + 1
	all := make(bitset, len(sets)*words)
	for i, set := range sets {
		*set = append(all[i*words:i*words:(i+1)*words], *set...)
	}
}

// letGo has an entity leave at the end of this Step, after its events.
func (l *lane) letGo(c *Client, i int) {
	if s := &c.slots[i]; s.flags&leaving == 0 {
		s.flags = s.flags | leaving
		l.leaving = append(l.leaving, i)
	}
}

func (l *lane) leave(c *Client, i int) {
	s := &c.slots[i]
	if l.news[s.entity]&gone != 0 {
		l.sync(c, i) // its last values may say why it went
	}
	l.write(c, protocol.Begin(l.message, protocol.MsgLeave, protocol.Slot(i)))
	c.receipts = append(c.receipts, receipt{c.conn.Written(), protocol.Slot(i), true, l.tick})
	if s.flags&owned != 0 {
		c.own = slices.DeleteFunc(c.own, func(own int) bool { return own == i })
	}
	c.release(s.entity)
	c.pending.clear(i)
	c.dirty.clear(i)
	c.engaged.clear(i)
	c.sentUnconfirmed.clear(i)
	*s = slot{}
	c.classify(i)
}

// confirm acts on the enters and leaves that the client is now known to have.
func (c *Client) confirm() {
	done := 0
	for ; done < len(c.receipts) && c.receipts[done].written <= c.conn.Delivered(); done++ {
		r := &c.receipts[done]
		if r.leave {
			c.free.set(int(r.slot))
			c.trustFrom = r.lastUse
		} else if c.sentUnconfirmed.has(int(r.slot)) {
			c.pending.set(int(r.slot))
		}
		c.unconfirmed.clear(int(r.slot))
		c.sentUnconfirmed.clear(int(r.slot))
	}
	c.receipts = slices.Delete(c.receipts, 0, done)
}
