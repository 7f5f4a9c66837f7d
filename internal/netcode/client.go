package netcode

import (
	"bytes"
	"errors"
	"net/netip"
	"time"
)

// The ways in which a client ends, besides ErrExpired.
var (
	ErrDenied           = errors.New("the server is full")
	ErrRequestTimedOut  = errors.New("the server did not answer the connection request")
	ErrResponseTimedOut = errors.New("the server did not answer the challenge response")
	ErrTimedOut         = errors.New("the connection timed out")
	ErrDisconnected     = errors.New("the connection was closed")
)

type state uint8

const (
	requesting state = iota
	responding
	connected
)

// timeoutErrors has the error for a timeout in each state.
var timeoutErrors = [...]error{requesting: ErrRequestTimedOut, responding: ErrResponseTimedOut, connected: ErrTimedOut}

// Client is the client's side of the standard. Calls must not overlap.
type Client struct {
	token   *Token
	write   func(to netip.AddrPort, packet []byte)
	in, out *box

	state    state
	err      error
	server   int    // an index into the token's addresses
	echo     []byte // the challenge to answer, and then the content of a keep-alive
	sequence uint64

	now                 time.Time
	start               time.Time
	lastHeard, lastSent time.Time
}

// NewClient starts to connect. write sends a datagram, and does not keep it.
func NewClient(now time.Time, token *Token, write func(to netip.AddrPort, packet []byte)) *Client {
	c := &Client{
		token:     token,
		write:     write,
		in:        newBox(token.toClient, token.protocol),
		out:       newBox(token.toServer, token.protocol),
		start:     now,
		lastHeard: now,
	}
	c.Update(now)
	return c
}

// Connected reports whether the handshake is done and the connection has not ended.
func (c *Client) Connected() bool { return c.state == connected && c.err == nil }

// Err returns what ended the client, or nil.
func (c *Client) Err() error { return c.err }

// Update repeats the handshake, sends keep-alives and applies timeouts.
func (c *Client) Update(now time.Time) {
	c.now = now
	lifetime := float64(c.token.expires - c.token.created)
	switch {
	case c.err != nil:
	case c.state != connected && now.Sub(c.start).Seconds() >= lifetime:
		c.err = ErrExpired
	case timedOut(c.lastHeard, now, c.token.timeout):
		c.fail(timeoutErrors[c.state])
	case c.state == connected:
		if now.Sub(c.lastSent) >= keepAliveEvery {
			c.send(keepAlivePacket, c.echo)
		}
	case now.Sub(c.lastSent) < resendEvery:
	case c.state == requesting:
		c.write(c.token.servers[c.server], c.token.packet())
		c.lastSent = now
	default:
		c.send(responsePacket, c.echo)
	}
}

// fail moves a handshake on to the token's next server, if it has one.
func (c *Client) fail(err error) {
	if c.state == connected || c.server+1 == len(c.token.servers) {
		c.err = err
		return
	}
	c.server++
	c.state = requesting
	c.lastHeard = c.now
	c.lastSent = time.Time{}
}

// Receive takes a datagram, and returns its payload if it has one. The payload is valid until the next call.
func (c *Client) Receive(now time.Time, from netip.AddrPort, packet []byte) []byte {
	c.now = now
	if c.err != nil || from != c.token.servers[c.server] {
		return nil
	}
	kind, data, ok := c.in.open(packet, responsePacket)
	if !ok {
		return nil
	}
	switch {
	case kind == deniedPacket && c.state != connected:
		c.fail(ErrDenied)
	case kind == challengePacket && c.state == requesting:
		c.state = responding
		c.echo = bytes.Clone(data)
		c.lastHeard = now
		c.send(responsePacket, c.echo)
	case kind == keepAlivePacket && c.state != requesting:
		c.state = connected
		c.echo = append(c.echo[:0], data...)
		c.lastHeard = now
	case kind == payloadPacket && c.state == connected:
		c.lastHeard = now
		return data
	case kind == disconnectPacket && c.state == connected:
		c.err = ErrDisconnected
	}
	return nil
}

// Send sends a payload, if the client is connected.
func (c *Client) Send(payload []byte) {
	if c.Connected() {
		c.send(payloadPacket, payload)
	}
}

// Disconnect ends the connection.
func (c *Client) Disconnect() {
	for i := 0; c.Connected() && i < disconnectRepeats; i++ {
		c.send(disconnectPacket, nil)
	}
	c.err = ErrDisconnected
}

func (c *Client) send(kind byte, data []byte) {
	packet := c.out.seal(kind, c.sequence, data)
	c.write(c.token.servers[c.server], packet)
	c.sequence++
	c.lastSent = c.now
}
