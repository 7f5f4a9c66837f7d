package record

import (
	"encoding/binary"
	"errors"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// Entity is all that is saved of an entity. Its spans of time are in ticks, at its TickRate.
type Entity struct {
	State
	Fields Value
	// Deltas are changes to the Fields, oldest first, in the form of package delta.
	Deltas [][]byte
	Owner  wire.ClientID
	Space  string
	// Era is the moment at which the space had last closed when the entity came there.
	Era Stamp

	// Tick and UnixMilli say when the record was written.
	Tick                   wire.Tick
	UnixMilli, TickRate    int64
	Unobserved, SleepAfter int64

	Position geom.Vec3
	Yaw      float64
	Ride     *Ride

	Interval            uint8
	Priority            relevance.Priority
	Choices             Choices
	Sleep, SettledSleep uint8
	Seed                uint64
	Children, Phase     uint32

	Timers []Timer
	// Then is set while the entity has only asked for its Key, and is the message that it is to handle once it has the key.
	// The value is zero if the game has dropped that message.
	Then *Value
	// Unborn and Ending say that the entity's OnSpawn or its OnDespawn is due.
	Unborn, Ending bool
	// Offline says that the entity's player is away. Leaving says that the player has just gone, and that the entity stays for LeavesIn.
	Offline, Leaving bool
	LeavesIn         int64

	// Carried is what other builds have given the entity, and the build that wrote the record did not know.
	Carried Carried
	// Remainder is how format 1 has that: all the fields, as a build with more of them last had them.
	Remainder *Value
	// Only format 1 has Unanswered. In later formats a call has an entry of its own.
	Unanswered []Unanswered
}

// Choices says which of its kind's options an entity has overridden.
type Choices uint8

// The choices. ChoseRate is an interval that was given in runs a second. A record of format 1 lacks ChoicesKnown.
const (
	ChoseInterval Choices = 4 << iota
	ChoseRate
	ChosePriority
	ChoseSleep
	ChoicesKnown
	allChoices = 4<<iota - 4
)

// sleeps is how many states of sleep there are.
const sleeps = 3

// Timer is a message that an entity is to handle later, or the deadline of a job.
type Timer struct {
	DueIn   int64
	Number  uint32
	Job     bool
	Message Value
}

// Unanswered is a call that its sender was waiting on. Nothing says whether it ran.
type Unanswered struct {
	To      wire.EntityID
	Name    Name
	Message Value
}

// Each unanswered call follows one of these.
const noMoreCalls, byID, byKey = 0, 1, 2

// Name returns the entity's key, or the one that it has asked for, given the name of its kind.
func (e *Entity) Name(kind string) Name {
	if e.Key == "" {
		return Name{}
	}
	return Name{Kind: kind, Text: e.Key}
}

// AppendPlain is Append for a record that the caller knows to have no extras and no Data. Most are such, and looking for each extra would add a tenth to their cost.
func (e *Entity) AppendPlain(b []byte) []byte { return append(e.appendBasics(b), 0) }

// appendHead writes all of a whole record but its fields.
func (e *Entity) appendHead(b []byte) []byte { return e.appendExtras(e.appendBasics(b)) }

func (e *Entity) appendBasics(b []byte) []byte {
	le := binary.LittleEndian
	b = le.AppendUint64(b, e.Fields.Layout)
	b = wire.AppendBlob(b, e.Account)
	b = wire.AppendID(b, e.Owner)
	b = wire.AppendBlob(b, e.Space)
	b = wire.AppendVarints(b, int64(e.Tick), e.UnixMilli, e.TickRate, e.Unobserved, e.SleepAfter)
	b = wire.AppendFloats(b, e.Position.X, e.Position.Y, e.Position.Z, e.Yaw)
	b = append(b, e.Interval, byte(e.Priority)|byte(e.Choices), e.Sleep, e.SettledSleep)
	b = le.AppendUint64(b, e.Seed)
	b = le.AppendUint32(b, e.Children)
	b = le.AppendUint32(b, e.Phase)
	tilted := e.Rotation != geom.Quat{}
	b = wire.AppendBool(b, tilted)
	if tilted {
		b = appendQuat(b, e.Rotation)
	}
	b = e.appendTimers(b)
	return e.appendUnanswered(b)
}

func (e *Entity) appendTimers(b []byte) []byte {
	b = wire.AppendUvarints(b, uint64(e.LastTimer), uint64(len(e.Timers)))
	for _, t := range e.Timers {
		number := int64(t.Number)
		if t.Job {
			number = -number
		}
		b = wire.AppendVarints(b, t.DueIn, number)
		b = t.Message.Append(b)
	}
	return b
}

func (e *Entity) appendUnanswered(b []byte) []byte {
	for _, c := range e.Unanswered {
		if c.Name == (Name{}) {
			b = wire.AppendID(append(b, byID), c.To)
		} else {
			b = appendName(append(b, byKey), c.Name)
		}
		b = c.Message.Append(b)
	}
	return append(b, noMoreCalls)
}

func parseWhole(data []byte) (e Entity, _ error) {
	r := wire.NewReader(data)
	e.Fields.Layout = r.Uint64()
	e.Account = r.Text()
	e.Owner = r.ClientID()
	e.Space = r.Text()
	e.Tick = r.Tick()
	e.UnixMilli = r.Varint()
	e.TickRate = max(1, r.Varint())
	e.Unobserved = r.Varint()
	e.SleepAfter = r.Varint()
	e.Position = readVector(&r)
	e.Yaw = r.Float()
	e.Interval = max(1, r.Byte())
	packed := r.Byte()
	e.Priority = relevance.Priority(packed & 3)
	e.Choices = Choices(packed) & allChoices
	e.Sleep = uint8(r.Below(sleeps))
	e.SettledSleep = uint8(r.Below(sleeps))
	e.Seed = r.Uint64()
	e.Children = r.Uint32()
	e.Phase = r.Uint32()
	if r.Bool() {
		e.Rotation = readQuat(&r)
	}
	e.readTimers(&r)
	e.readUnanswered(&r)
	e.readExtras(&r)
	e.Fields.Data = r.Rest()
	if e.Then != nil && e.Then.Layout == e.Fields.Layout {
		e.Then = &Value{} // that is how format 1 says that there is no message
	}
	if !e.Position.Finite() || !isFinite(e.Yaw) || !e.Rotation.Finite() {
		r.Fail(errors.New("its position, its yaw or its rotation is not finite"))
	}
	return e, r.Err()
}

func (e *Entity) readTimers(r *wire.Reader) {
	e.LastTimer = uint32(r.Uvarint())
	for range r.Items() {
		dueIn := r.Varint()
		number := r.Varint()
		e.Timers = append(e.Timers, Timer{DueIn: dueIn, Number: uint32(max(number, -number)), Job: number < 0, Message: ReadValue(r)})
	}
}

func (e *Entity) readUnanswered(r *wire.Reader) {
	for by := r.Below(byKey + 1); by != noMoreCalls; by = r.Below(byKey + 1) {
		var c Unanswered
		if by == byID {
			c.To = r.EntityID()
		} else {
			c.Name = readName(r)
		}
		c.Message = ReadValue(r)
		e.Unanswered = append(e.Unanswered, c)
	}
}

func appendName(b []byte, n Name) []byte {
	b = wire.AppendBlob(b, n.Kind)
	return wire.AppendBlob(b, n.Text)
}

func readName(r *wire.Reader) Name { return Name{Kind: r.Text(), Text: r.Text()} }

func readVector(r *wire.Reader) geom.Vec3 { return geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()} }

func appendQuat(b []byte, q geom.Quat) []byte { return wire.AppendFloats(b, q.X, q.Y, q.Z, q.W) }

func readQuat(r *wire.Reader) geom.Quat {
	return geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}
}
