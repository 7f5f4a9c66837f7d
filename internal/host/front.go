package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

// housekeeping is how often timeouts are applied, and clients kept alive while the worker is silent.
const housekeeping = 100 * time.Millisecond

const shuttingDown = "the server is shutting down"

// front is a gateway with its transports. One lock covers all that they share.
type front struct {
	log      *slog.Logger
	settings settings.Settings
	// socket is for native clients, and quic for WebTransport.
	socket, quic *net.UDPConn
	certificates transport.Certificates
	crew         *crew
	key          netcode.Key
	start        time.Time
	ready        chan struct{}
	readers      sync.WaitGroup

	mu      sync.Mutex
	gateway *gateway.Gateway
	netcode *netcode.Server
	closed  bool
	stepped time.Time
	busy    time.Duration
	dropped uint64 // packets, because the worker was not taking its records
}

func newFront(game *worker.Definition, socket, quic *net.UDPConn, crew *crew, log *slog.Logger) *front {
	f := &front{
		log: log, settings: game.Settings, socket: socket, quic: quic, crew: crew,
		key: netcode.NewKey(), start: time.Now(), ready: make(chan struct{}),
	}
	lanes := runtime.GOMAXPROCS(0)
	f.gateway = gateway.New(gateway.Config{
		ID: crew.gateway, Schema: &game.Schema, Settings: game.Settings, Secret: []byte(rand.Text()), Filter: game.Filter, Report: newMistakeLog(log).report, Lanes: lanes,
		Parallel: func(work func(int)) {
			var others sync.WaitGroup
			for lane := 1; lane < lanes; lane++ {
				others.Go(func() { work(lane) })
			}
			work(0)
			others.Wait()
		},
	})
	port := socket.LocalAddr().(*net.UDPAddr).AddrPort().Port()
	f.netcode = netcode.NewServer(netcode.ServerConfig{
		Protocol: protocol.NetcodeID, Key: f.key, MaxClients: game.Settings.MaxClients, Handler: udpHandler{f},
		// The key is this process's alone, so a token that opens names one of its own addresses.
		Public: func(a netip.AddrPort) bool { return a.Port() == port },
		Send:   func(to netip.AddrPort, packet []byte) { _, _ = socket.WriteToUDPAddrPort(packet, to) },
	})
	return f
}

func (f *front) run(ctx context.Context) (err error) {
	f.readers.Go(f.readUDP)
	defer f.close()
	becomeReady := sync.OnceFunc(func() { close(f.ready) })
	ticker := time.NewTicker(housekeeping)
	defer ticker.Stop()
	// A Step waits for every worker's tick, so that their updates share packets, but not for long.
	stragglers, waiting := time.NewTimer(time.Hour), false
	defer stragglers.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-f.crew.posted:
			var stepped bool
			if stepped, err = f.tick(false); stepped {
				stragglers.Stop()
			} else if !waiting {
				stragglers.Reset(f.settings.Duration(1) / 2)
			}
			waiting = !stepped
		case <-stragglers.C:
			_, err = f.tick(true)
			waiting = false
		case <-ticker.C:
			f.keepHouse()
		}
		if f.gateway.Ready() { // only this goroutine changes that
			becomeReady()
		}
	}
	return err
}

func (f *front) tick(overdue bool) (stepped bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	start, news := time.Now(), false
	f.gateway.SetView(f.crew.directory.View())
	for _, l := range f.crew.loops {
		records := f.crew.mailbox(l.id, f.crew.gateway).take()
		err, news = errors.Join(err, f.gateway.Apply(l.id, records)), news || len(records) > 0
	}
	if stepped = overdue || f.gateway.Level(); err == nil && stepped && (news || overdue) {
		f.step()
	}
	f.busy += time.Since(start)
	return stepped, err
}

func (f *front) post() {
	for _, l := range f.crew.loops {
		f.crew.mailbox(f.crew.gateway, l.id).post(f.gateway.Output(l.id))
	}
}

func (f *front) keepHouse() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.netcode.Update(time.Now()); time.Since(f.stepped) > 2*housekeeping {
		f.step()
	}
}

func (f *front) step() {
	f.stepped = time.Now()
	f.gateway.Step(f.stepped.Sub(f.start))
	f.post()
}

func (f *front) close() {
	f.mu.Lock()
	f.closed = true
	f.gateway.CloseAll(shuttingDown)
	f.step()
	f.mu.Unlock()
	_ = f.socket.Close()
	f.readers.Wait()
}

// admits returns why a client would be refused now, or nil. The lock must be held.
func (f *front) admits() error {
	if f.closed {
		return gateway.ErrNotReady
	}
	return f.gateway.Admits()
}

// connect adds a client that a transport has let in. The lock must be held.
func (f *front) connect(grant *netcode.Grant, p *peer) (err error) {
	if err := f.admits(); err != nil {
		return err
	}
	name, account := identityOf(grant)
	if p.client, err = f.gateway.Connect(time.Since(f.start), name, account, p); err == nil {
		p.log = p.log.With("name", name, "account", account)
		p.log.Debug("a client connected")
	}
	return err
}

// receive passes a packet to the gateway. The lock must be held.
func (f *front) receive(p *peer, packet []byte) {
	if f.crew.congested(f.crew.gateway) {
		f.dropped++
		return
	}
	f.gateway.Receive(time.Since(f.start), p.client, packet)
	f.post()
}

func (f *front) addStats(s *Stats) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stats := f.gateway.Stats()
	s.Clients, s.Held, s.BytesSent, s.GatewayTime = stats.Clients, stats.Held, stats.Bytes, f.busy
	if addFaults(s, stats.Faults); f.dropped > 0 {
		s.Faults["worker not listening"] = f.dropped
	}
}

// peer joins the gateway to one client's transport.
type peer struct {
	client *gateway.Client
	log    *slog.Logger
	send   func([]byte)
	shut   func(reason string)
}

func (p *peer) Send(packet []byte) { p.send(packet) }

func (p *peer) Close(reason string) {
	level := slog.LevelInfo
	if reason == gateway.Left || reason == shuttingDown {
		level = slog.LevelDebug
	}
	p.log.Log(context.Background(), level, "a client's connection ended", "reason", cmp.Or(reason, "it failed, and the client may resume"))
	p.shut(reason)
}
