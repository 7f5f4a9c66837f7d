package netcode

import (
	"net/netip"
	"time"
)

// Peer is one client of a server.
type Peer struct {
	Grant
	// Value is for the handler to use.
	Value any

	server  *Server
	address netip.AddrPort
	token   *tokenUse
	in, out *box
	slot    int // −1 while the peer is not connected

	sequence            uint64
	confirmed           bool // the client has shown that it knows of the connection
	lastHeard, lastSent time.Time
}

func (p *Peer) isConnected() bool { return p.slot >= 0 }

// Address returns the client's address.
func (p *Peer) Address() netip.AddrPort { return p.address }

// Send sends a payload, unless the client is gone.
func (p *Peer) Send(payload []byte) {
	if !p.isConnected() {
		return
	}
	if !p.confirmed {
		p.keepAlive()
	}
	p.send(payloadPacket, payload)
}

// Disconnect ends the connection, unless it has ended.
func (p *Peer) Disconnect() {
	if !p.isConnected() {
		return
	}
	for range disconnectRepeats {
		p.send(disconnectPacket, nil)
	}
	p.server.remove(p)
}

func (p *Peer) keepAlive() {
	data := le.AppendUint32(nil, uint32(p.slot))
	data = le.AppendUint32(data, uint32(p.server.config.MaxClients))
	p.send(keepAlivePacket, data)
}

func (p *Peer) send(kind byte, data []byte) {
	p.server.config.Send(p.address, p.out.seal(kind, p.sequence, data))
	p.sequence++
	p.lastSent = p.server.now
}
