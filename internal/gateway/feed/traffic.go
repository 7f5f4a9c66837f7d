package feed

import (
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// The parts of a kind's traffic. Its fields follow these, and then its streams.
const (
	posePart = iota
	enterPart
	eventPart
	firstFieldPart
)

// traffic is bits, by kind and then by part.
type traffic [][]uint64

func newTraffic(s *schema.Schema) (t traffic) {
	for _, k := range s.Kinds {
		t = append(t, make([]uint64, firstFieldPart+len(k.Fields)+len(k.Streams)))
	}
	return t
}

// Traffic is the bytes that one part of one kind has cost so far, over all clients.
type Traffic struct {
	Kind  string `json:"kind"`
	Part  string `json:"part"`
	Bytes uint64 `json:"bytes"`
}

// SumTraffic returns each part that has cost anything, over some lanes.
func SumTraffic(s *schema.Schema, lanes []*Lane) []Traffic {
	all := []Traffic{}
	for number := range s.Kinds {
		kind := &s.Kinds[number]
		for part, name := range partNames(kind) {
			var bits uint64
			for _, l := range lanes {
				bits += l.traffic[number][part]
			}
			if bits > 0 {
				all = append(all, Traffic{Kind: kind.Name, Part: name, Bytes: bits / 8})
			}
		}
	}
	return all
}

func partNames(kind *schema.Kind) []string {
	names := []string{posePart: "pose", enterPart: "entering and rate", eventPart: "events"}
	for _, field := range kind.Fields {
		names = append(names, field.Name)
	}
	for _, s := range kind.Streams {
		names = append(names, s.Name)
	}
	return names
}

// SetWeight says how many clients the poses of the next feed stand for, in the count of traffic. Counting poses is
// dear, so it should be 0 for most feeds.
func (l *Lane) SetWeight(clients int) { l.weight = clients }

// count notes bits that have gone to a client, for one part of the entity in a slot.
func (l *Lane) count(f *Feed, slot, part, bits int) {
	e := l.frame.Entities[f.slots[slot].entity]
	l.countEntity(f, e.ID, e.KindNumber, part, bits)
}

// countEntity is count for an entity that may have left its slot.
func (l *Lane) countEntity(f *Feed, id wire.EntityID, kind, part, bits int) {
	weight := 1
	if part == posePart {
		weight = l.weight
	}
	l.traffic[kind][part] += uint64(bits * weight)
	for _, p := range f.probes {
		p.bits[id] += bits
	}
}
