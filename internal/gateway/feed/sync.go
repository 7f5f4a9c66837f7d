package feed

import (
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// This file sends what differs between a held entity and what the client has been told of it.

// told is what a client has of a rated field or a stream: its version or its number, and when that was made.
type told struct {
	version uint64
	tick    wire.Tick
	// lacksPart says that a part of the stream was withheld, which the stream's later parts may build on.
	lacksPart bool
}

// appendTold appends what a client has once an entity has entered, or nothing if the entity has no rated state.
func appendTold(all []told, e *replica.Entity) []told {
	isRated := func(field schema.Field) bool { return field.Delivery == schema.Rated }
	if len(e.Streams) == 0 && !slices.ContainsFunc(e.Kind.Fields, isRated) {
		return all
	}
	for i := range e.Fields {
		all = append(all, told{version: e.Fields[i].Version, tick: e.Fields[i].ChangedAt})
	}
	return append(all, make([]told, len(e.Streams))...)
}

// interval returns a slot's interval after the speed cap.
func (l *Lane) interval(s *slot) relevance.Interval {
	return relevance.Interval(s.interval).Capped(relevance.Interval(l.frame.Motions[s.entity].SpeedCap))
}

// gap returns the most ticks that a client should expect between an entity's updates.
func (l *Lane) gap(s *slot) int {
	interval := relevance.Interval(s.interval)
	if interval == relevance.Quiet {
		return 0
	}
	betweenSends := (l.settings.TickRate - 1) / l.policy.SendRate()
	return relevance.Gap(interval, int(l.frame.Places[s.entity].UpdateInterval)) + betweenSends
}

// ratedDue applies the send rule to rated state that was made on a tick, and that the client lacks.
func (l *Lane) ratedDue(s *slot, rating *replica.Rating, made wire.Tick, has *told) bool {
	interval := l.interval(s)
	if interval == relevance.EveryUpdate {
		return true
	}
	final := rating.Settled(l.frame.Tick, l.settings.SettleTicks) || l.frame.IsGone(s.entity)
	return relevance.Send(
		relevance.Update{Tick: int64(made), Previous: int64(has.tick), Phase: l.frame.Motions[s.entity].Phase, Reliable: final},
		relevance.Holder{Interval: interval})
}

// syncReframed tells of changes of space or mount at once, since a mount that has been left may be about to leave.
func (l *Lane) syncReframed(f *Feed) {
	for _, i := range l.reframed {
		l.sync(f, i)
	}
	l.reframed = l.reframed[:0]
}

// sync sends all that differs, if the slot is dirty.
func (l *Lane) sync(f *Feed, i int) {
	if !f.dirty.Has(i) {
		return
	}
	f.dirty.Remove(i)
	if f.slots[i].flags&hidden != 0 {
		return
	}
	// The client is not told where an entity that is leaving has gone.
	if f.slots[i].flags&leaving == 0 {
		l.syncSpaceAndMount(f, i)
		l.syncGap(f, i)
	}
	l.syncFields(f, i)
	l.syncStreams(f, i, allStreams)
}

// syncSpaceAndMount may let a mount enter, which may move the slots in memory.
func (l *Lane) syncSpaceAndMount(f *Feed, i int) {
	at := f.slots[i].entity
	p := &l.frame.Places[at]
	if p.Space == f.details[i].space && p.MountChanges == f.details[i].mountChanges {
		return
	}
	if drawable := l.enterMount(f, at); !drawable {
		return
	}
	e := l.frame.Entities[at]
	has := &f.details[i]
	has.space = p.Space
	has.mountChanges = p.MountChanges
	has.mount = e.Mount
	l.message = protocol.Begin(l.message, protocol.MsgSpace, protocol.Slot(i))
	l.message = wire.AppendBlob(l.message, p.Space.Value())
	l.message = protocol.AppendUpdate(l.message, e.History.Latest(), l.frame.Tick)
	l.message = protocol.AppendMount(l.message, e.Rides)
	l.writeAbout(f, i, enterPart, l.message)
}

func (l *Lane) syncGap(f *Feed, i int) {
	has := &f.details[i]
	gap := l.gap(&f.slots[i])
	if gap == has.gap {
		return
	}
	// A client's extra delay changes by a quarter of the time that passes.
	has.earlierGap = has.longestGap(l.frame.Tick)
	has.earlierGapUntil = l.frame.Tick + wire.Tick(4*l.settings.SlowUpdateMaxDelayTicks+l.settings.TickRate)
	has.gap = gap
	message := protocol.Begin(l.message, protocol.MsgGap, protocol.Slot(i))
	l.writeAbout(f, i, enterPart, binary.AppendUvarint(message, uint64(gap)))
}

func (l *Lane) syncFields(f *Feed, i int) {
	s := &f.slots[i]
	has := &f.details[i]
	e := l.frame.Entities[s.entity]
	l.message = protocol.Begin(l.message, protocol.MsgFields, protocol.Slot(i))
	empty := len(l.message)
	// The first field that is sent bears the message's own bytes, and the byte of its length.
	counted := -1
	for n := range e.Fields {
		field := &e.Fields[n]
		described := &e.Kind.Fields[n]
		version := has.version
		if described.Delivery == schema.Rated {
			version = has.rated[n].version
			if !l.ratedDue(s, &field.Rating, field.ChangedAt, &has.rated[n]) {
				continue
			}
			has.rated[n] = told{version: field.Version, tick: field.ChangedAt}
		}
		if field.Version <= version || described.Owner && s.flags&owned == 0 {
			continue
		}
		var isDelta bool
		l.change, isDelta = field.AppendSince(l.change[:0], described.Type, version)
		l.message = protocol.AppendField(l.message, n, isDelta, l.change)
		l.count(f, i, firstFieldPart+n, 8*(len(l.message)-counted))
		counted = len(l.message)
	}
	has.version = l.frame.Version
	if len(l.message) > empty {
		l.write(f, l.message)
	}
}
