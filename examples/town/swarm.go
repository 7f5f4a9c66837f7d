package town

import "github.com/throng/throng"

// Swarm is one entity for a whole cloud of midges.
type Swarm struct {
	throng.Entity
	// Midges are offsets from its middle, in tenths of a metre. Only the latest matter, so far clients get few.
	Midges [24][2]int8 `net:"all,rated"`
	Stroll Stroll
}

// Tick drifts, and stirs the midges.
func (s *Swarm) Tick(t *throng.Tick) {
	const reach = 25
	s.Stroll.step(&s.Entity, t)
	for i := range s.Midges {
		for axis, offset := range s.Midges[i] {
			s.Midges[i][axis] = max(-reach, min(offset+int8(s.Rand().IntN(9)-4), reach))
		}
	}
}
