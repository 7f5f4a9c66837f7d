package stream

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// The records that a worker sends.
const (
	OpTick Op = iota + 1
	OpSnapshot
	OpFlatMove
	OpMove
	OpRate
	OpField
	OpChunk
	OpEvent
	OpDrop
	OpHanded
	OpJoined
	OpFocus
	OpResult
	OpKick
	OpAdvice
	OpAdopted
	OpMoved
	OpEnded
	OpSubscribe
	OpUnsubscribe
	OpControl
	OpAnswer
)

// Tick opens the records of one tick.
type Tick struct {
	Tick wire.Tick
	UTC  time.Time
	// Settled is the latest membership after whose change the worker knows all entities to be restored.
	Settled uint64
}

// Append writes the record.
func (m Tick) Append(b []byte) []byte {
	return binary.AppendUvarint(wire.AppendVarints(append(b, byte(OpTick)), int64(m.Tick), m.UTC.UnixNano()), m.Settled)
}

// Read reads the record.
func (m *Tick) Read(r *wire.Reader) { *m = Tick{r.Tick(), time.Unix(0, r.Varint()).UTC(), r.Uvarint()} }

// Snapshot is all that a gateway knows of an entity. It introduces one, or replaces what was known.
type Snapshot struct {
	Rate
	Generation wire.Generation
	// From is the worker that told this gateway that it had handed the entity here, if one did.
	From  wire.Node
	Kind  int
	Owner wire.ClientID
	Space string
	// Mount is what its pose is relative to, or 0.
	Mount wire.EntityID
	Phase uint16
	// Sudden says that it has just spawned or teleported, rather than come into watched cells.
	Sudden bool
	Update pose.Update
	// Fields holds a blob for each published field.
	Fields []byte
}

// Append writes the record.
func (m *Snapshot) Append(b []byte) []byte {
	b = wire.AppendUvarints(m.appendAs(b, OpSnapshot), uint64(m.Generation), uint64(m.From), uint64(m.Kind))
	b = wire.AppendID(wire.AppendBlob(wire.AppendID(b, m.Owner), m.Space), m.Mount)
	b = wire.AppendBool(le.AppendUint16(b, m.Phase), m.Sudden)
	b = pose.AppendWhole(binary.AppendVarint(b, int64(m.Update.Tick)), &m.Update.Pose)
	return wire.AppendBlob(b, m.Fields)
}

// Read reads the record, for a game with the given number of kinds.
func (m *Snapshot) Read(r *wire.Reader, kinds int) {
	m.Rate.Read(r)
	m.Generation, m.From = r.Generation(), r.Node()
	m.Kind, m.Owner, m.Space, m.Mount, m.Phase, m.Sudden = r.Below(kinds), r.ClientID(), r.Text(), r.EntityID(), r.Uint16(), r.Bool()
	m.Update, m.Fields = pose.Update{Tick: wire.Tick(r.Varint()), Pose: pose.ReadWhole(r)}, r.Blob()
	if m.Update.Tick < 0 {
		r.Fail(errors.New("a snapshot is from before the first tick"))
	}
}

// Move is an entity's pose on this tick, on all three axes whatever its kind sends.
type Move struct {
	ID wire.EntityID
	// Final marks a pose that every holder must get: at rest, asleep or teleported.
	Final bool
	Pose  pose.Pose
}

// AppendMove writes a Move. Most are along the ground, and those have a short form that keeps the rest of the previous pose.
func AppendMove(b []byte, id wire.EntityID, final bool, p, previous *pose.Pose) []byte {
	if p.Position[pose.Y] != previous.Position[pose.Y] || p.Velocity[pose.Y] != previous.Velocity[pose.Y] ||
		p.Rotation != previous.Rotation || p.Jumps != previous.Jumps {
		return pose.AppendWhole(wire.AppendBool(begin(b, OpMove, id), final), p)
	}
	const size = 28
	b = slices.Grow(b, size)[:len(b)+size]
	record := (*[size]byte)(b[len(b)-size:])
	record[0], record[9] = byte(OpFlatMove), 0
	if final {
		record[9] = 1
	}
	le.PutUint64(record[1:], uint64(id))
	le.PutUint32(record[10:], uint32(p.Position[pose.X]))
	le.PutUint32(record[14:], uint32(p.Position[pose.Z]))
	le.PutUint32(record[18:], uint32(p.Velocity[pose.X]))
	le.PutUint32(record[22:], uint32(p.Velocity[pose.Z]))
	le.PutUint16(record[26:], uint16(p.Yaw))
	return b
}

// Read reads the rest of the record, after ReadID. m.Pose must hold the previous pose.
func (m *Move) Read(r *wire.Reader, op Op) {
	m.Final = r.Byte() != 0
	if op == OpMove {
		m.Pose = pose.ReadWhole(r)
		return
	}
	position := r.Uint64()
	velocity := r.Uint64()
	p := &m.Pose
	p.Position[pose.X], p.Position[pose.Z] = int32(position), int32(position>>32)
	p.Velocity[pose.X], p.Velocity[pose.Z] = int32(velocity), int32(velocity>>32)
	p.Yaw = int32(r.Uint16())
}

// ReadID reads the entity that a record is about. Each of those has it first.
func ReadID(r *wire.Reader) wire.EntityID { return wire.EntityID(r.Uint64()) }

