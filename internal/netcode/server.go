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

	peers     map[netip.AddrPort]*Peer // the peers that are connected, and the peers being challenged
	connected map[uint64]bool          // by client id
	slots     []*Peer
	tokens    map[[macBytes]byte]*tokenUse

	challenges        cipher.AEAD
	challengeSequence uint64
	// sequence numbers the packets to clients that are not connected. It starts at 2⁶³ so that it
	// cannot meet a connection's own sequence, under the same key.
	sequence uint64
}

// tokenUse is what the server remembers of a token that it has seen.
type tokenUse struct {
	from    netip.AddrPort
	spent   bool
	expires uint64
}

// NewServer returns a server with no clients.
func NewServer(config ServerConfig) *Server {
	key := NewKey()
	challenges, _ := chacha20poly1305.New(key[:]) // only a key's length can be wrong
	return &Server{
		config:     config,
		peers:      map[netip.AddrPort]*Peer{},
		connected:  map[uint64]bool{},
		tokens:     map[[macBytes]byte]*tokenUse{},
		challenges: challenges,
		sequence:   1 << 63,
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
	kind, data, ok := p.in.open(packet, challengePacket)
	if !ok {
		return
	}
	switch {
	case !p.isConnected():
		if kind == responsePacket {
			s.readResponse(p, data)
		}
	case kind == payloadPacket || kind == keepAlivePacket:
		p.lastHeard = now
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
	case s.connected[grant.ClientID], use != nil && (use.spent || use.from != from):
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
	if !ok || p != nil && p.isConnected() {
		return
	}
	grant, t, use, err := s.check(&r, from)
	if err != nil {
		return
	}
	if p == nil || p.token != use {
		p = &Peer{
			Grant:     grant,
			server:    s,
			address:   from,
			token:     use,
			in:        newBox(t.toServer, r.protocol),
			out:       newBox(t.toClient, r.protocol),
			slot:      -1,
			lastHeard: s.now,
		}
	}
	if s.full() {
		s.sendUnconnected(p, deniedPacket, nil)
		return
	}
	if s.peers[from] == nil && len(s.peers) >= 4*s.config.MaxClients {
		return
	}
	s.peers[from] = p
	s.sendChallenge(p)
}

func (s *Server) sendChallenge(p *Peer) {
	plain := le.AppendUint64(nil, p.ClientID)
	plain = append(plain, p.UserData[:]...)
	plain = pad(plain, challengeBytes-macBytes)
	challenge := le.AppendUint64(nil, s.challengeSequence)
	challenge = s.challenges.Seal(challenge, challengeNonce(s.challengeSequence), plain, nil)
	s.challengeSequence++
	s.sendUnconnected(p, challengePacket, challenge)
}

func challengeNonce(sequence uint64) []byte { return le.AppendUint64(make([]byte, 4), sequence) }

func (s *Server) full() bool {
	return len(s.connected) >= s.config.MaxClients || s.config.Handler.Full()
}

func (s *Server) sendUnconnected(p *Peer, kind byte, data []byte) {
	s.config.Send(p.address, p.out.seal(kind, s.sequence, data))
	s.sequence++
}

func (s *Server) readResponse(p *Peer, data []byte) {
	plain, err := s.challenges.Open(nil, challengeNonce(le.Uint64(data)), data[8:], nil)
	if err != nil || le.Uint64(plain) != p.ClientID || s.connected[p.ClientID] {
		return
	}
	if s.full() {
		s.sendUnconnected(p, deniedPacket, nil)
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
	p.lastHeard = s.now
	p.keepAlive()
	s.config.Handler.Connected(p)
}

// Update sends keep-alives and applies timeouts. Call it about ten times a second.
func (s *Server) Update(now time.Time) {
	s.now = now
	for _, p := range s.peers {
		switch {
		case !p.isConnected() && timedOut(p.lastHeard, now, p.Timeout):
			delete(s.peers, p.address)
		case !p.isConnected():
		case timedOut(p.lastHeard, now, p.Timeout):
			s.remove(p)
			s.config.Handler.Gone(p)
		case !p.confirmed || now.Sub(p.lastSent) >= keepAliveEvery:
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
