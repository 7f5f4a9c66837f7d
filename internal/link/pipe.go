// Package link carries records between nodes: within a process, or between two over mutual TLS. For as long as
// both ends live, a stream loses nothing and keeps its order, however often its connection breaks. It does not
// look inside a record.
package link

import (
	"sync"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/wire"
)

// Limit is how many bytes may wait in one stream before its sender must hold back.
const Limit = 64 << 20

// Beat is the last tick that a worker has run, or that a gateway has heard of.
type Beat struct {
	Tick wire.Tick
	UTC  time.Time
	// Due is when a worker's tick fell, and Heard when the news of it came, both on the reader's clock.
	Due, Heard time.Time
}

// Pipe is one node's end of the two streams to and from another. Its methods never wait for the other end.
type Pipe struct {
	// posted has a value when there may be something to take.
	posted chan struct{}
	// twin is the other end, if that is in this process.
	twin *Pipe

	mu sync.Mutex
	// in has the bytes from taken up to received.
	in, spare []byte
	taken     uint64
	heard     Beat
	// out has the bytes that the other end has not yet taken, which start at acked.
	out   []byte
	acked uint64
	said  Beat
	// theirs and floor come from the other end's greeting: its build, and the tick that it had reached.
	theirs *build.Build
	floor  wire.Tick
	line   *line
	broken time.Time // since when there has been no line
	closed bool
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Post sends records, and a beat unless that is nil.
func (p *Pipe) Post(records []byte, beat *Beat) {
	if len(records) == 0 && beat == nil {
		return
	}
	if p.twin != nil {
		p.twin.deliver(records, beat)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.out = append(p.out, records...)
	if beat != nil {
		p.said = *beat
	}
	if p.line != nil {
		signal(p.line.wake)
	}
}

func (p *Pipe) deliver(records []byte, beat *Beat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.receive(records, beat)
}

func (p *Pipe) receive(records []byte, beat *Beat) {
	p.in = append(p.in, records...)
	if beat != nil && beat.Tick > p.heard.Tick {
		p.heard = Beat{beat.Tick, beat.UTC, beat.Due, time.Now()}
	}
	if len(records) > 0 {
		signal(p.posted)
	}
}

// Take returns all that has come, which is valid until the next Take. The first time after a process has been
// met, it also returns that one's build.
func (p *Pipe) Take() (records []byte, met *build.Build) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.in, p.spare, p.taken = p.spare[:0], p.in, p.taken+uint64(len(p.in))
	met = p.theirs
	p.theirs = nil
	return p.spare, met
}

// Heard returns the other end's last beat.
func (p *Pipe) Heard() Beat {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard
}

// Reached returns the newest tick that the other end is known to have reached, and whether it is connected.
func (p *Pipe) Reached() (wire.Tick, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.floor, p.heard.Tick), p.twin != nil || p.line != nil
}

// Waiting returns the bytes that have been posted and not yet taken.
func (p *Pipe) Waiting() int {
	if p.twin != nil {
		p.twin.mu.Lock()
		defer p.twin.mu.Unlock()
		return len(p.twin.in)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.out)
}

func (p *Pipe) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.line != nil {
		p.line.cut()
	}
}

func (p *Pipe) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}
