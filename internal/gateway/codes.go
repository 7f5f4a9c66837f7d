package gateway

import (
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// ways is how many baselines of one entity the cache can hold at once. Being prime, it keeps apart both
// neighbouring ages and the usual divisors.
const ways = 7

// codes caches, for one Step, each entity's latest update as coded against each baseline in use.
// So an update is encoded once, and only copied for each client.
type codes struct {
	ways  [ways][]code // by age, then by ref
	stamp uint32
	long  []byte // the codes that do not fit in a word
}

type code struct {
	bits uint64 // or for a long one, where it starts
	// key is the Step's stamp and the age that was asked for.
	key uint32
	// age is the one that was used: 0 for a whole pose.
	age    uint16
	length uint16
}

// ageBits holds every age up to one beyond pose.MaxAge.
const ageBits = 17

func (cs *codes) reset(step uint64, entities int) {
	cs.stamp, cs.long = uint32(step<<ageBits), cs.long[:0]
	for i, way := range &cs.ways {
		// The stamp is about to repeat.
		if cs.stamp == 0 {
			clear(way)
		}
		cs.ways[i] = append(way, make([]code, entities-len(way))...)
	}
}

func (cs *codes) slot(at ref, age uint64) *code { return &cs.ways[age%ways][at] }

func (cs *codes) holds(c *code, age uint64) bool { return c.key == cs.stamp|uint32(age) }

// make codes the latest update against the one made age ticks before, or whole if that one is no longer kept.
func (cs *codes) make(c *code, h *history, age uint64) {
	*c = code{key: cs.stamp | uint32(age)}
	latest, baseline := h.latest(), &pose.Pose{}
	if found := h.find(latest.Tick - wire.Tick(age)); found != nil && age <= pose.MaxAge {
		baseline, c.age = found, uint16(age)
	}
	start := len(cs.long)
	cs.long = slices.Grow(cs.long, pose.MaxCodeBytes+8)
	buf := cs.long[start:cap(cs.long)]
	w, diff := wire.NewBitWriter(buf), pose.Diff(&latest.Pose, baseline, int(c.age))
	diff.Write(&w, int(c.age))
	if c.length = uint16(w.Len()); c.length <= wire.MaxPut {
		c.bits = binary.LittleEndian.Uint64(buf) & (1<<c.length - 1)
	} else {
		c.bits, cs.long = uint64(start), cs.long[:start+len(w.Bytes())+8]
	}
}

func (cs *codes) write(c *code, w *wire.BitWriter) {
	if c.length <= wire.MaxPut {
		w.Put(c.bits, uint(c.length))
	} else {
		w.PutBits(cs.long[c.bits:], uint(c.length))
	}
}
