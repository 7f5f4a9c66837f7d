package record

import (
	"reflect"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// State is the part of an entity's record that a live entity holds in the very same form. A worker copies it whole, so whatever
// is in it is saved, handed over, and put back when a run is undone.
//
// To give entities a new piece of state, add a field here, and a row for it at the end of extras below.
// An earlier release cannot read that row, so store.Format must have risen since the last release.
type State struct {
	// Account is the one that the entity is stored under while its player is away.
	Account string
	// Rotation is zero when the entity's yaw says it all.
	Rotation geom.Quat
	// LastTimer is the number of the last timer or job that the entity has set.
	LastTimer uint32
	// Key is the key that the entity has, or has asked for.
	Key string
	// Answers are what the entity has said to idempotency keys.
	Answers []Answer
	// Shelved says that the store has a row for the entity, since it has been put away before.
	Shelved bool
	// CallsLeftOn is the worker that last stored the entity, and so has its earlier calls. It is 0 once the entity has made another call.
	CallsLeftOn wire.Node
}

// IsZero reports whether the state is empty, as it is for most entities.
func (s *State) IsZero() bool { return reflect.ValueOf(s).Elem().IsZero() }

// extra is a part of a record that most entities lack. A record has a flag for each, and then the bytes of those whose flags are set.
type extra struct {
	has func(e *Entity) bool
	// write is nil if the flag says it all.
	write func(b []byte, e *Entity) []byte
	read  func(r *wire.Reader, e *Entity, flags uint64)
}

// digestsFlag says that the answers have digests. Those of format 1 have none.
const digestsFlag = 7

// extras are in the order of their flags. Stored worlds depend on that order, so a row is never moved or taken out.
var extras = [...]extra{
	{
		has:   func(e *Entity) bool { return e.Remainder != nil },
		write: func(b []byte, e *Entity) []byte { return e.Remainder.Append(b) },
		read:  func(r *wire.Reader, e *Entity, _ uint64) { e.Remainder = new(ReadValue(r)) },
	},
	{
		has:   func(e *Entity) bool { return e.Key != "" },
		write: appendKey,
		read:  readKey,
	},
	{
		has:   func(e *Entity) bool { return len(e.Answers) > 0 },
		write: func(b []byte, e *Entity) []byte { return AppendAnswers(b, e.Answers) },
		read:  func(r *wire.Reader, e *Entity, flags uint64) { e.Answers = readAnswers(r, flags&(1<<digestsFlag) != 0) },
	},
	{
		has:   func(e *Entity) bool { return e.Ride != nil },
		write: func(b []byte, e *Entity) []byte { return e.Ride.append(b) },
		read:  func(r *wire.Reader, e *Entity, _ uint64) { e.Ride = readRide(r) },
	},
	{
		has:  func(e *Entity) bool { return e.Shelved },
		read: func(_ *wire.Reader, e *Entity, _ uint64) { e.Shelved = true },
	},
	{
		has:  func(e *Entity) bool { return e.Unborn },
		read: func(_ *wire.Reader, e *Entity, _ uint64) { e.Unborn = true },
	},
	{
		has:  func(e *Entity) bool { return e.Ending },
		read: func(_ *wire.Reader, e *Entity, _ uint64) { e.Ending = true },
	},
	digestsFlag: {
		has:  func(e *Entity) bool { return len(e.Answers) > 0 },
		read: func(*wire.Reader, *Entity, uint64) {},
	},
	{
		has:   func(e *Entity) bool { return e.Era != Stamp{} },
		write: func(b []byte, e *Entity) []byte { return e.Era.append(b) },
		read:  func(r *wire.Reader, e *Entity, _ uint64) { e.Era = readStamp(r) },
	},
	{
		has:  func(e *Entity) bool { return e.Offline },
		read: func(_ *wire.Reader, e *Entity, _ uint64) { e.Offline = true },
	},
	{
		has:   func(e *Entity) bool { return e.Leaving },
		write: func(b []byte, e *Entity) []byte { return wire.AppendVarints(b, e.LeavesIn) },
		read: func(r *wire.Reader, e *Entity, _ uint64) {
			e.Leaving = true
			e.LeavesIn = r.Varint()
		},
	},
	{
		has:   func(e *Entity) bool { return e.CallsLeftOn != 0 },
		write: func(b []byte, e *Entity) []byte { return wire.AppendUvarints(b, uint64(e.CallsLeftOn)) },
		read:  func(r *wire.Reader, e *Entity, _ uint64) { e.CallsLeftOn = r.Node() },
	},
	{
		has:   func(e *Entity) bool { return e.Carried.Type != nil },
		write: func(b []byte, e *Entity) []byte { return e.Carried.Append(b) },
		read:  func(r *wire.Reader, e *Entity, _ uint64) { e.Carried = ReadCarried(r) },
	},
}

func (e *Entity) appendExtras(b []byte) []byte {
	var flags uint64
	for i := range extras {
		if extras[i].has(e) {
			flags |= 1 << i
		}
	}
	b = wire.AppendUvarints(b, flags)
	for i := 0; flags>>i != 0; i++ {
		if flags&(1<<i) != 0 && extras[i].write != nil {
			b = extras[i].write(b, e)
		}
	}
	return b
}

// readExtras fails the reader at a flag that this build lacks. An extra has no length, so an unknown one cannot be skipped.
func (e *Entity) readExtras(r *wire.Reader) {
	flags := uint64(r.Below(1 << len(extras)))
	for i := range extras {
		if flags&(1<<i) != 0 {
			extras[i].read(r, e, flags)
		}
	}
}
