package record

import (
	"encoding/binary"
	"errors"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Extras are the parts of a record that most entities lack.
type Extras struct {
	// Carried is what other builds have given the entity, and the one that wrote it did not know.
	Carried Carried
	// Remainder is how format 1 had that: all the fields, as a build with more of them last had them.
	Remainder *Value

	// Key is the entity's only once Then is nil. Until then it has only asked for that. Then is zero if its message has been dropped.
	Key     string
	Then    *Value
	Answers []Answer
	Ride    *Ride
	Era     Stamp

	// Shelved says that it has been put away before. Unborn and Ending say that its OnSpawn or its OnDespawn is due.
	Shelved, Unborn, Ending bool
	// Offline says that its player is away. Leaving says that this one has just gone, and that it stays for LeavesIn.
	Offline, Leaving bool
	LeavesIn         int64
	// CallsLeftOn is the worker that has its earlier calls, or 0.
	CallsLeftOn wire.Node
}

// Carried is a struct that describes itself. Each of its fields adds to the entity's, or stands in for the one with its name.
type Carried struct{ Type, Data []byte }

// Ride is a rider's place on its mount.
type Ride struct {
	Mount         wire.EntityID
	FramePosition geom.Vec3
	FrameYaw      float64
	Position      geom.Vec3
	Yaw           float64
	Rotation      geom.Quat
}

// Answer is what an entity has said to an idempotency key.
type Answer struct {
	Key string
	// At is in Unix time.
	At     int64
	Failed bool
	// Undone says that no handler has run to its end, so that there is no harm in trying again.
	Undone bool
	// Reply has the error's text if it Failed.
	Reply Value
	// Question and Digest are the hashes of the message's layout and of its bytes. An answer of format 1 has neither, and its Reply no layout.
	Question, Digest uint64
}

// The flags say which extras follow, in this order.
const (
	hasRemainder = 1 << iota
	hasKey
	hasAnswers
	hasRide
	isShelved
	isUnborn
	isEnding
	hasDigests
	hasEra
	isOffline
	isLeaving
	hasCallsLeft
	hasCarried
	allExtras = 1<<iota - 1
)

func (x *Extras) flags() (flags uint64) {
	for flag, has := range [...]bool{
		x.Remainder != nil, x.Key != "", len(x.Answers) > 0, x.Ride != nil, x.Shelved, x.Unborn, x.Ending, len(x.Answers) > 0,
		x.Era != Stamp{}, x.Offline, x.Leaving, x.CallsLeftOn != 0, x.Carried.Type != nil,
	} {
		if has {
			flags |= 1 << flag
		}
	}
	return flags
}

func (x *Extras) appendExtras(b []byte) []byte {
	flags := x.flags()
	b = wire.AppendUvarints(b, flags)
	if flags&hasRemainder != 0 {
		b = x.Remainder.Append(b)
	}
	if flags&hasKey != 0 {
		b = wire.AppendBlob(b, x.Key)
		b = wire.AppendBool(b, x.Then != nil)
		if x.Then != nil {
			b = x.Then.Append(b)
		}
	}
	if flags&hasAnswers != 0 {
		b = AppendAnswers(b, x.Answers)
	}
	if flags&hasRide != 0 {
		b = x.Ride.append(b)
	}
	if flags&hasEra != 0 {
		b = wire.AppendVarints(b, x.Era.Tick)
		b = wire.AppendUvarints(b, uint64(x.Era.Count), uint64(x.Era.Worker))
	}
	if flags&isLeaving != 0 {
		b = wire.AppendVarints(b, x.LeavesIn)
	}
	if flags&hasCallsLeft != 0 {
		b = wire.AppendUvarints(b, uint64(x.CallsLeftOn))
	}
	if flags&hasCarried != 0 {
		b = wire.AppendBlob(b, x.Carried.Type)
		b = wire.AppendBlob(b, x.Carried.Data)
	}
	return b
}

func (x *Extras) readExtras(r *wire.Reader) {
	flags := r.Below(allExtras + 1)
	x.Shelved = flags&isShelved != 0
	x.Unborn = flags&isUnborn != 0
	x.Ending = flags&isEnding != 0
	x.Offline = flags&isOffline != 0
	x.Leaving = flags&isLeaving != 0
	if flags&hasRemainder != 0 {
		x.Remainder = new(ReadValue(r))
	}
	if flags&hasKey != 0 {
		x.Key = r.Text()
		if r.Bool() {
			x.Then = new(ReadValue(r))
		}
	}
	if flags&hasAnswers != 0 {
		x.Answers = readAnswers(r, flags&hasDigests != 0)
	}
	if flags&hasRide != 0 {
		x.Ride = readRide(r)
	}
	if flags&hasEra != 0 {
		x.Era = Stamp{r.Tick(), uint32(r.Uvarint()), r.Node()}
	}
	if flags&isLeaving != 0 {
		x.LeavesIn = r.Varint()
	}
	if flags&hasCallsLeft != 0 {
		x.CallsLeftOn = r.Node()
	}
	if flags&hasCarried != 0 {
		x.Carried = Carried{r.Blob(), r.Blob()}
	}
}

func (ride *Ride) append(b []byte) []byte {
	b = wire.AppendID(b, ride.Mount)
	b = wire.AppendFloats(b, ride.FramePosition.X, ride.FramePosition.Y, ride.FramePosition.Z, ride.FrameYaw)
	b = wire.AppendFloats(b, ride.Position.X, ride.Position.Y, ride.Position.Z, ride.Yaw)
	return appendQuat(b, ride.Rotation)
}

func readRide(r *wire.Reader) *Ride {
	ride := &Ride{r.EntityID(), readVector(r), r.Float(), readVector(r), r.Float(), readQuat(r)}
	if !ride.Position.Finite() || !ride.Rotation.Finite() || ride.Yaw*0 != 0 {
		r.Fail(errors.New("its place on its mount is not a number"))
	}
	return ride
}

// AppendAnswers writes an entity's answers, as its record has them and as its bequest does.
func AppendAnswers(b []byte, answers []Answer) []byte {
	b = wire.AppendUvarints(b, uint64(len(answers)))
	for _, a := range answers {
		b = wire.AppendBlob(b, a.Key)
		b = wire.AppendVarints(b, a.At)
		b = wire.AppendBool(b, a.Failed)
		b = wire.AppendBlob(b, a.Reply.Data)
		for _, hash := range [...]uint64{a.Reply.Layout, a.Question, a.Digest} {
			b = binary.LittleEndian.AppendUint64(b, hash)
		}
		b = wire.AppendBool(b, a.Undone)
	}
	return b
}

// ParseAnswers undoes AppendAnswers.
func ParseAnswers(data []byte) []Answer {
	r := wire.NewReader(data)
	return readAnswers(&r, true)
}

func readAnswers(r *wire.Reader, withDigests bool) (answers []Answer) {
	for range r.Items() {
		a := Answer{Key: r.Text(), At: r.Varint(), Failed: r.Bool()}
		// An entity keeps its answers for a day.
		a.Reply.Data = append([]byte(nil), r.Blob()...)
		if withDigests {
			a.Reply.Layout = r.Uint64()
			a.Question = r.Uint64()
			a.Digest = r.Uint64()
			a.Undone = r.Bool()
		}
		answers = append(answers, a)
	}
	return answers
}
