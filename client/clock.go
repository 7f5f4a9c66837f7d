package client

import (
	"math"
	"time"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

const (
	// clockWindow is how long the quickest packet sets the clock: between one and two of these.
	clockWindow = time.Second
	// maxLateness caps what one packet adds to the jitter, in seconds, since an outage is not jitter.
	maxLateness = 0.15
	// maxSlew is the most that drawn time runs fast or slow, and snapAt the error, in seconds, at which it jumps instead.
	maxSlew, snapAt = 0.1, 0.5
)

// clock chooses the server time to draw. Its floats are all in ticks.
type clock struct {
	rate, base float64 // ticks a second; the delay before jitter
	newest     wire.Tick

	// An offset is a packet's tick less the local time at which it came. The highest is the least delayed.
	offset, earlierOffset float64
	windowEnd             time.Duration
	lateness              float64 // the mean, against that highest

	drawn    float64
	advanced time.Duration
}

func newClock(now time.Duration, tick wire.Tick, rate, delay int) clock {
	c := clock{rate: float64(rate), base: float64(delay), newest: tick, offset: math.Inf(-1), advanced: now}
	c.observe(now)
	c.drawn = c.target(now)
	return c
}

// observe notes that the newest tick has just come.
func (c *clock) observe(now time.Duration) {
	offset := float64(c.newest) - now.Seconds()*c.rate
	if now >= c.windowEnd {
		c.earlierOffset = c.offset
		c.offset = offset
		c.windowEnd = now + clockWindow
	}
	c.offset = max(c.offset, offset)
	c.lateness += (min(max(c.offset, c.earlierOffset)-offset, maxLateness*c.rate) - c.lateness) / 32
}

// delay allows for twice the mean lateness, which is all of it when it is spread evenly.
func (c *clock) delay() float64 { return c.base + 2*c.lateness }

func (c *clock) target(now time.Duration) float64 {
	return now.Seconds()*c.rate + max(c.offset, c.earlierOffset) - c.delay()
}

func (c *clock) advance(now time.Duration) pose.Time {
	passed := (now - c.advanced).Seconds() * c.rate
	c.drawn = c.drawn + passed
	c.advanced = now
	wrong := c.target(now) - c.drawn
	if math.Abs(wrong) <= snapAt*c.rate {
		wrong = max(-maxSlew*passed, min(maxSlew*passed, wrong*min(1, 4*passed/c.rate)))
	}
	c.drawn += wrong
	return c.time()
}

func (c *clock) time() pose.Time { return pose.Time(math.Round(c.drawn * pose.Fine)) }
