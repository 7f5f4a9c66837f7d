package host

import (
	"context"
	"log/slog"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/netcode"
)

// peer joins the gateway to one client's transport.
type peer struct {
	client *gateway.Client
	log    *slog.Logger
	send   func([]byte)
	// shut has no reason if the client may resume.
	shut func(reason string)
}

// connect adds a client that a transport has let in. The lock must be held.
func (f *front) connect(grant *netcode.Grant, p *peer) (err error) {
	who, found := f.grants.take(grant.ClientID)
	if !found {
		return netcode.ErrExpired
	}
	if err := f.open(); err != nil {
		return err
	}
	if p.client, err = f.gateway.Connect(time.Since(f.start), who, p); err == nil {
		p.log = p.log.With("name", who.Name, "account", who.Account)
		p.log.Debug("a client connected")
	}
	return err
}

// turnAway tells a connection why it will not be a client.
func (f *front) turnAway(p *peer, address string, err error) {
	f.troubles.warn("connection refused", "a connection was refused", "address", address, "reason", err)
	p.send(connection.AppendClose(nil, err.Error()))
}

// receive passes a packet to the gateway. The lock must be held, and post must follow.
func (f *front) receive(p *peer, packet []byte) {
	if f.node != nil {
		f.gateway.Receive(time.Since(f.start), p.client, packet)
	}
}

func (p *peer) Send(packet []byte) { p.send(packet) }

func (p *peer) Close(reason string, resumable bool) {
	level := slog.LevelInfo
	if reason == gateway.Left || reason == shuttingDown {
		level = slog.LevelDebug
	}
	p.log.Log(context.Background(), level, "a client's connection ended", "reason", reason, "may_resume", resumable)
	if resumable {
		reason = ""
	}
	p.shut(reason)
}
