// Package netcode is the netcode 1.02 standard for secure connections over UDP: connect tokens, the
// address challenge, encryption and replay protection. It does no I/O and reads no clock.
//
// It is stricter than the standard in one way. A token that has made a connection cannot make another,
// even from the same address, since the second would use the first's keys and nonces again.
package netcode

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"net/netip"
	"time"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/throng/throng/internal/wire"
)

const (
	version = "NETCODE 1.02\x00"

	// TokenBytes is the size of a connect token, and UserDataBytes of the part that is the issuer's to fill.
	TokenBytes    = 2048
	UserDataBytes = 256

	privateBytes = 1024
	macBytes     = chacha20poly1305.Overhead
	maxServers   = 32
)

var le = binary.LittleEndian

// Key is a key for ChaCha20-Poly1305.
type Key [chacha20poly1305.KeySize]byte

// NewKey returns a random key.
func NewKey() (k Key) {
	_, _ = rand.Read(k[:]) // it never fails
	return k
}

// Grant is what a token's issuer says about its bearer.
type Grant struct {
	ClientID uint64
	UserData [UserDataBytes]byte
	// Timeout is in whole seconds. A negative timeout turns timeouts off.
	Timeout time.Duration
	Servers []netip.AddrPort
}

// terms is the part of a token that both the client and the server can read.
type terms struct {
	timeout            time.Duration
	servers            []netip.AddrPort
	toServer, toClient Key
}

// request is the part of a token that a client passes on to the server.
type request struct {
	protocol, expires uint64
	nonce, private    []byte
}

// Token is a connect token, as a client reads it.
type Token struct {
	request
	terms
	created uint64
}

// ErrInvalidToken says that a connect token is malformed.
var ErrInvalidToken = errors.New("the connect token is invalid")

// NewToken returns a connect token that servers with the key accept until it expires.
func NewToken(key Key, protocol uint64, grant Grant, created, expires time.Time) []byte {
	t := terms{timeout: grant.Timeout, servers: grant.Servers, toServer: NewKey(), toClient: NewKey()}
	r := request{protocol: protocol, expires: uint64(expires.Unix()), nonce: make([]byte, chacha20poly1305.NonceSizeX)}
	_, _ = rand.Read(r.nonce)

	private := le.AppendUint64(nil, grant.ClientID)
	private = t.append(private)
	private = append(private, grant.UserData[:]...)
	private = pad(private, privateBytes-macBytes)
	aead, _ := chacha20poly1305.NewX(key[:]) // only a key's length can be wrong
	sealed := aead.Seal(nil, r.nonce, private, r.associated())

	b := le.AppendUint64([]byte(version), protocol)
	b = le.AppendUint64(b, uint64(created.Unix()))
	b = le.AppendUint64(b, r.expires)
	b = append(b, r.nonce...)
	b = append(b, sealed...)
	b = t.append(b)
	return pad(b, TokenBytes)
}

func pad(b []byte, size int) []byte { return append(b, make([]byte, size-len(b))...) }

// ParseToken reads the public part of a connect token.
func ParseToken(data []byte) (*Token, error) {
	r := wire.NewReader(data)
	known := string(r.Bytes(len(version))) == version
	t := &Token{}
	t.protocol = r.Uint64()
	t.created = r.Uint64()
	t.expires = r.Uint64()
	t.nonce = r.Bytes(chacha20poly1305.NonceSizeX)
	t.private = r.Bytes(privateBytes)
	t.read(&r)
	wellFormed := len(data) == TokenBytes && known && r.Err() == nil
	if !wellFormed || t.created > t.expires {
		return nil, ErrInvalidToken
	}
	return t, nil
}

// associated is what the private part's signature also covers.
func (r *request) associated() []byte {
	b := le.AppendUint64([]byte(version), r.protocol)
	return le.AppendUint64(b, r.expires)
}

// open decrypts the private part.
func (r *request) open(key Key) (g Grant, t terms, err error) {
	aead, _ := chacha20poly1305.NewX(key[:])
	private, err := aead.Open(nil, r.nonce, r.private, r.associated())
	if err != nil {
		return g, t, ErrInvalidToken
	}
	reader := wire.NewReader(private)
	g.ClientID = reader.Uint64()
	t.read(&reader)
	copy(g.UserData[:], reader.Bytes(UserDataBytes))
	g.Timeout = t.timeout
	g.Servers = t.servers
	return g, t, reader.Err()
}

// The types of address.
const (
	ipv4 = 1
	ipv6 = 2
)

func (t *terms) append(b []byte) []byte {
	b = le.AppendUint32(b, uint32(int32(t.timeout/time.Second)))
	b = le.AppendUint32(b, uint32(len(t.servers)))
	for _, server := range t.servers {
		if ip := server.Addr().Unmap().AsSlice(); len(ip) == 4 {
			b = append(b, ipv4)
			b = append(b, ip...)
		} else {
			b = append(b, ipv6)
			b = append(b, swapPairs(ip)...)
		}
		b = le.AppendUint16(b, server.Port())
	}
	b = append(b, t.toServer[:]...)
	return append(b, t.toClient[:]...)
}

func (t *terms) read(r *wire.Reader) {
	t.timeout = time.Duration(int32(r.Uint32())) * time.Second
	n := r.Uint32()
	if n < 1 || n > maxServers {
		r.Fail(ErrInvalidToken)
		return
	}
	for range n {
		var ip netip.Addr
		switch r.Byte() {
		case ipv4:
			ip, _ = netip.AddrFromSlice(r.Bytes(4))
		case ipv6:
			ip, _ = netip.AddrFromSlice(swapPairs(r.Bytes(16)))
		default:
			r.Fail(ErrInvalidToken)
		}
		t.servers = append(t.servers, netip.AddrPortFrom(ip, r.Uint16()))
	}
	copy(t.toServer[:], r.Bytes(len(t.toServer)))
	copy(t.toClient[:], r.Bytes(len(t.toClient)))
}

// swapPairs converts an IPv6 address to or from the standard's eight little-endian words.
func swapPairs(ip []byte) []byte {
	swapped := make([]byte, len(ip))
	for i := range swapped {
		swapped[i] = ip[i^1]
	}
	return swapped
}
