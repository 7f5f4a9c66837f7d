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
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
)

// recorder turns an entity into its record, and a record into an entity. It is the one place that knows which of an entity's
// fields are saved. It does not decide when a record is written, and it puts no entity in the world.
type recorder struct {
	builds     *builds.Builds
	clock      *clock.Clock
	game       *Definition
	grid       *grid
	population *population

	// record is reused, so that writing one seldom allocates.
	record record.Entity
}

// appendEntity appends an entity's whole record, which ends with the game's carried fields.
func (rc *recorder) appendEntity(b []byte, e *Entity) []byte {
	rc.describe(e)
	if isPlain := e.rare == nil && e.life == alive && !e.visiting && e.space.Era == (store.Stamp{}); isPlain {
		return e.appendCarried(rc.record.AppendPlain(b))
	}
	return e.appendCarried(rc.record.Append(b))
}

// appendHead appends an entity's record without the game's fields and the answers, which an addition has apart.
func (rc *recorder) appendHead(b []byte, e *Entity) []byte {
	rc.describe(e)
	rc.record.Answers = nil
	return rc.record.Append(b)
}

// describe fills rc.record with the fields of an entity's that are tagged as saved.
func (rc *recorder) describe(e *Entity) {
	now := rc.clock.Tick
	timers := rc.record.Timers[:0]
	rc.record = record.Entity{
		Fields:       record.Value{Layout: e.kind.Form.Hash()},
		Owner:        e.owner,
		Space:        e.space.Name,
		Era:          record.Stamp(e.era()),
		Tick:         now,
		UnixMilli:    rc.clock.UTC.UnixMilli(),
		TickRate:     int64(rc.clock.Settings.TickRate),
		Unobserved:   int64(now - e.observedAt),
		SleepAfter:   int64(e.sleepAfter),
		Position:     e.position,
		Yaw:          e.yaw,
		Interval:     e.interval,
		Priority:     e.priority,
		Choices:      e.choices | record.ChoicesKnown,
		Sleep:        uint8(e.sleep),
		SettledSleep: uint8(e.settledSleep),
		Seed:         e.seed,
		Children:     e.children,
		Phase:        e.phase,
		Unborn:       !e.life.hasSpawned(),
		Ending:       e.life.isDespawning(),
		Offline:      e.visiting,
		Timers:       timers,
	}
	if e.rare != nil {
		rc.recordRare(e)
	}
}

