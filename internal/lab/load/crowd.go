package load

import (
	"context"
	"fmt"
	"time"

	"github.com/throng/throng/internal/cluster"
)

// play runs one peer for each tally until ctx ends. Each peer calls joined once, with the error if it could not join.
type play func(ctx context.Context, address string, tallies []tally, joined func(error)) error

// crowd is the peers of one server.
type crowd struct {
	server  *cluster.Process
	tallies []tally
	stop    func()
	done    chan struct{}
	err     error
}

// begin returns once all the peers have joined. The crowd must be ended, even after an error.
func begin(ctx context.Context, server *cluster.Process, peers int, play play) (*crowd, error) {
	ctx, stop := context.WithCancel(ctx)
	c := &crowd{server: server, tallies: make([]tally, peers), stop: stop, done: make(chan struct{})}
	joins := make(chan error, peers)
	go func() {
		defer close(c.done)
		c.err = play(ctx, server.Listen, c.tallies, func(err error) { joins <- err })
	}()
	for range peers {
		if err := <-joins; err != nil {
			return c, fmt.Errorf("a client could not join: %w", err)
		}
	}
	return c, nil
}

// measure waits, calls started, and measures for a time.
func (c *crowd) measure(ctx context.Context, wait, d time.Duration, started func()) (s span, _ error) {
	first, err := sampleAfter(ctx, wait, c.server.Admin, c.tallies)
	started()
	if err != nil {
		return s, err
	}
	last, err := sampleAfter(ctx, d, c.server.Admin, c.tallies)
	if err != nil {
		return s, err
	}
	return last.since(&first), nil
}

// end returns how many peers had lost their connection.
func (c *crowd) end() (lost int) {
	c.stop()
	<-c.done
	for i := range c.tallies {
		if c.tallies[i].lost {
			lost++
		}
	}
	return lost
}

// span is what a server and its peers did while they were measured.
type span struct {
	clients, lost int
	seconds       float64
	// server is how the server's metrics grew, and last is how they ended.
	server, last metrics
	// mean and slowest are in packets a second.
	kbit, mean, slowest float64
	upSize, downSize    int
}

func (s *span) micros() float64 {
	return s.server.sum("process_cpu_seconds_total") * 1e6 / (float64(s.clients) * s.seconds * tickRate)
}
