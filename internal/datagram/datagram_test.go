package datagram_test

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"testing"

	"github.com/throng/throng/internal/datagram"
)

func listen(t *testing.T, ip string) (*net.UDPConn, uint16) {
	t.Helper()
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(ip)})
	if err != nil {
		t.Skip("this machine lacks the address:", err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	return socket, socket.LocalAddr().(*net.UDPAddr).AddrPort().Port()
}

func TestDatagramsGoBothWaysInEachFamily(t *testing.T) {
	for _, c := range [][2]string{{"127.0.0.1", "127.0.0.1"}, {"::1", "::1"}, {"::", "127.0.0.1"}} {
		t.Run(c[0]+" and "+c[1], func(t *testing.T) {
			server, serverPort := listen(t, c[0])
			client, clientPort := listen(t, c[1])
			ip := netip.MustParseAddr(c[1])
			exchange(t, client, server, netip.AddrPortFrom(ip, clientPort), netip.AddrPortFrom(ip, serverPort))
			exchange(t, server, client, netip.AddrPortFrom(ip, serverPort), netip.AddrPortFrom(ip, clientPort))
		})
	}
}

// exchange sends more than a batch, with some that the system refuses among them.
func exchange(t *testing.T, sender, receiver *net.UDPConn, from, to netip.AddrPort) {
	t.Helper()
	const count = datagram.BatchSize + 10
	content := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n*3) }
	w := datagram.NewWriter(sender)
	r := datagram.NewReader(receiver)
	for n := range count {
		w.Write(to, content(n))
		if n%20 == 0 {
			w.Write(netip.AddrPortFrom(to.Addr(), 0), []byte("to no port"))
		}
	}
	w.Flush()
	for n := 0; n < count; {
		got, err := r.Read()
		if err != nil {
			t.Fatal(err)
		}
		for i := range got {
			if address, data := r.At(i); address != from || !bytes.Equal(data, content(n)) {
				t.Fatalf("datagram %d is %v from %v", n, data, address)
			}
			n++
		}
	}
}

func TestReadEndsWithTheSocket(t *testing.T) {
	socket, _ := listen(t, "127.0.0.1")
	go func() { _ = socket.Close() }()
	if count, err := datagram.NewReader(socket).Read(); count != 0 || !errors.Is(err, net.ErrClosed) {
		t.Fatal(count, err)
	}
}

func TestAnExchangeAllocatesNothing(t *testing.T) {
	socket, port := listen(t, "127.0.0.1")
	w := datagram.NewWriter(socket)
	r := datagram.NewReader(socket)
	data := []byte("hello")
	to := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port)
	if allocs := testing.AllocsPerRun(100, func() {
		w.Write(to, data)
		w.Flush()
		_, _ = r.Read()
	}); allocs != 0 {
		t.Fatal(allocs)
	}
}
