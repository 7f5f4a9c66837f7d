package gateway

import (
	"math/bits"
	"slices"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// baselines is the newest update of each slot that a client is known to have. In a crowd at full rate nearly all are
// of one tick, so those are a set, and an acknowledgement costs a word for every 64 of them.
type baselines struct {
	// ackedTick is that of the newest packet known to have arrived with updates, and current the slots that it is the baseline of.
	ackedTick wire.Tick
	current   bitset
	older     []wire.Tick // for the other slots

	cargoes [connection.Window]*cargo // by packet
	spare   []*cargo
	// A packet from before trustFrom may name slots that have since changed hands.
	trustFrom wire.Tick
}

// cargo is the updates that a packet has carried: those made on its own tick, and the rest.
type cargo struct {
	tick  wire.Tick
	fresh bitset
	late  []lateUpdate
}

type lateUpdate struct {
	slot protocol.Slot
	lag  uint32
}

func (b *baselines) baseline(i int) wire.Tick {
	if b.current.has(i) {
		return b.ackedTick
	}
	return b.older[i]
}

func (b *baselines) newCargo(tick wire.Tick) (c *cargo) {
	if len(b.spare) == 0 {
		// Enough for a usual round trip, in one piece.
		const batch, late = 16, 8
		all := make([]cargo, batch)
		words := make(bitset, batch*cap(b.current))
		lates := make([]lateUpdate, batch*late)
		n := cap(b.current)
		b.spare = slices.Grow(b.spare, 2*batch)
		for i := range all {
			all[i].fresh = words[i*n : i*n : (i+1)*n]
			all[i].late = lates[i*late : i*late : (i+1)*late]
			b.spare = append(b.spare, &all[i])
		}
	}
	c = b.spare[len(b.spare)-1]
	b.spare = b.spare[:len(b.spare)-1]
	c.tick = tick
	c.fresh = append(c.fresh[:0], make(bitset, len(b.current))...)
	c.late = c.late[:0]
	return c
}

// each gives every update of a cargo, with its tick.
func (c *cargo) each(do func(slot int, tick wire.Tick)) {
	for slot := range c.fresh.all() {
		do(slot, c.tick)
	}
	for _, u := range c.late {
		do(int(u.slot), c.tick-wire.Tick(u.lag))
	}
}

// settle makes baselines of the updates that arrived, and has those that were lost made good.
func (l *lane) settle(c *Client) {
	for _, verdict := range c.conn.Verdicts() {
		if !verdict.Arrived {
			l.lost++
		}
		cargo := c.cargoes[verdict.Seq%connection.Window]
		if cargo == nil {
			continue
		}
		if verdict.Arrived && cargo.tick >= c.trustFrom {
			c.arrived(cargo)
		} else {
			cargo.each(func(i int, tick wire.Tick) {
				if c.slots[i].entity != 0 && c.baseline(i) < tick {
					c.pending.set(i)
				}
			})
		}
		// One that the view has outgrown is let go.
		c.cargoes[verdict.Seq%connection.Window] = nil
		if cap(cargo.fresh) >= cap(c.current) {
			c.spare = append(c.spare, cargo)
		}
	}
	c.confirm()
}

func (b *baselines) arrived(c *cargo) {
	if c.tick < b.ackedTick {
		c.each(func(i int, tick wire.Tick) { b.older[i] = max(b.older[i], tick) })
		return
	}
	for word, was := range b.current {
		var fresh uint64
		if word < len(c.fresh) {
			fresh = c.fresh[word]
		}
		if c.tick == b.ackedTick {
			fresh |= was
		}
		for out := was &^ fresh; out != 0; out &= out - 1 {
			b.older[word<<6|bits.TrailingZeros64(out)] = b.ackedTick
		}
		b.current[word] = fresh
	}
	b.ackedTick = c.tick
	for _, u := range c.late {
		b.older[u.slot] = max(b.older[u.slot], c.tick-wire.Tick(u.lag))
	}
}
