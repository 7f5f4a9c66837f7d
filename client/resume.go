package client

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
	"github.com/throng/throng/internal/wire"
)

const (
	// lostAfter is the silence after which a connection counts as failed.
	lostAfter = 2 * time.Second
	// attemptTimeout is the silence after which an attempt to reconnect counts as failed.
	attemptTimeout = 6 * time.Second
	// moveTimeout is how long a move waits for the results of the commands that were sent before it.
	moveTimeout = 5 * time.Second
	// The pause between attempts to reconnect doubles from firstPause to longestPause.
	firstPause   = 250 * time.Millisecond
	longestPause = 2 * time.Second
)

var errMoving = errors.New("the gateway is closing")

// resumer is what a client needs to get its session back on a new connection.
type resumer struct {
	redial func() Transport
	// gateways are the URLs at which the server has said that the session can resume.
	gateways []string

	lostAt   time.Duration // When the last welcomed connection failed.
	attempts int           // How many times the client has dialled since then.
	retryAt  time.Duration // When it dials next.
	pause    time.Duration // How long it will wait if that attempt fails.

	moveBy time.Duration // When a moving client stops waiting for its commands' results.
}

// SetRedial lets a client on a transport of your own resume its session when that transport fails. redial returns a new
// transport, and must not wait: the transport may lose packets until it has connected. [Dial] sets this for you.
func (c *Client) SetRedial(redial func() Transport) { c.redial = redial }

// Reconnecting reports whether the connection has failed, and the client is trying to resume. Its entities stay as
// they were until it has resumed, and then they all leave and enter again.
func (c *Client) Reconnecting() bool { return c.state == reconnecting || c.state == reconnectingToMove }

// Reconnect abandons the connection and resumes on a new one. Call it when you know that the network has changed.
func (c *Client) Reconnect() { c.fail(errors.New("the connection was abandoned")) }

func (c *Client) connect(t Transport) {
	config := connection.Config{Bandwidth: 128 << 10, Period: time.Second / 60, MaxMessage: protocol.MaxServerMessage}
	c.transport = t
	c.conn = connection.New(config, c.now)
	c.conn.Write(protocol.AppendHello(nil, c.welcome.Resume))
}

// resumable reports whether the client can dial again, and the server would keep its session.
func (c *Client) resumable() bool { return c.redial != nil && c.welcome.ResumeMillis > 0 }

// silenceLimit returns how long the server may be silent before the present connection counts as failed.
func (c *Client) silenceLimit() time.Duration {
	timeout := time.Duration(c.welcome.TimeoutMillis) * time.Millisecond
	switch {
	case !c.resumable():
		return timeout
	case c.state.awaitsWelcome():
		return attemptTimeout
	}
	return min(timeout, lostAfter)
}

// fail gives up the present connection. It arranges another if the session can resume, and otherwise ends the client.
func (c *Client) fail(cause error) {
	if refusal, is := errors.AsType[*transport.RefusedError](cause); is && refusal.Final() {
		_ = c.end(&DroppedError{refusal.Reason})
		return
	}
	if !c.canResumeAfter(cause) {
		_ = c.end(cause)
		return
	}
	if old := c.transport; old != nil {
		go func() { _ = old.Close() }() // Closing may wait for a peer that has gone.
	}
	c.transport = nil
	if c.state.awaitsWelcome() {
		c.retryAt = c.now + c.pause
		c.pause = min(2*c.pause, longestPause)
		return
	}
	c.startReconnecting(cause)
}

// canResumeAfter reports whether it is worth dialling again after the present connection has failed for a cause.
func (c *Client) canResumeAfter(cause error) bool {
	if c.state == closed || !c.resumable() || errors.Is(cause, ErrProtocol) {
		return false
	}
	if c.state.awaitsWelcome() {
		resumeWindow := time.Duration(c.welcome.ResumeMillis) * time.Millisecond
		return c.now-c.lostAt <= resumeWindow
	}
	_, dropped := errors.AsType[*DroppedError](cause)
	return !dropped
}

// startReconnecting follows the loss of a connection that had been welcomed. The first attempt is due at once.
func (c *Client) startReconnecting(cause error) {
	c.transition(connectionLost)
	c.lostAt = c.now
	c.retryAt = c.now
	c.pause = firstPause
	c.attempts = 0
	c.inputs = inputs{standing: c.standing, inputClock: c.inputClock}
	c.abandonCommands(fmt.Errorf("%w: %w", ErrUnknown, cause))
	callHooks(c, func(h *Hooks) func(error) { return h.OnLost }, cause)
}

// startAfresh follows the welcome of any connection but the first. Every entity leaves, and the held commands are released.
func (c *Client) startAfresh(resumed bool) {
	for slot, e := range c.slots {
		c.slots[slot] = nil
		if e != nil {
			delete(c.byID, e.id)
			callHooks(c, func(h *Hooks) func(*Entity) { return h.OnLeave }, e)
		}
	}
	standing := c.standing.message
	c.avatar = 0
	c.nextCommand = 0
	c.codecs = codecs{}
	c.standing = tickInput{}
	_ = c.SetInput(standing) // A server with another schema may not have this input.
	c.stats.Reconnects++
	if resumed {
		c.releaseCommands(nil)
	} else {
		c.releaseCommands(&RefusedError{"the session has ended"})
	}
	callHooks(c, func(h *Hooks) func(bool) { return h.OnReconnect }, resumed)
}

func (c *Client) readGateways(r *wire.Reader) {
	closing := r.Bool()
	if closing && c.resumable() && c.state == connected {
		c.transition(askedToMove)
		c.moveBy = c.now + moveTimeout
	}
	c.gateways = nil
	for r.Len() > 0 {
		c.gateways = append(c.gateways, r.Text())
	}
}

// mustMove reports whether it is time to leave a gateway that is closing.
func (c *Client) mustMove() bool {
	return c.state == moving && (len(c.results) == 0 || c.now > c.moveBy)
}

// nextGateway returns the address to dial next. The original address is tried second, since it may be a load balancer's,
// but may also be that of the gateway that has failed.
func (c *Client) nextGateway(original string) string {
	addresses := slices.Clone(c.gateways)
	addresses = slices.Insert(addresses, min(1, len(addresses)), original)
	next := addresses[c.attempts%len(addresses)]
	c.attempts++
	return next
}
