package worker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// appendEntity appends all of an entity that is saved, in the form that docs/storage.md describes.
func (w *Worker) appendEntity(b []byte, e *Entity) []byte {
	var none rare
	rare := e.rare
	if rare == nil {
		rare = &none
	}
	le := binary.LittleEndian
	b = wire.AppendBlob(wire.AppendID(wire.AppendBlob(le.AppendUint64(b, e.kind.layout.hash), rare.account), e.owner), e.space.Name)
	b = wire.AppendVarints(b, int64(w.tick), w.utc.UnixMilli(), int64(w.settings.TickRate), int64(w.tick-e.observedAt), int64(e.sleepAfter))
	b = append(wire.AppendFloats(b, e.position.X, e.position.Y, e.position.Z, e.yaw), e.interval, byte(e.priority), byte(e.sleep), byte(e.settledSleep))
	b = le.AppendUint32(le.AppendUint32(le.AppendUint64(b, e.seed), e.children), e.phase)
	if b = wire.AppendBool(b, rare.rotation != geom.Quat{}); rare.rotation != (geom.Quat{}) {
		b = wire.AppendFloats(b, rare.rotation.X, rare.rotation.Y, rare.rotation.Z, rare.rotation.W)
	}
	b = wire.AppendUvarints(b, uint64(rare.lastTimer), uint64(len(rare.timers)))
	for _, t := range rare.timers {
		number := wire.Tick(t.number)
		if t.job {
			number = -number
		}
		b = w.appendMessage(wire.AppendVarints(b, t.due-w.tick, number), t.message)
	}
	b = append(b, noMoreCalls)
	b = w.appendExtras(b, e, rare)
	return e.kind.appendCarried(b, e.value())
}

// In format 1 a record has the calls that its entity was waiting on, each after one of these. Calls now have entries of their own.
const noMoreCalls, byID, byKey = 0, 1, 2

// The flags of a record's optional parts, which follow in this order.
const (
	hasRemainder = 1 << iota
	hasNaming
	hasAnswers
	hasRide
	isShelved
	isUnborn
	isEnding
	hasDigests
	hasEra
	isOffline
	hasLeaving
	hasCallsLeft
	allExtras = 1<<iota - 1
)

func (e *Entity) extras(rare *rare) (flags uint64) {
	for flag, has := range [...]bool{
		rare.remainder != nil, rare.naming.key != "", len(rare.answers) > 0, rare.ride != nil,
		rare.shelved, !e.life.born(), e.life.ending(), len(rare.answers) > 0,
		e.era() != store.Stamp{}, e.visiting || e.life == parked && rare.account != "", rare.leavesAt != 0, rare.callsLeftOn != 0,
	} {
		if has {
			flags |= 1 << flag
		}
	}
	return flags
}

func (w *Worker) appendExtras(b []byte, e *Entity, rare *rare) []byte {
	flags := e.extras(rare)
	b = wire.AppendUvarints(b, flags)
	if flags&hasRemainder != 0 {
		b = binary.LittleEndian.AppendUint64(b, rare.remainder.layout)
		b = wire.AppendBlob(b, rare.remainder.fields)
	}
	if flags&hasNaming != 0 {
		b = w.appendNaming(b, e)
	}
	if flags&hasAnswers != 0 {
		b = appendAnswers(b, rare.answers)
	}
	if flags&hasRide != 0 {
		b = rare.ride.append(b)
	}
	if flags&hasEra != 0 {
		b = e.era().Append(b)
	}
	if flags&hasLeaving != 0 {
		b = wire.AppendVarints(b, rare.leavesAt-w.tick)
	}
	if flags&hasCallsLeft != 0 {
		b = wire.AppendUvarints(b, uint64(rare.callsLeftOn))
	}
	return b
}

func (w *Worker) readExtras(r *wire.Reader, e *Entity, tickOf func(ticksAhead int64) wire.Tick) (rest remainder) {
	flags := r.Below(allExtras + 1)
	if flags&hasRemainder != 0 {
		rest = remainder{r.Uint64(), r.Blob()}
	}
	if flags&^(hasRemainder|hasEra) != 0 {
		e.more().shelved = flags&isShelved != 0
	}
	if flags&hasNaming != 0 {
		e.rare.naming = w.readNaming(r)
	}
	if flags&hasAnswers != 0 {
		e.rare.answers = readAnswers(r, flags&hasDigests != 0)
	}
	if flags&hasRide != 0 {
		e.rare.ride = readRide(r, e)
		e.rare.sampledOn = e.rare.ride.mount
	}
	var era store.Stamp
	if flags&hasEra != 0 {
		era = store.ReadStamp(r)
	}
	if e.space.Era.After(era) {
		e.more().outlived = true
	}
	e.visiting = flags&isOffline != 0
	if flags&hasLeaving != 0 {
		e.rare.leavesAt = max(1, tickOf(r.Varint()))
	}
	if flags&hasCallsLeft != 0 {
		e.rare.callsLeftOn = r.Node()
	}
	if flags&isUnborn != 0 {
		e.life = unborn
	}
	if flags&isEnding != 0 {
		e.life = e.life.asked()
	}
	return rest
}

