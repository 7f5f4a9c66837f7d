package netcode

import (
	"crypto/cipher"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/crypto/chacha20poly1305"
)

// Handler is the application behind a server.
type Handler interface {
	// Full reports whether new clients must be denied.
	Full() bool
	// Connected announces a client, and Payload its data, which is valid only during the call.
	Connected(*Peer)
	Payload(*Peer, []byte)
	// Gone says that a client left or timed out. It does not follow Peer.Disconnect.
	Gone(*Peer)
}

// ServerConfig sets up a server.
type ServerConfig struct {
	Protocol uint64
	Key      Key
	// Public reports whether an address in a token is this server's.
	Public     func(netip.AddrPort) bool
	MaxClients int
	// Send sends a datagram, and does not keep it.
	Send    func(to netip.AddrPort, packet []byte)
	Handler Handler
}

// Server is the server's side of the standard. Calls must not overlap, but for Send on different peers.
type Server struct {
	config ServerConfig
	now    time.Time

	peers     map[netip.AddrPort]*Peer // those that are connected, and those being challenged
	connected map[uint64]bool          // by client id
	slots     []*Peer
	tokens    map[[macBytes]byte]*tokenUse

	challenges        cipher.AEAD
	challengeSequence uint64
	// sequence numbers the packets to clients that are not connected. It starts at 2⁶³ so that it
	// cannot meet a connection's own, under the same key.
	sequence uint64
}

type tokenUse struct {
	from    netip.AddrPort
	spent   bool
	expires uint64
}

// Peer is one client of a server.
type Peer struct {
	Grant
	// Value is the handler's.
	Value any

	server  *Server
	address netip.AddrPort
	token   *tokenUse
	in, out *box
	slot    int // −1 until it is connected

	sequence    uint64
	confirmed   bool
	heard, sent time.Time
}

// NewServer returns a server with no clients.
func NewServer(config ServerConfig) *Server {
	key := NewKey()
	challenges, _ := chacha20poly1305.New(key[:]) // only a key's length can be wrong
	return &Server{
		config: config, challenges: challenges, sequence: 1 << 63,
		peers: map[netip.AddrPort]*Peer{}, connected: map[uint64]bool{}, tokens: map[[macBytes]byte]*tokenUse{},
	}
}

// Receive takes a datagram. Whatever the standard says to ignore has no effect.
func (s *Server) Receive(now time.Time, from netip.AddrPort, packet []byte) {
	s.now = now
	p := s.peers[from]
	if len(packet) > 0 && packet[0] == requestPacket {
		s.readRequest(from, p, packet)
		return
	}
	if p == nil {
		return
	}
	switch kind, data, ok := p.in.open(packet, challengePacket); {
	case !ok:
	case p.slot < 0:
		if kind == responsePacket {
			s.readResponse(p, data)
		}
	case kind == payloadPacket || kind == keepAlivePacket:
		p.heard = now
		p.confirmed = true
		if kind == payloadPacket {
			s.config.Handler.Payload(p, data)
		}
	case kind == disconnectPacket:
		s.remove(p)
		s.config.Handler.Gone(p)
	}
}

// The reasons for which a token is not accepted.
var (
	ErrExpired       = errors.New("the connect token has expired")
	ErrUsed          = errors.New("the connect token has been used")
	errNotMine       = errors.New("the connect token is for another server")
	errTooManyTokens = errors.New("too many connect tokens are in use")
)

// check makes the standard's checks of a token, and records its use from an address.
func (s *Server) check(r *request, from netip.AddrPort) (Grant, terms, *tokenUse, error) {
	switch {
	case r.protocol != s.config.Protocol:
		return Grant{}, terms{}, nil, errNotMine
	case r.expires <= uint64(s.now.Unix()):
		return Grant{}, terms{}, nil, ErrExpired
	}
	grant, t, err := r.open(s.config.Key)
	mac := [macBytes]byte(r.private[privateBytes-macBytes:])
	use := s.tokens[mac]
	switch {
	case err != nil:
	case !slices.ContainsFunc(grant.Servers, s.config.Public):
		err = errNotMine
	case s.connected[grant.ClientID] || use != nil && (use.spent || use.from != from):
		err = ErrUsed
	case use == nil && len(s.tokens) >= max(1<<16, 8*s.config.MaxClients):
		err = errTooManyTokens
	case use == nil:
		use = &tokenUse{from: from, expires: r.expires}
		s.tokens[mac] = use
	}
	return grant, t, use, err
}

