package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
)

// Options changes how [Dial] connects.
type Options struct {
	// Name is passed to the game's join hook.
	Name string
	// Token is a JWT that says who the player is. A session outlives it. Without one, the client is a guest.
	Token string
	// Account stands in for a token while a game is being made. Only a server on loopback believes it, and only
	// if that server checks no tokens and lets in no other site's page.
	Account string
	// HTTPClient sends the request to join, and opens the WebSocket. It defaults to [http.DefaultClient].
	HTTPClient *http.Client
	// Transport is [UDP], [WebSocket], or empty to try UDP and fall back to WebSocket.
	Transport string
}

// The transports.
const (
	UDP       = "udp"
	WebSocket = "websocket"
)

// udpTimeout is how long UDP has to connect when WebSocket can take its place.
const udpTimeout = 2 * time.Second

// Dial joins the world at an address: HOST:PORT for plain HTTP, or an http or https URL. It returns once
// the server has welcomed the client. No entity enters until the first Update, so set the callbacks before that.
// If the connection fails later, the client resumes by itself, through another gateway if there is one.
func Dial(ctx context.Context, address string, options Options) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	dial := func(ctx context.Context, at, ticket string) (transport.Packets, error) {
		return openTransport(ctx, strings.TrimSuffix(at, "/")+protocol.JoinPath, ticket, options)
	}
	t, err := dial(ctx, address, "")
	if err != nil {
		return nil, fmt.Errorf("joining %s: %w", address, err)
	}
	c := New(t)
	c.redial = func() Transport {
		at := c.nextGateway(address)
		ticket := c.welcome.Resume
		return transport.DialLater(func(ctx context.Context) (transport.Packets, error) { return dial(ctx, at, ticket) })
	}
	if err := c.awaitWelcome(ctx); err != nil {
		return nil, fmt.Errorf("joining %s: %w", address, err)
	}
	return c, nil
}

// awaitWelcome updates the client until it has joined or ended.
func (c *Client) awaitWelcome(ctx context.Context) error {
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for {
		err := c.Update(time.Now())
		if err != nil || c.Joined() {
			return err
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			_ = c.end(context.Cause(ctx))
		}
	}
}

// openAnyTransport tries UDP, and then WebSocket unless the server has refused the client.
func openAnyTransport(ctx context.Context, joinURL, ticket string, options Options) (Transport, error) {
	udpCtx, cancel := context.WithTimeout(ctx, udpTimeout)
	defer cancel()
	options.Transport = UDP
	t, err := openTransport(udpCtx, joinURL, ticket, options)
	_, refused := errors.AsType[*transport.RefusedError](err)
	if err == nil || refused {
		return t, err
	}
	options.Transport = WebSocket
	return openTransport(ctx, joinURL, ticket, options)
}

// openTransport asks the server for a connect token, and connects with it. ticket names a session to resume, or is empty.
func openTransport(ctx context.Context, joinURL, ticket string, options Options) (Transport, error) {
	switch options.Transport {
	case UDP, WebSocket:
	case "":
		return openAnyTransport(ctx, joinURL, ticket, options)
	default:
		return nil, fmt.Errorf("there is no transport %q; use %q or %q", options.Transport, UDP, WebSocket)
	}
	web := cmp.Or(options.HTTPClient, http.DefaultClient)
	request := protocol.JoinRequest{Name: options.Name, Token: options.Token, Account: options.Account, Resume: ticket}
	answer, from, err := transport.Join(ctx, web, joinURL, request)
	if err != nil {
		return nil, err
	}
	if options.Transport == UDP {
		return transport.DialUDP(ctx, answer.Token)
	}
	socketURL, err := from.Parse(answer.WebSocket)
	if err != nil {
		return nil, err
	}
	return transport.DialWebSocket(ctx, web, socketURL.String(), answer.Token)
}
