package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
)

// socketBuffer holds what clients send while the gateway is in a tick. The system may grant less.
const socketBuffer = 8 << 20

func listenTCP(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	return listener, listenError("TCP", address, err)
}

// listenBoth takes one port in both TCP and UDP. Asked for any port, it tries until one is free in both.
func listenBoth(address string) (net.Listener, *net.UDPConn, error) {
	_, port, _ := net.SplitHostPort(address)
	for tries := 1; ; tries++ {
		listener, err := listenTCP(address)
		if err != nil {
			return nil, nil, err
		}
		socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(listener.Addr().(*net.TCPAddr).AddrPort()))
		if err == nil {
			_, _ = socket.SetReadBuffer(socketBuffer), socket.SetWriteBuffer(socketBuffer)
			return listener, socket, nil
		}
		_ = listener.Close()
		if port != "0" || tries == 20 {
			return nil, nil, listenError("UDP", address, err)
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
		return nil, listenError("UDP", address, err)
	}
	return socket.(*net.UDPConn), nil
}

// public is where clients reach a gateway that is behind NAT or a proxy.
type public struct {
	url *url.URL
	udp []netip.AddrPort
}

// ParsePublic reads a gateway's public URL.
func ParsePublic(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return nil, errors.New("it must be a URL such as https://eu1.example.com:7777")
	}
	return u, nil
}

// findPublic looks the host up once, since a connect token has addresses. The UDP port is the URL's, if that has one.
func findPublic(text string, socket *net.UDPConn) (p *public, err error) {
	if text == "" {
		return nil, nil
	}
	p = &public{}
	if p.url, err = ParsePublic(text); err != nil {
		return nil, fmt.Errorf("the public address: %w", err)
	}
	port, err := strconv.ParseUint(p.url.Port(), 10, 16)
	if err != nil {
		port = uint64(socket.LocalAddr().(*net.UDPAddr).Port)
	}
	addresses, err := net.DefaultResolver.LookupNetIP(context.Background(), "ip", p.url.Hostname())
	if err != nil {
		return nil, fmt.Errorf("the public address: %w", err)
	}
	for _, a := range addresses[:min(len(addresses), 4)] {
		p.udp = append(p.udp, netip.AddrPortFrom(a.Unmap(), uint16(port)))
	}
	return p, nil
}

// publicURL returns where any client can join, or nothing if that is not known.
func (f *front) publicURL() string {
	if f.public != nil {
		return f.public.url.String()
	}
	if f.listen.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		return ""
	}
	return f.Scheme() + "://" + f.listen.Addr().String()
}

// listenError says it in one line, without the layers of the net package.
func listenError(network, address string, err error) error {
	if err == nil {
		return nil
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	}
	return fmt.Errorf("cannot listen on %s port %s: %w", network, address, err)
}
