package host

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
)

// socket is a WebSocket or a WebTransport session. The first thing read from it is the client's token.
type socket interface {
	Read(context.Context) ([]byte, error)
	Send(packet []byte) error
	Shut(reason string)
}

// A token is all that lets a client in, and a page can get one only by the rules of /join. So any origin may connect.
func (f *front) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil { // or Accept has answered
		f.serveSocket(r, "websocket", transport.NewWebSocket(conn))
		f.strangers.take(r.Context().Value(connKey{}))
	}
}

func (f *front) serveWebTransport(ctx context.Context) error {
	server := &webtransport.Server{CheckOrigin: func(*http.Request) bool { return true }}
	server.H3 = &http3.Server{
		TLSConfig: http3.ConfigureTLSConfig(&tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, _, err := f.certificates.Get(time.Now())
			return certificate, err
		}}),
		MaxHeaderBytes: 16 << 10,
		ConnContext:    func(ctx context.Context, c *quic.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if session, err := server.Upgrade(w, r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			} else {
				f.serveSocket(r, "webtransport", transport.NewWebTransport(session))
				f.awaitToken(r.Context().Value(connKey{}).(*quic.Conn))
			}
		}),
	}
	// Every address is proved first. QUIC would otherwise answer a forged one with three times what it sent.
	socket := &quic.Transport{Conn: f.quic, VerifySourceAddress: func(net.Addr) bool { return true }}
	const window = 64 << 10
	listener, err := socket.Listen(server.H3.TLSConfig, &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true, MaxIncomingStreams: 4, MaxIncomingUniStreams: 16,
		InitialStreamReceiveWindow: window, MaxStreamReceiveWindow: window, InitialConnectionReceiveWindow: window, MaxConnectionReceiveWindow: window,
	})
	if err != nil {
		return err
	}
	defer func() {
		f.readers.Wait()
		_, _ = server.Close(), socket.Close()
	}()
	for {
		conn, err := listener.Accept(ctx)
		if err != nil {
			return err
		}
		f.awaitToken(conn)
		go func() { _ = server.ServeQUICConn(conn) }() // a failure is that connection's alone
	}
}

// awaitToken closes a connection unless it is soon a client's.
func (f *front) awaitToken(conn *quic.Conn) {
	f.strangers.add(conn, func() { _ = conn.CloseWithError(0, "no token came") }, 2*patience)
}

// offerWebTransport names the host that the client has asked for, which is one that it can reach.
func (f *front) offerWebTransport(r *http.Request) *protocol.WebTransportOffer {
	_, hashes, err := f.certificates.Get(time.Now())
	if err != nil {
		return nil
	}
	own := f.quic.LocalAddr().(*net.UDPAddr)
	host := (&url.URL{Host: r.Host}).Hostname()
	// A browser may take localhost for the other family of address.
	if f.public != nil {
		host = f.public.url.Hostname()
	} else if own.IP.IsLoopback() {
		host = own.IP.String()
	}
	return &protocol.WebTransportOffer{URL: "https://" + net.JoinHostPort(host, strconv.Itoa(own.Port)) + protocol.WebTransportPath, CertificateHashes: hashes}
}

func (f *front) serveSocket(r *http.Request, name string, s socket) {
	// The request's context says nothing of a connection that has been taken over.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	p := &peer{
		log:  f.log.With("transport", name, "address", r.RemoteAddr),
		send: func(packet []byte) { _ = s.Send(packet) },
		shut: func(reason string) { f.readers.Go(func() { s.Shut(reason) }) },
	}
	if err := f.admit(ctx, s, p); err != nil {
		f.turnAway(p, r.RemoteAddr, err)
		s.Shut(err.Error())
		return
	}
	f.strangers.take(r.Context().Value(connKey{}))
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

func (f *front) admit(ctx context.Context, s socket, p *peer) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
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
