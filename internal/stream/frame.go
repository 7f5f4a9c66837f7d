package stream

import (
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// Frame is what an [Input] record carries: one of a client's inputs, once its gateway has checked and bounded it.
type Frame struct {
	Action, Message []byte
	// View is the time to rewind to, if Compensated.
	View        pose.Time
	Compensated bool
	// Number is the low bits of the client's own, and goes with Check and Mask if it is Predicted.
	Predicted     bool
	Number, Check uint16
	Mask          uint64
	// Unheld are the entities that the action names, and that the client does not hold.
	Unheld    []wire.EntityID
	Sightings []Sighting
}

// Sighting is an entity as the client drew it.
type Sighting struct {
	ID       wire.EntityID
	Kind     int
	Time     pose.Time
	Position geom.Vec3
	Rotation geom.Quat
}

// Append writes the frame.
func (m *Frame) Append(b []byte) []byte {
	b = wire.AppendBool(wire.AppendVarints(wire.AppendBlob(wire.AppendBlob(b, m.Action), m.Message), m.View), m.Compensated)
	b = wire.AppendUvarints(wire.AppendBool(b, m.Predicted), uint64(m.Number), uint64(m.Check), m.Mask, uint64(len(m.Unheld)))
	for _, id := range m.Unheld {
		b = wire.AppendID(b, id)
	}
	for _, s := range m.Sightings {
		b = wire.AppendVarints(wire.AppendUvarints(b, uint64(s.ID), uint64(s.Kind)), s.Time)
		b = wire.AppendFloats(b, s.Position.X, s.Position.Y, s.Position.Z, s.Rotation.X, s.Rotation.Y, s.Rotation.Z, s.Rotation.W)
	}
	return b
}

// Read reads the frame, which is all that r has, for a game with the given number of kinds. It reuses m's slices.
func (m *Frame) Read(r *wire.Reader, kinds int) {
	*m = Frame{r.Blob(), r.Blob(), pose.Time(r.Varint()), r.Bool(), r.Bool(), uint16(r.Uvarint()), uint16(r.Uvarint()), r.Uvarint(), m.Unheld[:0], m.Sightings[:0]}
	for range r.Items() {
		m.Unheld = append(m.Unheld, r.EntityID())
	}
	for r.Len() > 0 {
		m.Sightings = append(m.Sightings, Sighting{
			wire.EntityID(r.Uvarint()), r.Below(kinds), pose.Time(r.Varint()),
			geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()}, geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()},
		})
	}
}

// Advice is a whole message for a client about its inputs. It replaces any of the same type that is still waiting.
type Advice struct {
	Client  wire.ClientID
	Message []byte
}

// Append writes the record.
func (m Advice) Append(b []byte) []byte {
	return wire.AppendBlob(begin(b, OpAdvice, m.Client), m.Message)
}

// Read reads the record.
func (m *Advice) Read(r *wire.Reader) { *m = Advice{ReadClient(r), r.Blob()} }