func (rc *recorder) recordRare(e *Entity) {
	r := &rc.record
	rare := e.rare
	r.State = rare.State
	r.Carried = rare.carry.Stored()
	if e.life == parked && rare.Account != "" {
		r.Offline = true
	}
	r.Leaving = rare.leavesAt != 0
	r.LeavesIn = int64(rare.leavesAt - r.Tick)
	if rare.ride != nil {
		r.Ride = rare.ride.record()
	}
	for _, t := range rare.timers {
		r.Timers = append(r.Timers, record.Timer{DueIn: int64(t.due - r.Tick), Number: t.number, Job: t.job, Message: rc.builds.ToStored(t.message)})
	}
	switch then := rare.keyRequest.then; {
	case len(then) > 0:
		r.Then = new(rc.builds.ToStored(then))
	case then != nil:
		r.Then = &record.Value{}
	}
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

// readHanded makes an entity from the record that another worker has sent. The entity is not yet part of the world.
func (rc *recorder) readHanded(id wire.EntityID, r *record.Entity) (*Entity, error) {
	reading, err := rc.builds.Reader().Fields(r.Fields, r.Carried)
	if err != nil {
		return nil, err
	}
	return rc.read(id, r, &reading, r.Tick)
}

// readStored is readHanded for a record from the store, whose times go by the calendar instead of by ticks.
func (rc *recorder) readStored(id wire.EntityID, r *record.Entity) (*Entity, error) {
	reading, err := rc.builds.Reader().Stored(r)
	if err != nil {
		return nil, err
	}
	seconds := max(0, rc.clock.UTC.Sub(time.UnixMilli(r.UnixMilli)).Seconds())
	age := wire.Tick(math.Round(seconds * float64(rc.clock.Settings.TickRate)))
	return rc.read(id, r, &reading, rc.clock.Tick-age)
}

// read makes an entity from a record that was written on a tick of this worker's.
func (rc *recorder) read(id wire.EntityID, r *record.Entity, reading *evolve.Reading, then wire.Tick) (*Entity, error) {
	k := rc.game.FindKind(reading.Form.GoType())
	fields, err := reading.Finish()
	if err != nil {
		return nil, err
	}
	if !k.Reaches(r.Position) {
		return nil, k.Unreachable(r.Position)
	}
	rc.builds.ReportReading(reading)
	e := k.New()
	if err := k.ReadCarried(fields, e.value()); err != nil {
		return nil, fmt.Errorf("its fields: %w", err)
	}

	times := recordClock{then: then, itsRate: float64(r.TickRate), ownRate: float64(rc.clock.Settings.TickRate)}
	rc.population.bind(e)
	e.id = id
	e.owner = r.Owner
	e.space = rc.grid.space(r.Space)
	e.observedAt = then - times.span(r.Unobserved)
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
	rc.readOptions(e, r, times)
	if reading.Carry != nil {
		e.more().carry = reading.Carry
	}
	if e.space.Era.After(store.Stamp(r.Era)) {
		e.more().outlived = true
	}
	if hasRare(r) {
		err = rc.readRare(e, r, times)
	}
	return e, err
}

func lifeOf(r *record.Entity) life {
	l := alive
	if r.Unborn {
		l = spawning
	}
	if r.Ending {
		return l.after(askedToDespawn)
	}
	return l
}

// readOptions gives an entity the options that it has chosen, and otherwise those of its kind in this build.
func (rc *recorder) readOptions(e *Entity, r *record.Entity, times recordClock) {
	e.takeDefaults(&rc.clock.Settings)
	e.choices = r.Choices &^ record.ChoicesKnown
	if r.Choices&record.ChoicesKnown == 0 {
		e.choices = rc.game.GuessChoices(e.kind.Name, r)
	}
	switch {
	case e.choices&record.ChoseRate != 0:
		e.interval = uint8(max(1, min(times.span(int64(r.Interval)), math.MaxUint8)))
	case e.choices&record.ChoseInterval != 0:
		e.interval = r.Interval
	}
	if e.choices&record.ChosePriority != 0 {
		e.priority = r.Priority
	}
	sleepAfter := int32(times.span(r.SleepAfter))
	if e.choices&record.ChoseSleep != 0 {
		e.sleepAfter = sleepAfter
	}
	// The entity's kind had put it to sleep, and in this build would not.
	if sleepAfter > 0 && e.sleepAfter == 0 && e.sleep == untilWatched {
		e.sleep = awake
	}
}

func hasRare(r *record.Entity) bool {
	return len(r.Timers) > 0 || r.Ride != nil || r.Offline || r.Leaving || !r.IsZero()
}

func (rc *recorder) readRare(e *Entity, r *record.Entity, times recordClock) error {
	rare := e.more()
	rare.State = r.State
	e.tilts = r.Rotation != geom.Quat{}
	if r.Leaving {
		rare.leavesAt = max(1, times.after(r.LeavesIn))
	}
	if r.Ride != nil {
		rare.ride = rideOf(r.Ride, e)
		rare.seat.seenMount = r.Ride.Mount
	}
	for _, t := range r.Timers {
		message, err := rc.builds.FromStored(t.Message)
		if err != nil {
			return fmt.Errorf("a timer of its: %w", err)
		}
		if message != nil {
			rare.timers = append(rare.timers, &timer{due: times.after(t.DueIn), entity: e, number: t.Number, job: t.Job, message: message})
		}
	}
	if r.Then == nil {
		return nil
	}
	// If the game has dropped the message, the entity still has to ask for its key.
	rare.keyRequest.then = []byte{}
	if r.Then.Layout == 0 {
		return nil
	}
	message, err := rc.builds.FromStored(*r.Then)
	rare.keyRequest.then = append(rare.keyRequest.then, message...)
	return err
}

// carry returns what the entity has from other builds, or nil.
func (e *Entity) carry() *evolve.Carry {
	if e.rare == nil {
		return nil
	}
	return e.rare.carry
}
