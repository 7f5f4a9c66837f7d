//go:build linux && !portable

package datagram

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Batches says whether a Read can give more than one datagram.
const Batches = true

// header is struct mmsghdr, of recvmmsg(2).
type header struct {
	unix.Msghdr
	length uint32
}

// sockaddr has room for a sockaddr_in or a sockaddr_in6, of ip(7) and ipv6(7).
type sockaddr [unix.SizeofSockaddrInet6]byte

type system struct {
	socket  syscall.RawConn
	headers [BatchSize]header
	vectors [BatchSize]unix.Iovec
	names   [BatchSize]sockaddr
	// receive and send are made once, since a closure would be allocated at each call.
	receive func(fd uintptr) bool
	send    func(fd uintptr)
}

func newBatch(socket *net.UDPConn) *batch {
	b := &batch{}
	b.socket, _ = socket.SyscallConn() // only a nil socket fails
	for i := range b.headers {
		b.vectors[i].Base = &b.data[i][0]
		b.headers[i].Name = &b.names[i][0]
		b.headers[i].Iov = &b.vectors[i]
		b.headers[i].SetIovlen(1)
		b.prepareToRead(i)
	}
	b.receive = func(fd uintptr) bool {
		n, errno := b.call(unix.SYS_RECVMMSG, fd, 0, BatchSize)
		b.count = n
		return errno != unix.EAGAIN
	}
	b.send = func(fd uintptr) {
		// The call stops at a datagram that it cannot send. Waiting for room would hold up the tick.
		for sent := 0; sent < b.count; {
			n, _ := b.call(unix.SYS_SENDMMSG, fd, sent, b.count)
			sent += max(n, 1)
		}
	}
	return b
}

func (b *batch) call(number, fd uintptr, from, to int) (int, syscall.Errno) {
	n, _, errno := unix.Syscall6(number, fd, uintptr(unsafe.Pointer(&b.headers[from])), uintptr(to-from), 0, 0, 0)
	return max(0, int(n)), errno
}

func (b *batch) prepareToRead(i int) {
	b.headers[i].Namelen = unix.SizeofSockaddrInet6
	b.vectors[i].SetLen(Size)
}

func (b *batch) read() error {
	b.count = 0
	err := b.socket.Read(b.receive)
	for i := range b.count {
		b.addresses[i] = b.names[i].address()
		b.lengths[i] = int(b.headers[i].length)
		b.prepareToRead(i)
	}
	return err
}

func (b *batch) write() {
	for i, to := range b.addresses[:b.count] {
		b.headers[i].Namelen = b.names[i].set(to)
		b.vectors[i].SetLen(b.lengths[i])
	}
	// The socket's own Write would let one goroutine in at a time.
	_ = b.socket.Control(b.send)
}

func (n *sockaddr) address() netip.AddrPort {
	ip := netip.AddrFrom4([4]byte(n[4:]))
	if binary.NativeEndian.Uint16(n[:]) == unix.AF_INET6 {
		ip = netip.AddrFrom16([16]byte(n[8:]))
		if scope := binary.NativeEndian.Uint32(n[24:]); scope != 0 {
			ip = ip.WithZone(strconv.Itoa(int(scope)))
		}
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(n[2:]))
}

// set stores an address, and returns its length. An IPv6 socket that also has IPv4 takes either family.
func (n *sockaddr) set(to netip.AddrPort) uint32 {
	*n = sockaddr{}
	binary.BigEndian.PutUint16(n[2:], to.Port())
	ip := to.Addr()
	if ip.Is4() {
		binary.NativeEndian.PutUint16(n[:], unix.AF_INET)
		*(*[4]byte)(n[4:]) = ip.As4()
		return unix.SizeofSockaddrInet4
	}
	if ip.Zone() != "" {
		scope, _ := strconv.Atoi(ip.Zone())
		binary.NativeEndian.PutUint32(n[24:], uint32(scope))
	}
	binary.NativeEndian.PutUint16(n[:], unix.AF_INET6)
	*(*[16]byte)(n[8:]) = ip.As16()
	return unix.SizeofSockaddrInet6
}
