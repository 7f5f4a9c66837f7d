package front

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
)

func (f *Front) serveWebTransport(ctx context.Context) error {
	server := &webtransport.Server{CheckOrigin: func(*http.Request) bool { return true }}
	server.H3 = &http3.Server{
		TLSConfig: http3.ConfigureTLSConfig(&tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, _, err := f.certificates.Get(time.Now())
			return certificate, err
		}}),
		MaxHeaderBytes: 16 << 10,
		ConnContext:    func(ctx context.Context, c *quic.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			session, err := server.Upgrade(w, r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			f.serveSocket(r, "webtransport", transport.NewWebTransport(session))
			f.awaitToken(r.Context().Value(connKey{}).(*quic.Conn))
		}),
	}
	// Every address is proved first. QUIC would otherwise answer a forged one with three times what it sent.
	socket := &quic.Transport{Conn: f.quic, VerifySourceAddress: func(net.Addr) bool { return true }}
	const window = 64 << 10
	listener, err := socket.Listen(server.H3.TLSConfig, &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
		MaxIncomingStreams:               4,
		MaxIncomingUniStreams:            16,
		InitialStreamReceiveWindow:       window,
		MaxStreamReceiveWindow:           window,
		InitialConnectionReceiveWindow:   window,
		MaxConnectionReceiveWindow:       window,
	})
	if err != nil {
		return err
	}
	defer func() {
		f.goodbyes.Wait()
		_ = server.Close()
		_ = socket.Close()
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
func (f *Front) awaitToken(conn *quic.Conn) {
	f.pendingConns.add(conn, func() { _ = conn.CloseWithError(0, "no token came") }, 2*httpd.Patience)
}

// offerWebTransport names the host that the client has asked for, which is one that it can reach.
func (f *Front) offerWebTransport(r *http.Request) *protocol.WebTransportOffer {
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
