package link

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/throng/throng/internal/wire"
)

const (
	// A line that has nothing to say sends an empty frame each heartbeat, and a line that hears nothing for the time of silence is cut.
	heartbeat = 100 * time.Millisecond
	silence   = 1500 * time.Millisecond
	// A frame is five numbers, and then whole ticks' records: their length, the bytes taken, a tick, its UTC, and how long ago it fell.
	headerBytes = 5 * 8
	// maxLate stops a tick that was run long after it fell from hurrying others on.
	maxLate = 50 * time.Millisecond
)

var errOutOfStep = errors.New("the other end is out of step")

// line is one connection of a pipe.
type line struct {
	conn *tls.Conn
	wake chan struct{}
	sent uint64
}

// cut does not wait to say goodbye, as closing the TLS would.
func (l *line) cut() { _ = l.conn.NetConn().Close() }

// Read fails once nothing has come for too long.
func (l *line) Read(b []byte) (int, error) {
	_ = l.conn.SetReadDeadline(time.Now().Add(silence)) // a closed connection fails the read too
	return l.conn.Read(b)
}

// unplug cuts the present line, and returns how many bytes have come.
func (p *Pipe) unplug() (received uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.line != nil {
		p.line.cut()
		p.line = nil
		p.broken = time.Now()
	}
	return p.received()
}

// received returns how many bytes have ever come. The lock must be held.
func (p *Pipe) received() uint64 { return p.taken + uint64(len(p.in)) }

// carry runs the pipe over a connection until that fails. ours and theirs are the greetings that began it.
func (p *Pipe) carry(conn *tls.Conn, ours, theirs *greeting) error {
	l := &line{conn: conn, wake: make(chan struct{}, 1), sent: theirs.Received}
	defer l.cut()
	p.mu.Lock()
	// Two connections may be greeted at once, and only the first can go on from where it said.
	canReceive := ours.Received == p.received()
	canSend := l.sent >= p.acked && l.sent <= p.acked+uint64(len(p.out))
	inStep := canReceive && canSend
	if p.closed || p.line != nil || !inStep {
		p.mu.Unlock()
		return errOutOfStep
	}
	p.line = l
	p.theirs = theirs.Build
	p.floor = theirs.Tick
	p.mu.Unlock()

	done := make(chan struct{})
	go p.write(l, done)
	err := p.read(l, bufio.NewReaderSize(l, 16<<10))
	close(done)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.line == l {
		p.line = nil
		p.broken = time.Now()
	}
	return err
}

func (p *Pipe) write(l *line, done chan struct{}) {
	defer l.cut()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	_ = l.conn.SetWriteDeadline(time.Time{}) // the reader notices an end that has stopped
	var frame []byte
	for {
		p.mu.Lock()
		if p.line != l {
			p.mu.Unlock()
			return
		}
		records := p.out[l.sent-p.acked:]
		frame = appendFrame(frame[:0], records, p.taken, &p.said)
		l.sent += uint64(len(records))
		p.mu.Unlock()
		if _, err := l.conn.Write(frame); err != nil {
			return
		}
		ticker.Reset(heartbeat)
		select {
		case <-done:
			return
		case <-l.wake:
		case <-ticker.C:
		}
	}
}

func appendFrame(b, records []byte, taken uint64, said *Beat) []byte {
	late := min(time.Since(said.Due), maxLate)
	for _, n := range [...]uint64{uint64(len(records)), taken, uint64(said.Tick), uint64(said.UTC.UnixNano()), uint64(late)} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return append(b, records...)
}

func (p *Pipe) read(l *line, from io.Reader) error {
	var header [headerBytes]byte
	var records bytes.Buffer
	for {
		records.Reset()
		if _, err := io.ReadFull(from, header[:]); err != nil {
			return err
		}
		r := wire.NewReader(header[:])
		size := r.Uint64()
		acked := r.Uint64()
		tick := wire.Tick(r.Uint64())
		utc := time.Unix(0, int64(r.Uint64()))
		late := time.Duration(r.Uint64())
		beat := Beat{Tick: tick, UTC: utc, Due: time.Now().Add(-late)}
		// A sender holds back at Limit, which its last tick may have passed by any amount that it could make.
		if size > 16*Limit {
			return errOutOfStep
		}
		if _, err := io.CopyN(&records, from, int64(size)); err != nil {
			return err
		}
		if err := p.accept(l, records.Bytes(), acked, &beat); err != nil {
			return err
		}
	}
}

// accept takes in one frame, and forgets the bytes that it acknowledges.
func (p *Pipe) accept(l *line, records []byte, acked uint64, beat *Beat) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.line != l || acked < p.acked || acked > l.sent {
		return errOutOfStep
	}
	if acked > p.acked {
		kept := copy(p.out, p.out[acked-p.acked:])
		p.out = p.out[:kept]
		p.acked = acked
	}
	p.receive(records, beat)
	return nil
}
