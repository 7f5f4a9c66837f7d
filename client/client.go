// Package client is Throng's Go client: a replica of what the server shows it, drawn smoothly.
//
// It fits into a game's loop, on one goroutine, and starts none that call the game. Call [Client.Update]
// once a frame: that takes in packets, runs the callbacks, sends input, and moves every drawn pose on.
// It needs none of the server's Go types, since the server describes them, but it can fill them.
package client

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/exactjson"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// Transport moves packets, which it may lose, repeat or reorder. None of its methods waits.
type Transport interface {
	// Send sends a packet, and does not keep it.
	Send(packet []byte) error
	// Receive returns the next packet, which is valid until the next call, or nil if none is waiting.
	Receive() ([]byte, error)
	Close() error
}

// The errors that end a client, besides a [*DroppedError] and the transport's own.
var (
	ErrClosed   = errors.New("the client is closed")
	ErrTimedOut = errors.New("nothing was heard from the server")
	// ErrProtocol is wrapped by the error for anything that the server sent and the client cannot read.
	ErrProtocol = errors.New("the server broke the protocol")
)

// ErrNotJoined refuses an input or a command that comes before the server's welcome.
var ErrNotJoined = errors.New("the client has not joined yet")

// DroppedError says that the server ended the connection, and why.
type DroppedError struct{ Reason string }

func (e *DroppedError) Error() string { return "dropped by the server: " + e.Reason }

// Hooks are a client's callbacks. Any may be nil. They run inside Update.
type Hooks struct {
	// For each entity, OnEnter comes first and OnLeave last. OnChange is also called with each name that a field used to have.
	OnEnter  func(e *Entity)
	OnChange func(e *Entity, field string)
	OnChunk  func(chunk Chunk)
	OnMove   func(e *Entity) // a newer pose has arrived
	OnEvent  func(event Event)
	OnLeave  func(e *Entity)
	// OnLost says that the connection has failed, and OnReconnect that there is a new one: with the same session, or else a fresh one.
	OnLost      func(cause error)
	OnReconnect func(resumed bool)
	// OnTick comes just before each tick's input is made.
	OnTick func()
}

// Client is one connection to a world.
type Client struct {
	Hooks
	hooks []*Hooks // those, after any that AddHooks has added

	transport Transport
	conn      *connection.Conn
	start     time.Time
	now       time.Duration
	err       error
	stats     Stats

	welcome protocol.Welcome
	// pausing stops an Update at the first welcome, so that callbacks can be set before anything enters.
	pausing bool
	pacing  pose.Pacing
	clock   clock
	// tick is the one that reliable messages belong to, and utc the time of utcTick.
	tick, utcTick wire.Tick
	utc           time.Time

	slots  []*Entity
	byID   map[throng.ID]*Entity
	avatar throng.ID

	resumer
	outbound
	inputs
	prediction *prediction
	codecs     codecs
	updates    []protocol.Update
}

// Stats counts a client's traffic: the bytes of Throng's packets, without the transport's headers.
type Stats struct {
	BytesIn, BytesOut     uint64
	PacketsIn, PacketsOut uint64
	// Updates counts the poses that have arrived, apart from those with which entities entered.
	Updates uint64
	// Corrections counts the times that the server has put the prediction right.
	Corrections uint64
	Reconnects  int
	RoundTrip   time.Duration
	// Delay is how far behind the newest state entities are drawn, jitter included.
	Delay time.Duration
	// Silence is how long ago the server was last heard.
	Silence time.Duration
}

// New returns a client on a transport of your own. It joins during its first few Updates, and no entity enters in the
// one in which it does. Most programs use [Dial].
func New(transport Transport) *Client {
	c := &Client{byID: map[throng.ID]*Entity{}, codecs: codecs{}, outbound: outbound{results: map[uint64]pendingResult{}}}
	// Half a tick keeps frames that come at the tick rate from falling on either side of one.
	c.welcome.TimeoutMillis, c.hooks, c.inputClock = 10_000, []*Hooks{&c.Hooks}, 0.5
	c.connect(transport)
	return c
}

