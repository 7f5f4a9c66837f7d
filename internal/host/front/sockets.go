package front

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/transport"
)

// socket is a WebSocket or a WebTransport session. The first thing read from it is the client's token.
type socket interface {
	Read(context.Context) ([]byte, error)
	Send(packet []byte) error
	Shut(reason string)
}

// serveWebSocket lets any origin connect. A token is all that lets a client in, and a page can get one only by the rules of /join.
func (f *Front) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	f.serveSocket(r, "websocket", transport.NewWebSocket(conn))
	f.pendingConns.take(r.Context().Value(connKey{}))
}

// serveSocket passes a socket's packets to the gateway, until the client's connection ends.
func (f *Front) serveSocket(r *http.Request, name string, s socket) {
	// The request's context says nothing of a connection that has been taken over.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	p := &peer{
		log:  f.log.With("transport", name, "address", r.RemoteAddr),
		send: func(packet []byte) { _ = s.Send(packet) },
		shut: func(reason string) { f.goodbyes.Go(func() { s.Shut(reason) }) },
	}
	if err := f.admit(ctx, s, p); err != nil {
		f.turnAway(p, r.RemoteAddr, err)
		s.Shut(err.Error())
		return
	}
	f.pendingConns.take(r.Context().Value(connKey{}))
	for reading := true; reading; {
		packet, err := s.Read(ctx)
		f.mu.Lock()
		if errors.Is(err, transport.ErrBadMessage) {
			p.client.Close(err.Error())
		} else if err != nil {
			p.client.Lose()
		} else {
			f.receive(p, packet)
			f.post()
		}
		reading = !p.client.Closing()
		f.mu.Unlock()
	}
}

// admit reads the connect token, and makes the socket a client if that is good.
func (f *Front) admit(ctx context.Context, s socket, p *peer) error {
	ctx, cancel := context.WithTimeout(ctx, httpd.Patience)
	defer cancel()
	token, err := s.Read(ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	grant, err := f.netcode.Redeem(time.Now(), token)
	if err != nil {
		return err
	}
	return f.connect(&grant, p)
}
