package ability

import (
	"errors"

	"github.com/throng/throng/internal/wire"
)

// repeatOrder is that of the codes of a repeat's numbers, which are mostly 0 or close to it.
const repeatOrder = 2

// chain is the last cast, against which the next of a channel is written. Each of its numbers is expected to
// change as it did the time before.
type chain struct {
	last   Cast
	packed packed
	steps  [6]int64
	linked bool
}

// follow returns the cast that comes some ticks after the last, but for its place and its way.
func (c *chain) follow(gap, spawnShift int64) Cast {
	m := c.last
	m.Seed = after(m.Seed)
	m.ServerTick = m.ServerTick + gap
	m.SpawnTick = m.SpawnTick + gap + spawnShift
	return m
}

func (c *chain) advance(m *Cast, p *packed) {
	for i, number := range p.numbers {
		c.steps[i] = number - c.packed.numbers[i]
	}
	c.last, c.packed = *m, *p
}

func (c *chain) appendRepeat(b []byte, m *Cast, p *packed) (_ []byte, repeats bool) {
	const furthest = 1 << 16
	gap := m.ServerTick - c.last.ServerTick
	want := c.follow(gap, 0)
	if !c.linked || gap < 0 || gap > maxGap || p.largest != c.packed.largest ||
		m.Ability != want.Ability || m.Seed != want.Seed || m.Mode != want.Mode || m.Target != want.Target || m.Requested != want.Requested {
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
	return append(append(b, aRepeat|byte(gap)<<gapShift), w.Bytes()...), true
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
	m := c.follow(int64(header>>gapShift), int64(bits.Signed(repeatOrder)))
	endBits(r, &bits)
	m.unpack(&p)
	c.advance(&m, &p)
	return m
}
