package host

import (
	"errors"
	"fmt"
	"net"
	"os"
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
		if _ = listener.Close(); port != "0" || tries == 20 {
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
