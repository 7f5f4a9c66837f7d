package client

import (
	"fmt"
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

// Client is one player's view of a world. It outlives a connection that fails, by resuming on another.
type Client struct {
	Hooks
	hooks []*Hooks // The sets that AddHooks has added, and then the client's own.

	state state
	err   error // Why the client is closed.

	transport Transport // It is nil between two attempts to reconnect.
	conn      *connection.Conn
	start     time.Time     // The time of the first Update.
	now       time.Duration // The time of the latest Update, from start.
	stats     Stats

	welcome protocol.Welcome
	pacing  pose.Pacing
	clock   clock
	// tick is the server tick that the reliable messages being read belong to.
	tick wire.Tick
	// utc is the time of utcTick.
	utc     time.Time
	utcTick wire.Tick

	slots  []*Entity
	byID   map[throng.ID]*Entity
	avatar throng.ID

	resumer
	commands
	inputs
	outbound
	prediction *prediction
	codecs     codecs
	updates    []protocol.Update // Scratch space for reading a packet.
}

// New returns a client on a transport of your own. It joins during its first few Updates, and no entity enters until
// the Update after that. Most programs use [Dial].
func New(transport Transport) *Client {
	c := &Client{
		byID:     map[throng.ID]*Entity{},
		codecs:   codecs{},
		commands: commands{results: map[uint64]pendingResult{}},
	}
	c.hooks = []*Hooks{&c.Hooks}
	c.welcome.TimeoutMillis = 10_000 // The welcome will bring the server's own timeout.
	// Half a tick keeps frames that come at the tick rate from falling on either side of one.
	c.inputClock = 0.5
	c.connect(transport)
	return c
}

// Update brings the client to the given time. Once it has returned an error, the client is closed.
func (c *Client) Update(now time.Time) error {
	if c.state == closed {
		return c.err
	}
	if c.start.IsZero() {
		c.start = now
	}
	c.now = max(c.now, now.Sub(c.start))
	c.transition(updateBegan)
	if !c.state.awaitsWelcome() {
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
	if err := c.exchangePackets(); err != nil {
		c.fail(err)
	}
	return c.err
}

// exchangePackets receives and then sends. An error means that the present connection is finished.
func (c *Client) exchangePackets() error {
	if err := c.receive(); err != nil {
		return err
	}
	if c.state == closed || c.transport == nil {
		return nil
	}
	if c.conn.Silence(c.now) > c.silenceLimit() {
		return ErrTimedOut
	}
	if err := c.send(); err != nil {
		return err
	}
	if c.mustMove() {
		return errMoving
	}
	return nil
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

// end closes the client for a cause, fails its commands, and returns the error of closing its transport.
func (c *Client) end(cause error) error {
	if c.state == closed {
		return nil
	}
	c.err = cause
	c.transition(ended)
	c.releaseCommands(&RefusedError{cause.Error()})
	if c.transport == nil {
		return nil
	}
	const repeats = 3
	for range repeats {
		_ = c.transport.Send(connection.AppendClose(nil, "")) // If none arrives, the server times the client out.
	}
	err := c.transport.Close()
	c.abandonCommands(fmt.Errorf("%w: %w", ErrUnknown, cause))
	return err
}

// Joined reports whether the server has ever welcomed the client.
func (c *Client) Joined() bool { return c.welcome.Schema != nil }

// ID returns the id that the game knows this client by.
func (c *Client) ID() throng.Client { return throng.Client(c.welcome.Client) }
