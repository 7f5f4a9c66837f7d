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
	// lostAfter is the silence that is taken for a failed connection, and attemptPatience the time that a new one gets.
	lostAfter, attemptPatience = 2 * time.Second, 6 * time.Second
	// movePatience is how long a move waits for the results of the commands that were sent before it.
	movePatience             = 5 * time.Second
	firstPause, longestPause = 250 * time.Millisecond, 2 * time.Second
)

var errMoving = errors.New("the gateway is closing")

// ErrReconnecting refuses an action or a command while the client is between two connections.
var ErrReconnecting = errors.New("the client is reconnecting")

// resumer is how a client gets its session back.
type resumer struct {
	redial func() Transport
	// welcomed is false until the present connection has had its welcome.
	welcomed               bool
	lostAt, retryAt, pause time.Duration
	// gateways are where the server has said that the session can resume, and attempts counts those since the loss.
	gateways []string
	attempts int
	// moving says that the gateway has asked the client to go to another, by moveBy. Commands are held meanwhile.
	moving bool
	moveBy time.Duration
	held   []heldCommand
}

// SetRedial has a client with a transport of your own resume its session when that fails. redial must not wait:
// its transport may lose packets until it has connected. [Dial] does this.
func (c *Client) SetRedial(redial func() Transport) { c.redial = redial }

// Reconnecting reports whether the connection has failed, and the client is trying to resume. Its entities stay as
// they were until then, when they all leave and enter again.
func (c *Client) Reconnecting() bool { return c.Joined() && !c.welcomed && !c.over() }

// Reconnect abandons the connection and resumes on a new one, as a program might that knows the network to have changed.
func (c *Client) Reconnect() { c.fail(errors.New("the connection was abandoned")) }

func (c *Client) connect(t Transport) {
	const bandwidth, period = 128 << 10, time.Second / 60
	c.transport, c.conn = t, connection.New(connection.Config{Bandwidth: bandwidth, Period: period, MaxMessage: protocol.MaxServerMessage}, c.now)
	c.conn.Write(protocol.AppendHello(nil, c.welcome.Resume))
}

func (c *Client) resumes() bool { return c.redial != nil && c.welcome.ResumeMillis > 0 }

func (c *Client) patience() time.Duration {
	timeout := time.Duration(c.welcome.TimeoutMillis) * time.Millisecond
	switch {
	case !c.resumes():
		return timeout
	case c.welcomed:
		return min(timeout, lostAfter)
	}
	return attemptPatience
}

// fail ends the client, or if only its connection is at fault and there is still time, arranges another.
func (c *Client) fail(cause error) {
	_, dropped := errors.AsType[*DroppedError](cause)
	if refusal, is := errors.AsType[*transport.RefusedError](cause); is && refusal.Final() {
		_ = c.end(&DroppedError{refusal.Reason})
	}
	expired := !c.welcomed && c.now-c.lostAt > time.Duration(c.welcome.ResumeMillis)*time.Millisecond
	if c.over() || !c.resumes() || errors.Is(cause, ErrProtocol) || dropped && c.welcomed || expired {
		_ = c.end(cause)
		return
	}
	if old := c.transport; old != nil {
		go func() { _ = old.Close() }() // that can wait for a peer that has gone
	}
	c.transport = nil
	c.retryAt = c.now + c.pause
	c.pause = min(2*c.pause, longestPause)
	if c.welcomed {
		c.welcomed = false
		c.lostAt = c.now
		c.retryAt = c.now
		c.pause = firstPause
		c.attempts = 0
		c.inputs = inputs{standing: c.standing, inputClock: c.inputClock}
		c.abandonCommands(fmt.Errorf("%w: %w", ErrUnknown, cause))
		tell(c, func(h *Hooks) func(error) { return h.OnLost }, cause)
	}
}

// startAfresh follows the welcome of a connection that is not the first.
func (c *Client) startAfresh(resumed bool) {
	for slot, e := range c.slots {
		c.slots[slot] = nil
		if e != nil {
			delete(c.byID, e.id)
			tell(c, func(h *Hooks) func(*Entity) { return h.OnLeave }, e)
		}
	}
	standing := c.standing.message
	c.avatar = 0
	c.nextCommand = 0
	c.codecs = codecs{}
	c.standing = move{}
	_ = c.SetInput(standing) // a server with another schema may not have it
	c.stats.Reconnects++
	if resumed {
		c.releaseCommands(nil)
	} else {
		c.releaseCommands(&RefusedError{"the session has ended"})
	}
	tell(c, func(h *Hooks) func(bool) { return h.OnReconnect }, resumed)
}

func (c *Client) readGateways(r *wire.Reader) {
	if r.Bool() && c.resumes() && !c.moving {
		c.moving = true
		c.moveBy = c.now + movePatience
	}
	for c.gateways = nil; r.Len() > 0; {
		c.gateways = append(c.gateways, r.Text())
	}
}

// mustMove reports whether it is time to leave a gateway that is closing.
func (c *Client) mustMove() bool {
	return c.moving && c.welcomed && (len(c.results) == 0 || c.now > c.moveBy)
}

// nextGateway returns where to try now. The first address comes second, since it may be a balancer's, or the one that has failed.
func (c *Client) nextGateway(first string) string {
	all := slices.Insert(slices.Clone(c.gateways), min(1, len(c.gateways)), first)
	c.attempts++
	return all[(c.attempts-1)%len(all)]
}
