package protocol

import (
	"encoding/binary"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// checkScale makes a check blind to under a millimetre, or a thousandth of a radian, by which two processors may differ.
const checkScale = 1024

// Body is an avatar's exact pose.
type Body struct {
	Position geom.Vec3
	Yaw      float64
	Rotation geom.Quat
}

// Check is a digest of an avatar after an input. fields are the values of those that the client predicts.
// It is FNV-1a, folded to 16 bits, and has the input's number in it so that a collision does not last.
func Check(kind *schema.Kind, number uint16, body *Body, fields []byte) uint16 {
	p := &body.Position
	q := &body.Rotation
	numbers := append(make([]float64, 0, 7), p.X, p.Y, p.Z)
	switch kind.Rotation {
	case "yaw":
		numbers = append(numbers, body.Yaw)
	case "whole":
		numbers = append(numbers, q.X, q.Y, q.Z, q.W)
	}
	b := binary.LittleEndian.AppendUint16(make([]byte, 0, 2+7*4), number)
	for _, v := range numbers {
		b = binary.LittleEndian.AppendUint32(b, uint32(int64(math.Floor(v*checkScale+0.5))))
	}
	hash := uint32(2166136261)
	for _, part := range [...][]byte{b, fields} {
		for _, v := range part {
			hash = (hash ^ uint32(v)) * 16777619
		}
	}
	return uint16(hash ^ hash>>16)
}

// Correction is an avatar as it was after an input whose check was wrong.
type Correction struct {
	ID     wire.EntityID
	Number uint16
	Body   Body
	// Jumps counts its teleports, as in a pose.
	Jumps uint8
	// Fields holds the values of those in Mask.
	Mask   uint64
	Fields []byte
}

// Append writes the message.
func (m *Correction) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint16(wire.AppendID(append(b, MsgCorrection), m.ID), m.Number)
	p := m.Body.Position
	q := m.Body.Rotation
	b = wire.AppendFloats(b, p.X, p.Y, p.Z, m.Body.Yaw, q.X, q.Y, q.Z, q.W)
	return append(binary.AppendUvarint(append(b, m.Jumps), m.Mask), m.Fields...)
}

// Read reads the rest of the message, after its entity's id.
func (m *Correction) Read(r *wire.Reader) {
	m.Number = r.Uint16()
	m.Body = Body{geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()}, r.Float(), geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}}
	m.Jumps, m.Mask, m.Fields = r.Byte(), r.Uvarint(), r.Rest()
}
