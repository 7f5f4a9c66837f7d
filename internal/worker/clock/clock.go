// Package clock is a worker's time: the present tick, its calendar time, and how far a stop has come.
//
// The worker's driver sets the time, and every part reads it. The package reads no real clock, and touches no other part.
package clock

import (
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// stopGrace is how long calls go on running in a stop. Some chains of calls never end.
const stopGrace = 500 * time.Millisecond

// Never is a tick that no world reaches.
const Never = wire.Tick(1) << 62

// Clock is the time of one worker. Other parts read its exported fields, and never change them.
type Clock struct {
	Tick wire.Tick
	UTC  time.Time
	// Settings are those that the worker started with. They turn durations into ticks.
	Settings settings.Settings

	stage  stage
	haltAt wire.Tick
}

// stage is how far a stop has come.
type stage uint8

const (
	// running is the usual stage.
	running stage = iota
	// stopping ends entities' logic, inputs and timers. Calls and transactions that are on their way still run.
	stopping
	// halted ends calls and transactions too. Their entries wait in the store for the next start.
	halted
)

// Advance begins a tick.
func (c *Clock) Advance(tick wire.Tick, utc time.Time) {
	c.Tick = tick
	c.UTC = utc
	if c.stage == stopping && tick > c.haltAt {
		c.stage = halted
	}
}

// Ticks returns a duration in ticks.
func (c *Clock) Ticks(d time.Duration) wire.Tick { return wire.Tick(c.Settings.Ticks(d)) }

// After returns the tick that is a duration from now.
func (c *Clock) After(d time.Duration) wire.Tick { return c.Tick + c.Ticks(d) }

// Stop begins a stop, unless one has begun.
func (c *Clock) Stop() {
	if c.stage == running {
		c.stage = stopping
		c.haltAt = c.After(stopGrace)
	}
}

// Stopping reports whether a stop has begun.
func (c *Clock) Stopping() bool { return c.stage != running }

// Halted reports whether a stop has come to where calls and transactions no longer run.
func (c *Clock) Halted() bool { return c.stage == halted }
