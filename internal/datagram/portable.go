//go:build !linux || portable

package datagram

import (
	"errors"
	"net"
)

type system struct{ socket *net.UDPConn }

func newBatch(socket *net.UDPConn) *batch { return &batch{system: system{socket}} }

func (b *batch) read() (err error) {
	b.count = 0
	// Any other error is about one datagram: that is how Windows reports a long datagram, or an unreachable client.
	for b.count == 0 && !errors.Is(err, net.ErrClosed) {
		b.lengths[0], b.addresses[0], err = b.socket.ReadFromUDPAddrPort(b.data[0][:])
		if err == nil {
			b.count = 1
		}
	}
	return err
}

func (b *batch) write() {
	for i, to := range b.addresses[:b.count] {
		_, _ = b.socket.WriteToUDPAddrPort(b.data[i][:b.lengths[i]], to)
	}
}

// Batches says whether a Read can give more than one datagram.
const Batches = false
