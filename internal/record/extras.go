package record

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Carried is a struct that describes itself. Each of its fields adds to the entity's fields, or stands in for the one with its name.
type Carried struct{ Type, Data []byte }

// Append writes the struct.
func (c Carried) Append(b []byte) []byte {
	b = wire.AppendBlob(b, c.Type)
	return wire.AppendBlob(b, c.Data)
}

// ReadCarried reads what Append wrote.
func ReadCarried(r *wire.Reader) Carried { return Carried{Type: r.Blob(), Data: r.Blob()} }

// Ride is a rider's place on its mount.
type Ride struct {
	Mount         wire.EntityID
	FramePosition geom.Vec3
	FrameYaw      float64
	Position      geom.Vec3
	Yaw           float64
	Rotation      geom.Quat
}

func (ride *Ride) append(b []byte) []byte {
	b = wire.AppendID(b, ride.Mount)
	b = wire.AppendFloats(b, ride.FramePosition.X, ride.FramePosition.Y, ride.FramePosition.Z, ride.FrameYaw)
	b = wire.AppendFloats(b, ride.Position.X, ride.Position.Y, ride.Position.Z, ride.Yaw)
	return appendQuat(b, ride.Rotation)
}

func readRide(r *wire.Reader) *Ride {
	ride := &Ride{
		Mount:         r.EntityID(),
		FramePosition: readVector(r),
		FrameYaw:      r.Float(),
		Position:      readVector(r),
		Yaw:           r.Float(),
		Rotation:      readQuat(r),
	}
	if !ride.Position.Finite() || !ride.Rotation.Finite() || !isFinite(ride.Yaw) || !ride.FramePosition.Finite() || !isFinite(ride.FrameYaw) {
		r.Fail(errors.New("its place on its mount is not a number"))
	}
	return ride
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func appendKey(b []byte, e *Entity) []byte {
	b = wire.AppendBlob(b, e.Key)
	b = wire.AppendBool(b, e.Then != nil)
	if e.Then != nil {
		b = e.Then.Append(b)
	}
	return b
}

func readKey(r *wire.Reader, e *Entity, _ uint64) {
	e.Key = r.Text()
	if r.Bool() {
		e.Then = new(ReadValue(r))
	}
}

func (s Stamp) append(b []byte) []byte {
	b = wire.AppendVarints(b, s.Tick)
	return wire.AppendUvarints(b, uint64(s.Count), uint64(s.Worker))
}

func readStamp(r *wire.Reader) Stamp {
	return Stamp{Tick: r.Tick(), Count: uint32(r.Uvarint()), Worker: r.Node()}
}

// Answer is what an entity has said to an idempotency key.
type Answer struct {
	Key string
	// At is in Unix time.
	At     int64
	Failed bool
	// Undone says that no handler has run to its end, so that there is no harm in trying again.
	Undone bool
	// Reply has the error's text if the answer Failed.
	Reply Value
	// Question and Digest are the hashes of the message's layout and of its bytes. An answer of format 1 has neither, and its Reply has no layout.
	Question, Digest uint64
}

// AppendAnswers writes an entity's answers, as its record has them and as the store keeps them once it has despawned.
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

// ParseAnswers undoes AppendAnswers. It does not report damage: if the bytes are cut short, the last answer is incomplete.
func ParseAnswers(data []byte) []Answer {
	r := wire.NewReader(data)
	return readAnswers(&r, true)
}

func readAnswers(r *wire.Reader, withDigests bool) (answers []Answer) {
	for range r.Items() {
		a := Answer{Key: r.Text(), At: r.Varint(), Failed: r.Bool()}
		// An entity keeps its answers for a day, so they must not share the reader's memory.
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
