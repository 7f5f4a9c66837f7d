package bench

import (
	"github.com/throng/throng"
)

// bareLoop is the first case's logic with no engine: a slice, and a loop over it.
type bareLoop []bareWalker

type bareWalker struct {
	position, home, target throng.Vec3
	yaw                    float64
	random                 throng.Rand
}

func newBareLoop() bareLoop {
	loop := make(bareLoop, firstCase)
	random := throng.Rand(1)
	for i := range loop {
		home := random.InDisc(crowdRadius)
		loop[i] = bareWalker{position: home, home: home, target: home, random: throng.Rand(random.Uint64())}
	}
	return loop
}

func (loop bareLoop) run(ticks int) {
	const distance = walkSpeed / 60
	for range ticks {
		for i := range loop {
			w := &loop[i]
			way := w.target.Sub(w.position)
			w.yaw = way.Yaw()
			if length := way.Length(); length > distance {
				w.position = w.position.Add(way.Scale(distance / length))
			} else {
				w.position = w.target
				w.target = w.home.Add(w.random.InDisc(roamRadius))
			}
		}
	}
}
