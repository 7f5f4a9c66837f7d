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
func (w *Worker) appendEntity(b []byte, e *Entity, withCalls bool) []byte {
	var none rare
	rare := e.rare
	if rare == nil {
		rare = &none
	}
	le := binary.LittleEndian
	b = wire.AppendBlob(wire.AppendID(wire.AppendBlob(le.AppendUint64(b, e.kind.layout.hash), rare.account), e.owner), e.space.Name)
	b = wire.AppendVarints(b, int64(w.tick), w.utc.UnixMilli(), int64(w.settings.TickRate), int64(w.tick-e.observedAt), int64(e.sleepAfter))
	b = append(wire.AppendFloats(b, e.position.X, e.position.Y, e.position.Z, e.yaw), e.interval, byte(e.priority), byte(e.sleep), byte(e.settledSleep))
	b = le.AppendUint32(le.AppendUint32(le.AppendUint64(b, e.chance.seed), e.chance.children), e.phase)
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
	for i := 0; withCalls && i < len(rare.channels); i++ {
		for _, list := range [...][]call{rare.channels[i].sent, rare.channels[i].queued} {
			for _, c := range list {
				b = w.appendMessage(appendTarget(b, c.pair().to), c.message)
			}
		}
	}
	return e.kind.appendCarried(w.appendExtras(append(b, 0), e, rare), e.State)
}

// What begins each call of a record.
const byID, byKey = 1, 2

func appendTarget(b []byte, t Target) []byte {
	if t.Name == (store.Name{}) {
		return wire.AppendID(append(b, byID), t.ID)
	}
	return wire.AppendBlob(wire.AppendBlob(append(b, byKey), t.Name.Kind), t.Name.Text)
}

// The flags of a record's optional parts, which follow in this order.
const (
	hasRemainder = 1 << iota
	hasNaming
	hasAnswers
	hasRide
	isShelved
	isUnborn
	allExtras = 1<<iota - 1
)

func (w *Worker) appendExtras(b []byte, e *Entity, rare *rare) []byte {
	flags := len(b)
	if b = append(b, 0); rare.remainder != nil {
		b[flags] |= hasRemainder
		b = wire.AppendBlob(binary.LittleEndian.AppendUint64(b, rare.remainder.layout), rare.remainder.fields)
	}
	if rare.naming.key != "" {
		b[flags] |= hasNaming
		b = w.appendNaming(b, &rare.naming)
	}
	if len(rare.answers) > 0 {
		b[flags] |= hasAnswers
		b = appendAnswers(b, rare.answers)
	}
	if rare.ride != nil {
		b[flags] |= hasRide
		b = rare.ride.append(b)
	}
	if rare.shelved {
		b[flags] |= isShelved
	}
	if e.life == unborn {
		b[flags] |= isUnborn
	}
	return b
}

func (w *Worker) readExtras(r *wire.Reader, e *Entity) (rest remainder) {
	flags := r.Below(allExtras + 1)
	if flags&hasRemainder != 0 {
		rest = remainder{r.Uint64(), r.Blob()}
	}
	if flags&^hasRemainder != 0 {
		e.more().shelved = flags&isShelved != 0
	}
	if flags&hasNaming != 0 {
		e.rare.naming = w.readNaming(r)
	}
	if flags&hasAnswers != 0 {
		e.rare.answers = readAnswers(r)
	}
	if flags&hasRide != 0 {
		e.rare.ride = readRide(r, e)
		e.rare.sampledOn = e.rare.ride.mount
	}
	if flags&isUnborn != 0 {
		e.life = unborn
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
	calls   []call // that it had made, and that had not yet run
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
	e.worker, e.kind, e.id, e.life, e.owner, e.space = w, reader.kind, id, alive, r.ClientID(), w.space(r.Text())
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
	if e.sampled, e.chance, e.phase = e.position, (chance{r.Uint64(), r.Uint32()}), r.Uint32(); r.Bool() {
		e.more().rotation = geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}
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
	for by := r.Below(byKey + 1); by != 0; by = r.Below(byKey + 1) {
		c := call{from: id}
		if by == byID {
			c.to = r.EntityID()
		} else {
			c.name = store.Name{Kind: r.Text(), Text: r.Text()}
		}
		if c.message = w.readMessage(&r); c.message != nil {
			s.calls = append(s.calls, c)
		}
	}
	rest := w.readExtras(&r, e)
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

// restore brings an entity back from the store, for a client if one is given.
func (w *Worker) restore(record store.Record, key store.Key, owner wire.ClientID) (ok bool) {
	s, ok := w.readStored(record, key)
	if ok && owner != 0 {
		s.entity.owner = owner
		w.pin(s.entity) // so that no recovery gives it to the client that it had before
	}
	if ok {
		w.revive(s)
	}
	return ok
}

// readStored puts one that cannot be read away again untouched, under its account or else the given key.
func (w *Worker) readStored(record store.Record, key store.Key) (_ saved, ok bool) {
	s, err := w.readEntity(record.ID, record.Data, true)
	if err != nil {
		if s.account != "" {
			key = store.AccountKey(s.account)
		}
		w.changeKey(store.Park, key, record)
		w.logTombstone(record.ID, record.Generation)
		_ = w.refuse("unreadable record", errors.Join(fmt.Errorf("entity %d cannot be read, and is kept as it was", record.ID), err))
		return s, false
	}
	e := s.entity
	if e.generation, e.logged, e.lastRun = record.Generation, true, w.tick; e.settledSleep != awake {
		e.lastRun = e.observedAt
	} else {
		e.observedAt = w.tick
	}
	// Clients may hold it at a place that a crash has undone.
	e.update.Jumps = uint8(record.Generation>>32)*37 + 128
	return s, true
}

func (w *Worker) revive(s saved) {
	e := s.entity
	if e.life == unborn && e.kind.Create == CreatedAsSpace && !e.space.Open {
		w.OpenSpace(e.space.Name, false)
	}
	w.install(e)
	for _, c := range s.calls {
		w.failCall(&w.calls.due, c, ErrUnknown)
	}
	w.gain(e, w.tick)
}
