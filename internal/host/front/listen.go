package front

import (
	"net"
	"os"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/host/service"
)

// socketBuffer holds what clients send while the gateway is in a tick. The system may grant less.
const socketBuffer = 8 << 20

// listen opens the front's sockets, and adds their closing to services.
func (f *Front) listen(config *Config, services *service.Group) (err error) {
	f.listener, f.socket, err = listenBoth(config.Listen)
	if err != nil {
		return err
	}
	services.OnClose(f.listener.Close)
	services.OnClose(f.socket.Close)
	f.quic, err = listenQUIC(config.WebTransport, f.socket)
	if err != nil {
		return err
	}
	services.OnClose(func() error {
		f.goodbyes.Wait() // clients must hear the gateway's goodbye first
		return f.quic.Close()
	})
	f.public, err = findPublic(config.Public, f.socket)
	return err
}

// Address returns the address that clients join.
func (f *Front) Address() string { return f.listener.Addr().String() }

// Scheme returns the scheme of that address: http or https.
func (f *Front) Scheme() string {
	if f.keyPair != nil {
		return "https"
	}
	return "http"
}

// listenBoth takes one port in both TCP and UDP. Asked for any port, it tries until one is free in both.
func listenBoth(address string) (net.Listener, *net.UDPConn, error) {
	_, port, _ := net.SplitHostPort(address)
	for tries := 1; ; tries++ {
		listener, err := httpd.Listen(address)
		if err != nil {
			return nil, nil, err
		}
		socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(listener.Addr().(*net.TCPAddr).AddrPort()))
		if err == nil {
			_ = socket.SetReadBuffer(socketBuffer)
			_ = socket.SetWriteBuffer(socketBuffer)
			return listener, socket, nil
		}
		_ = listener.Close()
		if port != "0" || tries == 20 {
			return nil, nil, httpd.ListenError("UDP", address, err)
		}
	}
}

// listenQUIC takes an address, or with none, any port beside another socket.
func listenQUIC(address string, beside *net.UDPConn) (*net.UDPConn, error) {
	if address == "" {
		address = net.JoinHostPort(beside.LocalAddr().(*net.UDPAddr).IP.String(), "0")
	}
	// quic-go would log a warning wherever the system grants a smaller buffer than it wants, which is nearly everywhere.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, httpd.ListenError("UDP", address, err)
	}
	return socket.(*net.UDPConn), nil
}
