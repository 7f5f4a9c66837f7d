package town

import "github.com/throng/throng"

// Swarm is one entity for a whole cloud of midges.
type Swarm struct {
	throng.Entity
	// Midges are offsets from the swarm's middle, in tenths of a metre. Only the latest matter, so distant clients get few updates.
	Midges [24][2]int8 `net:"all,rated"`
	Stroll Stroll
}

// Tick drifts, and stirs the midges.
func (s *Swarm) Tick(t *throng.Tick) {
	const reach = 25
	s.Stroll.step(&s.Entity, t)
	for i := range s.Midges {
		for axis, offset := range s.Midges[i] {
			jitter := int8(s.Rand().IntN(9) - 4)
			s.Midges[i][axis] = max(-reach, min(offset+jitter, reach))
		}
	}
}
