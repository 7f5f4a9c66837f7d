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
	// in has the bytes that have come and are not yet taken, which start at taken. spare is the buffer that Take last returned.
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
		p.heard = Beat{Tick: beat.Tick, UTC: beat.UTC, Due: beat.Due, Heard: time.Now()}
	}
	if len(records) > 0 {
		signal(p.posted)
	}
}

// Take returns all that has come, which is valid until the next Take. The first time after a process has been
// met, it also returns that process's build.
func (p *Pipe) Take() (records []byte, met *build.Build) {
	p.mu.Lock()
	defer p.mu.Unlock()
	records = p.in
	p.taken += uint64(len(records))
	p.in = p.spare[:0]
	p.spare = records
	met = p.theirs
	p.theirs = nil
	return records, met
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
		return p.twin.untaken()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.out)
}

// untaken returns the bytes that have come and have not been taken.
func (p *Pipe) untaken() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.in)
}

// brokenFor returns how long the pipe has been without a connection, or 0 if it has one or needs none.
func (p *Pipe) brokenFor() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.twin != nil || p.line != nil {
		return 0
	}
	return time.Since(p.broken)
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