// appendMessage names a call's type by its layout, since its number may be another's in a later build.
func (w *Worker) appendMessage(b, message []byte) []byte {
	number, n := binary.Uvarint(message)
	return wire.AppendBlob(binary.LittleEndian.AppendUint64(b, w.game.tables[Call].list[number].layout.hash), message[n:])
}

// saved is an entity that has been read, and is not yet part of the world.
type saved struct {
	entity  *Entity
	account string
	tick    wire.Tick
	calls   []savedCall
}

// savedCall is one that a record of format 1 has. Nothing says whether it ran.
type savedCall struct {
	target  Target
	message []byte
}

// readEntity undoes appendEntity. For one that was stored, its times go by the calendar instead of by ticks.
func (w *Worker) readEntity(id wire.EntityID, data []byte, stored bool) (s saved, err error) {
	r := wire.NewReader(data)
	hash := r.Uint64()
	s.account = r.Text()
	reader, err := w.readerOf(hash)
	if err != nil {
		return s, err
	}
	if reader.kind == nil {
		return s, fmt.Errorf("the game has no kind %s", reader.name)
	}
	e := reader.kind.New()
	e.worker = w
	e.id = id
	e.life = alive
	e.owner = r.ClientID()
	e.space = w.space(r.Text())
	s.entity, s.tick = e, r.Tick()
	utc, rate := time.UnixMilli(r.Varint()), max(1, r.Varint())
	scaled := func(ticks int64) wire.Tick {
		return wire.Tick(math.Round(float64(ticks) * float64(w.settings.TickRate) / float64(rate)))
	}
	then := s.tick
	if stored {
		then = w.tick - wire.Tick(math.Round(max(0, w.utc.Sub(utc).Seconds())*float64(w.settings.TickRate)))
	}
	e.observedAt, e.sleepAfter = then-scaled(r.Varint()), int32(scaled(r.Varint()))
	e.position, e.yaw = geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()}, r.Float()
	e.interval, e.priority, e.sleep, e.settledSleep = max(1, r.Byte()), relevance.Priority(r.Byte()&3), sleep(r.Below(3)), sleep(r.Below(3))
	e.sampled = e.position
	e.seed = r.Uint64()
	e.children = r.Uint32()
	e.phase = r.Uint32()
	if r.Bool() {
		e.more().rotation = geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}
		e.tilts = true
	}
	if lastTimer := uint32(r.Uvarint()); lastTimer > 0 || s.account != "" {
		e.more().lastTimer, e.more().account = lastTimer, s.account
	}
	for range r.Items() {
		due, number := then+scaled(r.Varint()), r.Varint()
		t := &timer{due: due, entity: e, number: uint32(max(number, -number)), job: number < 0}
		if t.message = w.readMessage(&r); t.message != nil {
			e.more().timers = append(e.more().timers, t)
		}
	}
	for by := r.Below(byKey + 1); by != noMoreCalls; by = r.Below(byKey + 1) {
		var c savedCall
		if by == byID {
			c.target.ID = r.EntityID()
		} else {
			c.target.Name = store.Name{Kind: r.Text(), Text: r.Text()}
		}
		if c.message = w.readMessage(&r); c.message != nil {
			s.calls = append(s.calls, c)
		}
	}
	rest := w.readExtras(&r, e, func(ahead int64) wire.Tick { return then + scaled(ahead) })
	if r.Err() == nil && !e.kind.reaches(e.position) {
		r.Fail(e.kind.unreachable(e.position))
	}
	if e.yaw*0 != 0 || e.rare != nil && !e.rare.rotation.Finite() {
		r.Fail(errors.New("its yaw or its rotation is not finite"))
	}
	if fields := r.Rest(); r.Err() == nil {
		if err := w.readBoth(reader, fields, rest, e); err != nil {
			r.Fail(err)
		}
	}
	if r.Err() != nil {
		return s, fmt.Errorf("a %s: %w", reader.name, r.Err())
	}
	return s, nil
}