// Update brings the client to the given time. Once it has returned an error, the client is over.
func (c *Client) Update(now time.Time) error {
	if c.err != nil {
		return c.err
	}
	if c.start.IsZero() {
		c.start = now
	}
	c.now, c.pausing = max(c.now, now.Sub(c.start)), !c.Joined()
	if c.welcomed {
		c.makeInputs()
	}
	if c.Joined() {
		drawn := c.clock.advance(c.now)
		for e := range c.Entities() {
			e.track.Advance(drawn)
		}
	}
	if c.transport == nil && c.now >= c.retryAt {
		c.connect(c.redial())
	}
	err := c.receive()
	if err == nil && c.transport != nil && c.conn.Silence(c.now) > c.patience() {
		err = ErrTimedOut
	}
	if err == nil && c.transport != nil && !c.over() {
		err = c.send()
	}
	if err == nil && c.mustMove() {
		err = errMoving
	}
	if err != nil {
		c.fail(err)
	}
	return c.err
}

// AddHooks adds a set of callbacks, for a library that must leave the client's own to the game. They run before those.
func (c *Client) AddHooks(hooks Hooks) { c.hooks = slices.Insert(c.hooks, len(c.hooks)-1, &hooks) }

// tell runs one callback of each set.
func tell[T any](c *Client, pick func(*Hooks) func(T), value T) {
	for _, h := range c.hooks {
		if hook := pick(h); hook != nil && !c.over() {
			hook(value)
		}
	}
}

// Shared decodes, as JSON, what the game has shared under a name. A number that goes into an interface is a float64,
// but an integer that is 2^53 or more from zero is an int64, or a uint64 if it is too large for that.
func (c *Client) Shared(name string, v any) error {
	if !c.Joined() {
		return ErrNotJoined
	}
	data, found := c.welcome.Schema.Data[name]
	if !found {
		return fmt.Errorf("the game shares nothing named %q", name)
	}
	return exactjson.Unmarshal(data, v)
}

// Close leaves the world.
func (c *Client) Close() error { return c.end(ErrClosed) }

func (c *Client) over() bool { return c.err != nil }

func (c *Client) end(cause error) error {
	if c.over() {
		return nil
	}
	c.err = cause
	c.releaseCommands(&RefusedError{cause.Error()})
	if c.transport == nil {
		return nil
	}
	const repeats = 3
	for range repeats {
		_ = c.transport.Send(connection.AppendClose(nil, "")) // the server times out if none arrives
	}
	err := c.transport.Close()
	c.abandonCommands(fmt.Errorf("%w: %w", ErrUnknown, cause))
	return err
}

// Joined reports whether the server has welcomed the client.
func (c *Client) Joined() bool { return c.welcome.Schema != nil }

// ID returns the id that the game knows this client by.
func (c *Client) ID() throng.Client { return throng.Client(c.welcome.Client) }

// TickRate returns the server's ticks a second.
func (c *Client) TickRate() int { return c.welcome.TickRate }

// Tick returns the newest server tick that has been heard of.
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

// Entities yields the entities that the client holds.
func (c *Client) Entities() iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		for _, e := range c.slots {
			if e != nil && !yield(e) {
				return
			}
		}
	}
}

// Len returns the number of entities that the client holds.
func (c *Client) Len() int { return len(c.byID) }

// Entity returns the held entity with an id, or nil.
func (c *Client) Entity(id throng.ID) *Entity { return c.byID[id] }

// Avatar returns the entity that takes the client's input, or nil.
func (c *Client) Avatar() *Entity { return c.byID[c.avatar] }

// Stats returns the counts.
func (c *Client) Stats() Stats {
	s := c.stats
	s.RoundTrip, s.Delay, s.Silence = c.conn.RoundTrip(), c.duration(c.clock.delay()), c.conn.Silence(c.now)
	return s
}
