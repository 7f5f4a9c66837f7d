package client

import (
	"time"
)

// Stats counts a client's traffic: the bytes of Throng's packets, without the transport's headers.
type Stats struct {
	BytesIn, BytesOut     uint64
	PacketsIn, PacketsOut uint64
	// Updates counts the poses that have arrived, apart from those with which entities entered.
	Updates uint64
	// Corrections counts the times that the server has put the prediction right.
	Corrections uint64
	// Reconnects counts the connections that have been welcomed after the first.
	Reconnects int
	// RoundTrip is how long a packet takes to reach the server and be acknowledged.
	RoundTrip time.Duration
	// Delay is how far behind the newest state entities are drawn, jitter included.
	Delay time.Duration
	// Silence is how long ago the server was last heard.
	Silence time.Duration
}

// Stats returns the client's traffic so far, and its present delays.
func (c *Client) Stats() Stats {
	s := c.stats
	s.RoundTrip = c.conn.RoundTrip()
	s.Delay = c.duration(c.clock.delay())
	s.Silence = c.conn.Silence(c.now)
	return s
}