// Redeem spends a whole token on a connection that is made some other way, over a secure stream.
func (s *Server) Redeem(now time.Time, token []byte) (Grant, error) {
	t, err := ParseToken(token)
	if err != nil {
		return Grant{}, err
	}
	s.now = now
	grant, _, use, err := s.check(&t.request, netip.AddrPort{})
	if err != nil {
		return Grant{}, err
	}
	use.spent = true
	return grant, nil
}

func (s *Server) readRequest(from netip.AddrPort, p *Peer, packet []byte) {
	r, ok := parseRequest(packet)
	if !ok || p != nil && p.slot >= 0 {
		return
	}
	grant, t, use, err := s.check(&r, from)
	if err != nil {
		return
	}
	if p == nil || p.token != use {
		p = &Peer{
			Grant: grant, server: s, address: from, token: use, slot: -1, heard: s.now,
			in: newBox(t.toServer, r.protocol), out: newBox(t.toClient, r.protocol),
		}
	}
	if s.denies(p) || s.peers[from] == nil && len(s.peers) >= 4*s.config.MaxClients {
		return
	}
	s.peers[from] = p
	plain := pad(append(le.AppendUint64(nil, p.ClientID), p.UserData[:]...), challengeBytes-macBytes)
	challenge := s.challenges.Seal(le.AppendUint64(nil, s.challengeSequence), challengeNonce(s.challengeSequence), plain, nil)
	s.challengeSequence++
	s.sendUnconnected(p, challengePacket, challenge)
}

func challengeNonce(sequence uint64) []byte { return le.AppendUint64(make([]byte, 4), sequence) }

func (s *Server) denies(p *Peer) bool {
	full := len(s.connected) >= s.config.MaxClients || s.config.Handler.Full()
	if full {
		s.sendUnconnected(p, deniedPacket, nil)
	}
	return full
}

func (s *Server) sendUnconnected(p *Peer, kind byte, data []byte) {
	s.config.Send(p.address, p.out.seal(kind, s.sequence, data))
	s.sequence++
}

func (s *Server) readResponse(p *Peer, data []byte) {
	plain, err := s.challenges.Open(nil, challengeNonce(le.Uint64(data)), data[8:], nil)
	if err != nil || le.Uint64(plain) != p.ClientID || s.connected[p.ClientID] || s.denies(p) {
		return
	}
	p.slot = slices.Index(s.slots, nil)
	if p.slot < 0 {
		p.slot = len(s.slots)
		s.slots = append(s.slots, nil)
	}
	s.slots[p.slot] = p
	s.connected[p.ClientID] = true
	p.token.spent = true
	p.heard = s.now
	p.keepAlive()
	s.config.Handler.Connected(p)
}

// Update sends keep-alives and applies timeouts. Call it about ten times a second.
func (s *Server) Update(now time.Time) {
	s.now = now
	for _, p := range s.peers {
		switch {
		case p.slot < 0 && timedOut(p.heard, now, p.Timeout):
			delete(s.peers, p.address)
		case p.slot < 0:
		case timedOut(p.heard, now, p.Timeout):
			s.remove(p)
			s.config.Handler.Gone(p)
		case !p.confirmed || now.Sub(p.sent) >= keepAliveEvery:
			p.keepAlive()
		}
	}
	maps.DeleteFunc(s.tokens, func(_ [macBytes]byte, use *tokenUse) bool { return use.expires <= uint64(now.Unix()) })
}

func (s *Server) remove(p *Peer) {
	delete(s.peers, p.address)
	delete(s.connected, p.ClientID)
	s.slots[p.slot] = nil
	p.slot = -1
}

// Address returns the client's address.
func (p *Peer) Address() netip.AddrPort { return p.address }

// Send sends a payload, unless the client is gone.
func (p *Peer) Send(payload []byte) {
	if p.slot < 0 {
		return
	}
	if !p.confirmed {
		p.keepAlive()
	}
	p.send(payloadPacket, payload)
}

// Disconnect ends the connection, unless it has ended.
func (p *Peer) Disconnect() {
	if p.slot < 0 {
		return
	}
	for range disconnects {
		p.send(disconnectPacket, nil)
	}
	p.server.remove(p)
}

func (p *Peer) keepAlive() {
	p.send(keepAlivePacket, le.AppendUint32(le.AppendUint32(nil, uint32(p.slot)), uint32(p.server.config.MaxClients)))
}

func (p *Peer) send(kind byte, data []byte) {
	p.server.config.Send(p.address, p.out.seal(kind, p.sequence, data))
	p.sequence = p.sequence + 1
	p.sent = p.server.now
}
