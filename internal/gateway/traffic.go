package gateway

import "github.com/throng/throng/internal/schema"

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

// Traffic returns each part that has cost anything. Poses are estimated, from one client of each lane in each Step.
func (g *Gateway) Traffic() []Traffic {
	all := []Traffic{}
	for number, k := range g.config.Schema.Kinds {
		names := []string{"pose", "entering and rate", "events"}
		for _, f := range k.Fields {
			names = append(names, f.Name)
		}
		for _, s := range k.Streams {
			names = append(names, s.Name)
		}
		for part, name := range names {
			var bits uint64
			for _, l := range g.lanes {
				bits += l.traffic[number][part]
			}
			if bits > 0 {
				all = append(all, Traffic{k.Name, name, bits / 8})
			}
		}
	}
	return all
}

// sampled returns which of some clients stands for them all in this Step. It is scrambled, so as to keep step with no interval.
func (g *Gateway) sampled(clients int) int {
	return int((g.steps * g.steps * 0x9e3779b97f4a7c15 >> 33) % uint64(max(1, clients)))
}
