package front

import (
	"context"
	"log/slog"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/netcode"
)

// peer joins the gateway to one client's transport.
type peer struct {
	client *gateway.Client
	log    *slog.Logger
	send   func([]byte)
	// shut ends the connection. It is given no reason if the client may resume.
	shut func(reason string)
}

// connect adds a client that a transport has let in. The lock must be held.
func (f *Front) connect(grant *netcode.Grant, p *peer) (err error) {
	who, found := f.pendingGrants.take(grant.ClientID)
	if !found {
		return netcode.ErrExpired
	}
	if err := f.unready(); err != nil {
		return err
	}
	p.client, err = f.gateway.Connect(time.Since(f.start), who, p)
	if err != nil {
		return err
	}
	p.log = p.log.With("name", who.Name, "account", who.Account)
	p.log.Debug("a client connected")
	return nil
}

// turnAway tells a connection why it will not be a client.
func (f *Front) turnAway(p *peer, address string, err error) {
	f.faults.Warn("connection refused", "a connection was refused", "address", address, "reason", err)
	p.send(connection.AppendClose(nil, err.Error()))
}

// receive passes a packet to the gateway. The lock must be held, and post must follow.
func (f *Front) receive(p *peer, packet []byte) {
	if f.node.Load() != nil {
		f.gateway.Receive(time.Since(f.start), p.client, packet)
	}
}

func (p *peer) Send(packet []byte) { p.send(packet) }

func (p *peer) Close(reason string, resumable bool) {
	level := slog.LevelInfo
	if reason == gateway.Left || reason == loop.ShuttingDown {
		level = slog.LevelDebug
	}
	p.log.Log(context.Background(), level, "a client's connection ended", "reason", reason, "may_resume", resumable)
	if resumable {
		reason = ""
	}
	p.shut(reason)
}
