package ability

import (
	"errors"

	"github.com/throng/throng/internal/wire"
)

// repeatOrder is the order of the variable-length codes for a repeat's numbers, which are mostly 0 or close to it.
const repeatOrder = 2

// chain is the last cast, against which a channel's next cast is written. Each of the cast's numbers is expected to
// change as it did the time before.
type chain struct {
	last   Cast
	packed packed
	steps  [6]int64 // How each number changed last time.
	linked bool     // There is a last cast to build on.
}

// follow returns the cast that comes some ticks after the last, apart from its pose.
func (c *chain) follow(gap, spawnShift int64) Cast {
	m := c.last
	m.Seed = seedAfter(m.Seed)
	m.ServerTick += gap
	m.SpawnTick += gap + spawnShift
	return m
}

func (c *chain) advance(m *Cast, p *packed) {
	for i, number := range p.numbers {
		c.steps[i] = number - c.packed.numbers[i]
	}
	c.last = *m
	c.packed = *p
}

// sameUse reports whether two casts differ in nothing but their ticks and their poses.
func sameUse(a, b *Cast) bool {
	return a.Ability == b.Ability && a.Seed == b.Seed && a.Mode == b.Mode && a.Target == b.Target && a.Requested == b.Requested
}

// appendRepeat writes a cast as a change from the last. If the cast differs too much for that, it writes nothing.

func (c *chain) appendRepeat(b []byte, m *Cast, p *packed) (_ []byte, repeats bool) {
	const furthest = 1 << 16
	gap := m.ServerTick - c.last.ServerTick
	want := c.follow(gap, 0)
	followsClosely := c.linked && gap >= 0 && gap <= maxGap
	if !followsClosely || p.largest != c.packed.largest || !sameUse(m, &want) {
		return b, false
	}
	misses := [7]int64{6: m.SpawnTick - want.SpawnTick}
	for i, number := range p.numbers {
		misses[i] = number - c.packed.numbers[i] - c.steps[i]
	}
	var buf [48]byte
	w := wire.NewBitWriter(buf[:])
	for _, miss := range misses {
		if miss < -furthest || miss > furthest {
			return b, false
		}
		w.PutSigned(int32(miss), repeatOrder)
	}
	c.advance(m, p)
	b = append(b, sortRepeat|byte(gap)<<gapShift)
	return append(b, w.Bytes()...), true
}

func (c *chain) readRepeat(r *wire.Reader, header byte) Cast {
	if !c.linked {
		r.Fail(errors.New("it repeats a cast that has not come"))
	}
	bits := wire.NewBitReader(r.Peek())
	p := c.packed
	for i := range p.numbers {
		p.numbers[i] += c.steps[i] + int64(bits.Signed(repeatOrder))
	}
	spawnShift := int64(bits.Signed(repeatOrder))
	m := c.follow(int64(header>>gapShift), spawnShift)
	endBits(r, &bits)
	m.unpack(&p)
	c.advance(&m, &p)
	return m
}
