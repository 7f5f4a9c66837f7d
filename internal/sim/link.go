package sim

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Link is how a simulated network treats packets, in each direction. throngtest.Link explains the fields.
type Link struct {
	Delay, Jitter            time.Duration
	Loss, Duplicate, Reorder float64
	Bandwidth                int
}

const (
	// maxQueueDelay is how much a link of limited bandwidth buffers before it drops.
	maxQueueDelay = time.Second
	// maxQueued stands for a socket's buffer, which fills when nobody reads.
	maxQueued = 512
	// reorderDelay is the most that a reordered packet is held back.
	reorderDelay = 100 * time.Millisecond
)

type packet struct {
	due  time.Duration
	data []byte
}

// pipe is one direction of a link.
type pipe struct {
	random *rand.Rand
	queue  []packet // soonest first
	spare  [][]byte
	busy   time.Duration // until when the bandwidth is taken
}

func (p *pipe) send(link *Link, now time.Duration, data []byte) {
	if link.Bandwidth > 0 {
		if p.busy-now > maxQueueDelay {
			return
		}
		p.busy = max(p.busy, now) + time.Duration(len(data))*8*time.Millisecond/time.Duration(link.Bandwidth)
		now = p.busy
	}
	if p.chance(link.Loss) {
		return
	}
	p.put(link, now, data)
	if p.chance(link.Duplicate) {
		p.put(link, now, data)
	}
}

func (p *pipe) chance(of float64) bool { return of > 0 && p.random.Float64() < of }

func (p *pipe) put(link *Link, now time.Duration, data []byte) {
	if len(p.queue) >= maxQueued {
		return
	}
	due := now + link.Delay
	if link.Jitter > 0 {
		due += time.Duration(p.random.Int64N(int64(link.Jitter)))
	}
	if p.chance(link.Reorder) {
		due += time.Duration(p.random.Int64N(int64(reorderDelay)))
	}
	var buf []byte
	if last := len(p.spare) - 1; last >= 0 {
		buf = p.spare[last]
		p.spare = p.spare[:last]
	}
	at := len(p.queue)
	for at > 0 && p.queue[at-1].due > due {
		at--
	}
	if cap(buf) < len(data) || buf == nil {
		buf = make([]byte, 0, 2*len(data)+16)
	}
	if p.spare == nil {
		p.queue = make([]packet, 0, 16)
		p.spare = make([][]byte, 0, 16)
	}
	p.queue = slices.Insert(p.queue, at, packet{due: due, data: append(buf[:0], data...)})
}

// receive returns the next packet that is due, which is valid until the next send.
func (p *pipe) receive(now time.Duration) (packet, bool) {
	if len(p.queue) == 0 || p.queue[0].due > now {
		return packet{}, false
	}
	first := p.queue[0]
	p.queue = slices.Delete(p.queue, 0, 1)
	p.spare = append(p.spare, first.data)
	return first, true
}
