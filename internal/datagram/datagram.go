// Package datagram reads and writes UDP datagrams in batches. On Linux a batch is one system call, and allocates nothing;
// elsewhere each datagram is a call of its own. It does not open sockets, and knows nothing of what a datagram holds.
package datagram

import (
	"net"
	"net/netip"
	"sync"
)

const (
	// Size is the most bytes of a datagram that are read or written. A longer one is cut.
	Size = 1280
	// BatchSize is the most datagrams in a batch.
	BatchSize = 64
)

type batch struct {
	count     int
	addresses [BatchSize]netip.AddrPort
	lengths   [BatchSize]int
	data      [BatchSize][Size]byte
	system
}

// Reader reads from a socket, for one goroutine.
type Reader struct{ batch *batch }

// NewReader returns a reader.
func NewReader(socket *net.UDPConn) Reader { return Reader{newBatch(socket)} }

// Read waits for a datagram, and takes any others that have come with it. It fails only once the socket is closed.
func (r Reader) Read() (count int, err error) {
	err = r.batch.read()
	return r.batch.count, err
}

// At returns one of the datagrams that were last read. An IPv4 address has one form, even if it came through an IPv6 socket.
func (r Reader) At(i int) (from netip.AddrPort, data []byte) {
	from = r.batch.addresses[i]
	return netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), r.batch.data[i][:r.batch.lengths[i]]
}

// Writer writes to a socket, for any number of goroutines. A datagram that cannot be sent is lost, as any may be.
type Writer struct {
	socket *net.UDPConn
	mu     sync.Mutex
	open   *batch
	spare  []*batch
}

// NewWriter returns a writer.
func NewWriter(socket *net.UDPConn) *Writer { return &Writer{socket: socket, open: newBatch(socket)} }

// Write copies a datagram into the open batch, and sends the batch if it is then full.
func (w *Writer) Write(to netip.AddrPort, data []byte) {
	w.mu.Lock()
	b := w.open
	b.addresses[b.count] = to
	b.lengths[b.count] = copy(b.data[b.count][:], data)
	b.count++
	w.unlockAndSendIf(b.count == BatchSize)
}

// Flush sends what has been written.
func (w *Writer) Flush() {
	w.mu.Lock()
	w.unlockAndSendIf(w.open.count > 0)
}

// unlockAndSendIf releases the lock, which the caller holds, and sends the open batch if it is due.
// It sends without the lock, so that the system's work is shared among the goroutines.
func (w *Writer) unlockAndSendIf(due bool) {
	if !due {
		w.mu.Unlock()
		return
	}
	b := w.open
	if last := len(w.spare) - 1; last >= 0 {
		w.open = w.spare[last]
		w.spare = w.spare[:last]
	} else {
		w.open = newBatch(w.socket)
	}
	w.mu.Unlock()
	b.write()
	w.mu.Lock()
	defer w.mu.Unlock()
	b.count = 0
	w.spare = append(w.spare, b)
}
