package client

import (
	"math"
	"time"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

const (
	// The least delayed packet of the last two windows sets the clock. clockWindow is the length of one.
	clockWindow = time.Second
	// maxLateness caps what one packet adds to the jitter, in seconds, since an outage is not jitter.
	maxLateness = 0.15
	// maxSlew is the most that drawn time runs fast or slow, as a fraction of its usual speed.
	maxSlew = 0.1
	// snapAt is the error, in seconds, beyond which drawn time jumps instead of slewing.
	snapAt = 0.5
)

// clock chooses the server time to draw. Its floats are all in ticks.
type clock struct {
	rate      float64 // Ticks a second.
	baseDelay float64 // The delay before any allowance for jitter.
	newest    wire.Tick

	// An offset is a packet's tick less the local time at which it came. The least delayed packet has the highest.
	// These are the highest offsets of the present window and of the window before.
	offset, earlierOffset float64
	windowEnd             time.Duration
	lateness              float64 // The mean by which packets fall short of the highest offset.

	drawn      float64
	advancedAt time.Duration
}

func newClock(now time.Duration, tick wire.Tick, rate, delay int) clock {
	c := clock{rate: float64(rate), baseDelay: float64(delay), newest: tick, offset: math.Inf(-1), advancedAt: now}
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
	late := min(c.highestOffset()-offset, maxLateness*c.rate)
	c.lateness += (late - c.lateness) / 32
}

func (c *clock) highestOffset() float64 { return max(c.offset, c.earlierOffset) }

// delay allows for twice the mean lateness, which covers every packet when lateness is spread evenly.
func (c *clock) delay() float64 { return c.baseDelay + 2*c.lateness }

// target returns the tick that should be drawn now.
func (c *clock) target(now time.Duration) float64 {
	return now.Seconds()*c.rate + c.highestOffset() - c.delay()
}

// advance moves the drawn time on, steers it towards the target, and returns it.
func (c *clock) advance(now time.Duration) pose.Time {
	passed := (now - c.advancedAt).Seconds() * c.rate
	c.drawn += passed
	c.advancedAt = now
	correction := c.target(now) - c.drawn
	if math.Abs(correction) <= snapAt*c.rate {
		share := min(1, 4*passed/c.rate)
		limit := maxSlew * passed
		correction = max(-limit, min(limit, correction*share))
	}
	c.drawn += correction
	return c.time()
}

func (c *clock) time() pose.Time { return pose.Time(math.Round(c.drawn * pose.Fine)) }

// TickRate returns the server's ticks a second.
func (c *Client) TickRate() int { return c.welcome.TickRate }

// Tick returns the newest server tick that the client has heard of.
func (c *Client) Tick() int64 { return int64(c.clock.newest) }

// DrawnTick returns the server tick that is being drawn, with its fraction.
func (c *Client) DrawnTick() float64 { return c.clock.drawn }

// TimeOf returns the UTC time of a server tick.
func (c *Client) TimeOf(tick int64) time.Time {
	return c.utc.Add(c.duration(float64(tick - int64(c.utcTick))))
}

func (c *Client) duration(ticks float64) time.Duration {
	return time.Duration(ticks / float64(max(1, c.welcome.TickRate)) * float64(time.Second))
}
