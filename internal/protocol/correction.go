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

// Check is a digest of an avatar after an input. fields holds the values of the fields that the client predicts.
// The digest is FNV-1a, folded to 16 bits. It has the input's number in it so that a collision does not last.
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
	// Jumps counts the avatar's teleports, as in a pose.
	Jumps uint8
	// Mask has a bit for each field that is corrected, and Fields holds those fields' values.
	Mask   uint64
	Fields []byte
}

// Append writes the message.
func (m *Correction) Append(b []byte) []byte {
	b = append(b, MsgCorrection)
	b = wire.AppendID(b, m.ID)
	b = binary.LittleEndian.AppendUint16(b, m.Number)
	p := m.Body.Position
	q := m.Body.Rotation
	b = wire.AppendFloats(b, p.X, p.Y, p.Z, m.Body.Yaw, q.X, q.Y, q.Z, q.W)
	b = append(b, m.Jumps)
	b = binary.AppendUvarint(b, m.Mask)
	return append(b, m.Fields...)
}

// Read reads the rest of the message, after its entity's id.
func (m *Correction) Read(r *wire.Reader) {
	m.Number = r.Uint16()
	m.Body.Position = geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()}
	m.Body.Yaw = r.Float()
	m.Body.Rotation = geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}
	m.Jumps = r.Byte()
	m.Mask = r.Uvarint()
	m.Fields = r.Rest()
}