// ReadClient reads the client that a record is about.
func ReadClient(r *wire.Reader) wire.ClientID { return wire.ClientID(r.Uint64()) }

// AppendDrop says that an entity has despawned, or is no longer in a cell that the gateway watches.
func AppendDrop(b []byte, id wire.EntityID) []byte { return begin(b, OpDrop, id) }

// Rate is what an entity brings to the question of how often it is sent.
type Rate struct {
	ID             wire.EntityID
	Priority       relevance.Priority
	UpdateInterval uint8
}

// Append writes the record.
func (m Rate) Append(b []byte) []byte { return m.appendAs(b, OpRate) }

func (m Rate) appendAs(b []byte, op Op) []byte {
	return append(begin(b, op, m.ID), byte(m.Priority), m.UpdateInterval-1)
}

// Read reads the record.
func (m *Rate) Read(r *wire.Reader) {
	*m = Rate{ReadID(r), relevance.Priority(r.Byte() & 3), max(1, r.Byte()+1)}
}

// Event goes to the holders of an entity, or to the one named by To. With no entity, it simply goes to To.
type Event struct {
	ID      wire.EntityID
	To      wire.ClientID
	Message []byte
	// Traits, if there are any, are the entity's at the end of the tick that it was making up.
	Traits []byte
	// Range is a cosmetic event's, in metres, and is 0 for any other. It travels with the event, so two builds need not agree on it.
	Range float64
}

// Append writes the record.
func (m Event) Append(b []byte) []byte {
	b = wire.AppendID(begin(b, OpEvent, m.ID), m.To)
	b = wire.AppendBlob(b, m.Message)
	b = wire.AppendBlob(b, m.Traits)
	return binary.AppendUvarint(b, math.Float64bits(m.Range))
}

// Read reads the record.
func (m *Event) Read(r *wire.Reader) {
	*m = Event{ReadID(r), r.ClientID(), r.Blob(), r.Blob(), math.Float64frombits(r.Uvarint())}
}

// Handed is a worker's last word on an entity that it has sent to another. That one will follow with a Snapshot.
type Handed struct {
	ID wire.EntityID
	To wire.Node
	// Generation is the one that the Snapshot will have, and NextInput the first that the entity lacks.
	Generation wire.Generation
	NextInput  uint64
}

// Append writes the record.
func (m Handed) Append(b []byte) []byte {
	return wire.AppendUvarints(begin(b, OpHanded, m.ID), uint64(m.To), uint64(m.Generation), m.NextInput)
}

// Read reads the record.
func (m *Handed) Read(r *wire.Reader) { *m = Handed{ReadID(r), r.Node(), r.Generation(), r.Uvarint()} }

// AppendJoined says that the game has been told of a client.
func AppendJoined(b []byte, client wire.ClientID) []byte { return begin(b, OpJoined, client) }

// AppendAdopted answers a Join that asks. The memo is empty if the worker did not know the session.
func AppendAdopted(b []byte, client wire.ClientID, memo *Memo) []byte {
	return memo.Append(begin(b, OpAdopted, client))
}

// AppendEnded says that a session is over, and that its entities are put away. why is as in [Leave].
func AppendEnded(b []byte, client wire.ClientID, why string) []byte {
	return wire.AppendBlob(begin(b, OpEnded, client), why)
}

// Moved says that another gateway has a session.
type Moved struct {
	Client wire.ClientID
	Term   uint64
}

// Append writes the record.
func (m Moved) Append(b []byte) []byte {
	return wire.AppendUvarints(begin(b, OpMoved, m.Client), m.Term)
}

// Read reads the record.
func (m *Moved) Read(r *wire.Reader) { *m = Moved{ReadClient(r), r.Uvarint()} }

// Focus replaces the points that a client looks from, besides its avatar.
type Focus struct {
	Client wire.ClientID
	Space  string
	Points []geom.Vec3
}

// Append writes the record.
func (m Focus) Append(b []byte) []byte {
	return appendPoints(wire.AppendBlob(begin(b, OpFocus, m.Client), m.Space), m.Points)
}

// Read reads the record.
func (m *Focus) Read(r *wire.Reader) { *m = Focus{ReadClient(r), r.Text(), readPoints(r, nil)} }

// Outcome is how a command ended. The first three are what clients are told.
type Outcome uint8

// The outcomes.
const (
	Ran Outcome = iota
	Refused
	Unknown
	// Missed says that its target, or that of one before it in its batch, is not on this worker.
	Missed
)

// Result answers a command. Data is the reply, or the reason.
type Result struct {
	Client  wire.ClientID
	Number  uint64
	Outcome Outcome
	Data    []byte
}

// Append writes the record.
func (m Result) Append(b []byte) []byte {
	return wire.AppendBlob(wire.AppendUvarints(begin(b, OpResult, m.Client), m.Number, uint64(m.Outcome)), m.Data)
}

// Read reads the record.
func (m *Result) Read(r *wire.Reader) {
	*m = Result{ReadClient(r), r.Uvarint(), Outcome(r.Below(4)), r.Blob()}
}

// Kick ends a client's connection.
type Kick struct {
	Client wire.ClientID
	Reason string
}

// Append writes the record.
func (m Kick) Append(b []byte) []byte { return wire.AppendBlob(begin(b, OpKick, m.Client), m.Reason) }

// Read reads the record.
func (m *Kick) Read(r *wire.Reader) { *m = Kick{ReadClient(r), r.Text()} }
