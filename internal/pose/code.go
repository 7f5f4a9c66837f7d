package pose

import (
	"math/bits"

	"github.com/throng/throng/internal/wire"
)

const (
	// MaxAge is the most ticks that a baseline may be older than the update coded against it.
	MaxAge = 1<<16 - 1
	// MaxCodeBytes bounds the length of a code.
	MaxCodeBytes = 104
)

// The orders of the Golomb codes: about the width of the usual error.
const (
	yawOrder      = 5
	velocityOrder = 4
	climbOrder    = 2
	rotationOrder = 4
	wholeOrder    = 12
)

// Code is a pose as the error of a prediction from an older pose, its baseline. It can be read without
// knowing the entity or the baseline, so a code that cannot be used does not hide the codes behind it.
type Code Pose

// travel returns how far a velocity goes in age ticks.
func travel(velocity int32, age int) int32 {
	return int32((int64(velocity)*int64(age) + VelocityScale/2) >> 4)
}

// Diff returns the code of p against a baseline that is age ticks older. For a whole pose, the
// baseline is the zero Pose and the age is 0.
func Diff(p, baseline *Pose, age int) (c Code) {
	combine((*Pose)(&c), p, baseline, age, -1)
	c.Yaw = shortArc(c.Yaw, Turn)
	return c
}

// Apply undoes Diff.
func (c *Code) Apply(baseline *Pose, age int) (p Pose) {
	combine(&p, (*Pose)(c), baseline, age, 1)
	p.Yaw &= Turn - 1
	return p
}

// combine gives a + sign×b, with b carried on for age ticks. Overflow wraps, and unwraps again at the other end.
func combine(to, a, b *Pose, age int, sign int32) {
	for i := range b.Position {
		to.Position[i] = a.Position[i] + sign*(b.Position[i]+travel(b.Velocity[i], age))
		to.Velocity[i] = a.Velocity[i] + sign*b.Velocity[i]
	}
	for i := range b.Rotation {
		to.Rotation[i] = a.Rotation[i] + sign*b.Rotation[i]
	}
	to.Yaw = a.Yaw + sign*b.Yaw
	to.Jumps = a.Jumps + uint8(sign)*b.Jumps
}

// The parts that a code may have besides X and Z.
const (
	turned = 1 << iota
	climbed
	tilted
	jumped
	partBits = iota
)

func (c *Code) parts() (parts uint64) {
	if c.Yaw|c.Velocity[X]|c.Velocity[Z] != 0 {
		parts |= turned
	}
	if c.Position[Y]|c.Velocity[Y] != 0 {
		parts |= climbed
	}
	if c.Rotation != [4]int32{} {
		parts |= tilted
	}
	if c.Jumps != 0 {
		parts |= jumped
	}
	return parts
}

// positionOrder grows with age, as the error does: quickly after a turn, and otherwise only by the
// rounding of the velocity.
func positionOrder(age int, parts uint64) uint {
	switch {
	case age == 0:
		return wholeOrder
	case parts&turned != 0:
		return uint(min(bits.Len(uint(age)), 7))
	}
	return uint(min(bits.Len(uint(age>>5)), 2))
}

// Write writes the code. The age itself is the caller's to convey.
func (c *Code) Write(w *wire.BitWriter, age int) {
	parts := c.parts()
	w.PutBool(parts == 0)
	if parts != 0 {
		w.Put(parts, partBits)
	}
	order := positionOrder(age, parts)
	w.PutSigned(c.Position[X], order)
	w.PutSigned(c.Position[Z], order)
	if parts&turned != 0 {
		w.PutSigned(c.Yaw, yawOrder)
		w.PutSigned(c.Velocity[X], velocityOrder)
		w.PutSigned(c.Velocity[Z], velocityOrder)
	}
	if parts&climbed != 0 {
		w.PutSigned(c.Position[Y], order)
		w.PutSigned(c.Velocity[Y], climbOrder)
	}
	if parts&tilted != 0 {
		for _, v := range c.Rotation {
			w.PutSigned(v, rotationOrder)
		}
	}
	if parts&jumped != 0 {
		w.Put(uint64(c.Jumps), 8)
	}
}

// ReadCode reads what Write wrote.
func ReadCode(r *wire.BitReader, age int) (c Code) {
	var parts uint64
	if !r.Bool() {
		parts = r.Get(partBits)
	}
	order := positionOrder(age, parts)
	c.Position[X] = r.Signed(order)
	c.Position[Z] = r.Signed(order)
	if parts&turned != 0 {
		c.Yaw = r.Signed(yawOrder)
		c.Velocity[X] = r.Signed(velocityOrder)
		c.Velocity[Z] = r.Signed(velocityOrder)
	}
	if parts&climbed != 0 {
		c.Position[Y] = r.Signed(order)
		c.Velocity[Y] = r.Signed(climbOrder)
	}
	if parts&tilted != 0 {
		for i := range c.Rotation {
			c.Rotation[i] = r.Signed(rotationOrder)
		}
	}
	if parts&jumped != 0 {
		c.Jumps = uint8(r.Get(8))
	}
	return c
}

// AppendWhole appends p's code against no baseline, padded to whole bytes, as a blob.
func AppendWhole(b []byte, p *Pose) []byte {
	var buf [MaxCodeBytes + 8]byte
	w := wire.NewBitWriter(buf[:])
	c := Diff(p, &Pose{}, 0)
	c.Write(&w, 0)
	return wire.AppendBlob(b, w.Bytes())
}

// ReadWhole reads what AppendWhole wrote.
func ReadWhole(r *wire.Reader) Pose {
	bits := wire.NewBitReader(r.Blob())
	c := ReadCode(&bits, 0)
	if err := bits.Err(); err != nil {
		r.Fail(err)
	}
	return c.Apply(&Pose{}, 0)
}
