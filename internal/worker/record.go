package worker

import (
	"fmt"
	"math"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// appendEntity appends all of an entity that is saved.
func (w *Worker) appendEntity(b []byte, e *Entity) []byte {
	r := record.Entity{
		Fields: record.Value{Layout: e.kind.form.Hash()}, Owner: e.owner, Space: e.space.Name,
		Tick: w.tick, UnixMilli: w.utc.UnixMilli(), TickRate: int64(w.settings.TickRate),
		Unobserved: int64(w.tick - e.observedAt), SleepAfter: int64(e.sleepAfter),
		Position: e.position, Yaw: e.yaw,
		Interval: e.interval, Priority: e.priority, Choices: e.choices | record.ChoicesKnown,
		Sleep: uint8(e.sleep), SettledSleep: uint8(e.settledSleep),
		Seed: e.seed, Children: e.children, Phase: e.phase,
	}
	r.Unborn = !e.life.born()
	r.Ending = e.life.ending()
	r.Era = record.Stamp(e.era())
	if e.rare != nil {
		w.recordRare(&r, e)
	}
	return e.kind.appendCarried(r.Append(b), e.value())
}

func (w *Worker) recordRare(r *record.Entity, e *Entity) {
	rare := e.rare
	r.Account = rare.account
	r.Rotation = rare.rotation
	r.LastTimer = rare.lastTimer
	w.timerRecords = w.timerRecords[:0]
	for _, t := range rare.timers {
		w.timerRecords = append(w.timerRecords, record.Timer{DueIn: int64(t.due - w.tick), Number: t.number, Job: t.job, Message: w.toStored(t.message)})
	}
	r.Timers = w.timerRecords
	r.Carried = rare.carry.Stored()
	r.Key = rare.naming.key
	if then := rare.naming.then; len(then) > 0 {
		r.Then = new(w.toStored(then))
	} else if then != nil {
		r.Then = &record.Value{}
	}
	r.Answers = rare.answers
	r.Ride = rare.ride.record()
	r.Shelved = rare.shelved
	r.Offline = e.visiting || e.life == parked && rare.account != ""
	r.Leaving = rare.leavesAt != 0
	r.LeavesIn = int64(rare.leavesAt - w.tick)
	r.CallsLeftOn = rare.callsLeftOn
}

// recordClock turns a record's spans of time into this worker's ticks.
type recordClock struct {
	// then is when the record was written.
	then             wire.Tick
	itsRate, ownRate float64
}

func (c recordClock) span(ticks int64) wire.Tick {
	return wire.Tick(math.Round(float64(ticks) * c.ownRate / c.itsRate))
}

func (c recordClock) after(ticks int64) wire.Tick { return c.then + c.span(ticks) }

// readHanded makes an entity from the record that another worker has sent. It is not yet part of the world.
func (w *Worker) readHanded(id wire.EntityID, r *record.Entity) (*Entity, error) {
	reading, err := w.builds.reader.Fields(r.Fields, r.Carried)
	if err != nil {
		return nil, err
	}
	return w.entityOf(id, r, &reading, r.Tick)
}

// readStored is readHanded for a record from the store, whose times go by the calendar instead of by ticks.
func (w *Worker) readStored(id wire.EntityID, r *record.Entity) (*Entity, error) {
	reading, err := w.builds.reader.Stored(r)
	if err != nil {
		return nil, err
	}
	age := max(0, w.utc.Sub(time.UnixMilli(r.UnixMilli)).Seconds())
	return w.entityOf(id, r, &reading, w.tick-wire.Tick(math.Round(age*float64(w.settings.TickRate))))
}

// reportReading tells what is amiss with the first record of each sort.
func (w *Worker) reportReading(reading *evolve.Reading) {
	if !reading.First() {
		return
	}
	name := reading.Form.Name
	for _, path := range reading.Unknown() {
		_ = w.Decline("field carried", evolve.CarriedProblem(name, path))
	}
	for _, path := range reading.Missed() {
		_ = w.refuse("migration does not match", evolve.MissedProblem(name, path))
	}
	// A migration that matches nothing was probably meant for what is carried.
	if reading.Carry != nil && len(reading.Missed()) == 0 {
		for _, path := range w.builds.reader.Unmatched(reading.Form) {
			_ = w.refuse("migration does not match", evolve.UnmatchedProblem(name, path))
		}
	}
}

func (w *Worker) entityOf(id wire.EntityID, r *record.Entity, reading *evolve.Reading, then wire.Tick) (*Entity, error) {
	k := w.game.kindOf[reading.Form.GoType()]
	fields, err := reading.Finish()
	if err != nil {
		return nil, err
	}
	if !k.reaches(r.Position) {
		return nil, k.unreachable(r.Position)
	}
	w.reportReading(reading)
	e := k.New()
	if err := k.readCarried(fields, e.value()); err != nil {
		return nil, fmt.Errorf("its fields: %w", err)
	}
	clock := recordClock{then, float64(r.TickRate), float64(w.settings.TickRate)}
	e.worker = w
	e.id = id
	e.owner = r.Owner
	e.space = w.space(r.Space)
	e.observedAt = then - clock.span(r.Unobserved)
	e.position = r.Position
	e.sampled = r.Position
	e.yaw = r.Yaw
	e.sleep = sleep(r.Sleep)
	e.settledSleep = sleep(r.SettledSleep)
	e.seed = r.Seed
	e.children = r.Children
	e.phase = r.Phase
	e.visiting = r.Offline
	e.life = lifeOf(r)
	w.followKind(e, r, clock)
	if reading.Carry != nil {
		e.more().carry = reading.Carry
	}
	if e.space.Era.After(store.Stamp(r.Era)) {
		e.more().outlived = true
	}
	if hasRare(r) {
		err = w.readRare(e, r, clock)
	}
	return e, err
}

func lifeOf(r *record.Entity) life {
	l := alive
	if r.Unborn {
		l = unborn
	}
	if r.Ending {
		return l.asked()
	}
	return l
}

func hasRare(r *record.Entity) bool {
	return r.Account != "" || r.Rotation != geom.Quat{} || r.LastTimer > 0 || len(r.Timers)+len(r.Answers) > 0 ||
		r.Key != "" || r.Ride != nil || r.Shelved || r.Offline || r.Leaving || r.CallsLeftOn != 0
}

func (w *Worker) readRare(e *Entity, r *record.Entity, clock recordClock) error {
	rare := e.more()
	rare.account = r.Account
	rare.rotation = r.Rotation
	e.tilts = r.Rotation != geom.Quat{}
	rare.lastTimer = r.LastTimer
	rare.naming.key = r.Key
	rare.answers = r.Answers
	rare.shelved = r.Shelved
	rare.callsLeftOn = r.CallsLeftOn
	if r.Leaving {
		rare.leavesAt = max(1, clock.after(r.LeavesIn))
	}
	if r.Ride != nil {
		rare.ride = rideOf(r.Ride, e)
		rare.sampledOn = r.Ride.Mount
	}
	for _, t := range r.Timers {
		message, err := w.fromStored(t.Message)
		if err != nil {
			return fmt.Errorf("a timer of its: %w", err)
		}
		if message != nil {
			rare.timers = append(rare.timers, &timer{due: clock.after(t.DueIn), entity: e, number: t.Number, job: t.Job, message: message})
		}
	}
	if r.Then == nil {
		return nil
	}
	// If the game has dropped the message, the entity still has to ask for its key.
	rare.naming.then = []byte{}
	if r.Then.Layout == 0 {
		return nil
	}
	message, err := w.fromStored(*r.Then)
	rare.naming.then = append(rare.naming.then, message...)
	return err
}

// carry returns what the entity has from other builds, or nil.
func (e *Entity) carry() *evolve.Carry {
	if e.rare == nil {
		return nil
	}
	return e.rare.carry
}

// followCarry keeps what an entity carries in step with the fields of its own that may have changed.
func (w *Worker) followCarry(e *Entity, changed []bool) {
	gone := e.rare.carry.Follow(func(i int) []byte {
		if !changed[i] {
			return nil
		}
		f := &e.kind.carried[i]
		return f.codec.Append([]byte{}, e.value().FieldByIndex(f.index))
	})
	if gone > 0 {
		w.stats.Faults["carried field deleted with its element"] += uint64(gone)
	}
}
