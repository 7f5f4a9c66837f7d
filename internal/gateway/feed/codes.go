package feed

import (
	"encoding/binary"
	"slices"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// ways is how many baselines of one entity the cache can hold at once. Being prime, it keeps apart both
// neighbouring ages and the usual divisors.
const ways = 7

// codes caches, for one Step, each entity's latest update as coded against each baseline in use.
// So an update is encoded once, and only copied for each client.
type codes struct {
	ways  [ways][]code // by age, then by replica.Ref
	stamp uint32
	long  []byte // the codes that do not fit in a word

	// plain has, for each of the shortest ages and by replica.Ref, the short codes of the updates made on this tick.
	plain [plainAges][]plainCode
	// kept points to the plain codes that are set, so that reset can clear them.
	kept []*plainCode
	// demand counts the updates that were wanted at each of those ages.
	demand [plainAges]int
}

type code struct {
	bits uint64 // or for a long one, where it starts
	// tag is the Step's stamp and the age that was asked for.
	tag uint32
	// age is the one that was used: 0 for a whole pose.
	age    uint16
	length uint16
}

// stampShift is above every age up to one beyond pose.MaxAge.
const stampShift = 17

// plainCode is all of an update that follows the last slot's and has the usual timing, or 0. It is small so that
// a whole crowd's stay in the processor's nearest cache.
type plainCode uint32

const (
	plainAges  = 32
	lengthBits = 5
	plainBits  = 32 - lengthBits
)

func (c plainCode) bits() uint64 { return uint64(c >> lengthBits) }

func (c plainCode) length() uint { return uint(c & (1<<lengthBits - 1)) }

// reset empties the cache for a new Step.
func (cs *codes) reset(step uint64, entities int) {
	cs.stamp = uint32(step << stampShift)
	cs.long = cs.long[:0]
	for _, c := range cs.kept {
		*c = 0
	}
	cs.kept = cs.kept[:0]
	for i, way := range &cs.ways {
		// The stamp is about to repeat.
		if cs.stamp == 0 {
			clear(way)
		}
		cs.ways[i] = append(way, make([]code, entities-len(way))...)
	}
}

// plainOf returns the plain codes of an age, or nil if it has none.
func (cs *codes) plainOf(age wire.Tick, wanted int) []plainCode {
	if age <= 0 || age >= plainAges {
		return nil
	}
	cs.demand[age] += wanted
	cs.plain[age] = append(cs.plain[age], make([]plainCode, len(cs.ways[0])-len(cs.plain[age]))...)
	return cs.plain[age]
}

// prepare makes the plain codes of the ages that were much wanted in the last Step. That fetches each entity's history
// once, where making them as they are asked for would fetch it for each age.
func (cs *codes) prepare(frame *replica.Frame) {
	ages := make([]uint32, 0, plainAges)
	for age, demand := range cs.demand {
		if demand > 2*len(frame.WithNews) {
			ages = append(ages, uint32(age))
			cs.plainOf(wire.Tick(age), 0)
		}
	}
	clear(cs.demand[:])
	if len(ages) == 0 {
		return
	}
	for _, at := range frame.WithNews {
		if frame.Motions[at].Tick != frame.Tick {
			continue
		}
		for _, age := range ages {
			c := cs.get(frame.Entities, at, age)
			if uint32(c.age) == age {
				cs.keepPlain(cs.plain[age], at, c)
			}
		}
	}
}

// keepPlain keeps a code as a plain one, if it is short enough.
func (cs *codes) keepPlain(plain []plainCode, at replica.Ref, c *code) {
	if c.length < plainBits && plain[at] == 0 {
		plain[at] = plainCode((c.bits<<1|1)<<lengthBits | uint64(c.length+1))
		cs.kept = append(cs.kept, &plain[at])
	}
}

// get returns an entity's latest update, coded against the one made age ticks before it, or whole if that
// one is no longer kept.
func (cs *codes) get(entities []*replica.Entity, at replica.Ref, age uint32) *code {
	c := &cs.ways[age%ways][at]
	if c.tag != cs.stamp|age {
		cs.make(c, &entities[at].History, age)
	}
	return c
}

func (cs *codes) make(c *code, h *pose.History, age uint32) {
	*c = code{tag: cs.stamp | age}
	latest := h.Latest()
	baseline := &pose.Pose{}
	if found := h.Find(latest.Tick - wire.Tick(age)); found != nil && age <= pose.MaxAge {
		baseline = &found.Pose
		c.age = uint16(age)
	}
	start := len(cs.long)
	cs.long = slices.Grow(cs.long, pose.MaxCodeBytes+8)
	buf := cs.long[start:cap(cs.long)]
	w := wire.NewBitWriter(buf)
	diff := pose.Diff(&latest.Pose, baseline, int(c.age))
	diff.Write(&w, int(c.age))
	c.length = uint16(w.Len())
	if c.length <= wire.MaxPut {
		c.bits = binary.LittleEndian.Uint64(buf) & (1<<c.length - 1)
	} else {
		c.bits = uint64(start)
		cs.long = cs.long[:start+len(w.Bytes())+8]
	}
}

func (cs *codes) write(c *code, w *wire.BitWriter) {
	if c.length <= wire.MaxPut {
		w.Put(c.bits, uint(c.length))
	} else {
		w.PutBits(cs.long[c.bits:], uint(c.length))
	}
}
