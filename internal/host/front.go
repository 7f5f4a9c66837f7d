package host

import (
	"context"
	"crypto/rand"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/datagram"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/transport"
	"github.com/throng/throng/internal/wire"
)

// housekeeping is how often timeouts are applied, and clients kept alive while the worker is silent.
const housekeeping = 100 * time.Millisecond

// drainPatience is how long a gateway waits for its clients to move to others.
const drainPatience = 8 * time.Second

const shuttingDown = "the server is shutting down"

// front is a gateway with its transports. One lock covers all that they share.
type front struct {
	// fullReads counts the reads of UDP that may have left more behind.
	fullReads atomic.Int64

	*Host
	listen net.Listener
	// socket is for native clients, and quic for WebTransport.
	socket, quic *net.UDPConn
	out          *datagram.Writer // to socket
	public       *public          // nil if clients come straight to those
	certificates transport.Certificates
	key          netcode.Key
	ticketKey    []byte
	door         *door
	keyPair      *transport.KeyPair // nil without TLS
	// grants has who each connect token is for, and strangers how to close each connection that has yet to show one.
	grants    *lobby[uint64, stream.Identity]
	strangers *lobby[any, func()]
	start     time.Time
	readers   sync.WaitGroup

	mu      sync.Mutex
	node    *node // nil while it has no place
	gateway *gateway.Gateway
	netcode *netcode.Server
	over    chan struct{} // closed when that gateway ends
	stepped time.Time
	busy    time.Duration
}

func newFront(ctx context.Context, h *Host, config Config) (f *front, err error) {
	f = &front{Host: h, key: netcode.NewKey(), ticketKey: []byte(rand.Text()), start: time.Now()}
	if err := f.guard(ctx, &config); err != nil {
		return nil, err
	}
	if f.listen, f.socket, err = listenBoth(config.Listen); err != nil {
		return nil, err
	}
	h.closers = append(h.closers, f.listen.Close, f.socket.Close)
	if f.quic, err = listenQUIC(config.WebTransport, f.socket); err != nil {
		return nil, err
	}
	h.closers = append(h.closers, func() error {
		f.readers.Wait() // clients must hear the gateway's goodbye first
		return f.quic.Close()
	})
	if f.public, err = findPublic(config.Public, f.socket); err != nil {
		return nil, err
	}
	f.gateway, f.over, f.out = f.newGateway(0, stream.Spent{}), make(chan struct{}), datagram.NewWriter(f.socket)
	close(f.over)
	f.netcode = netcode.NewServer(netcode.ServerConfig{
		Protocol: protocol.NetcodeID, Key: f.key, MaxClients: 2*h.game.Settings.MaxClients + 1, Handler: udpHandler{f},
		// The key is this process's alone, so a token that opens names one of its own addresses.
		Public: func(netip.AddrPort) bool { return true },
		Send:   f.out.Write,
	})
	h.services = append(h.services, f.readUDP, f.serveWebTransport, f.serveTCP, f.watchLoad)
	return f, nil
}

func (f *front) newGateway(id wire.Node, spent stream.Spent) *gateway.Gateway {
	lanes := runtime.GOMAXPROCS(0)
	game := f.game
	return gateway.New(gateway.Config{
		ID: id, Schema: &game.Schema, Build: game.Build(), Settings: game.Settings, Secret: f.ticketKey, Spent: spent,
		Filter: game.Filter, Report: f.troubles.mistake, Lanes: lanes,
		Parallel: func(work func(int)) {
			var others sync.WaitGroup
			for lane := 1; lane < lanes; lane++ {
				others.Go(func() { work(lane) })
			}
			work(0)
			others.Wait()
		},
	})
}

// serve runs a gateway until ctx has ended and its clients have gone, or until it fails or loses its place.
func (f *front) serve(ctx context.Context, n *node) (err error) {
	f.mu.Lock()
	inForce := f.gateway.Settings()
	f.node, f.gateway, f.over = n, f.newGateway(n.Node, n.opened.SpentTokens()), make(chan struct{})
	err = f.gateway.SetSettings(&inForce)
	f.mu.Unlock()
	defer f.close()
	ticker := time.NewTicker(housekeeping)
	defer ticker.Stop()
	// A Step waits for every worker's tick, so that their updates share packets, but not for long.
	stragglers := time.NewTimer(time.Hour)
	waiting := false
	defer stragglers.Stop()
	var deadline time.Time
	for stop := ctx.Done(); err == nil; {
		select {
		case <-stop:
			if f.cluster == nil {
				return nil
			}
			stop = nil
			deadline = time.Now().Add(drainPatience)
			f.drain()
		case <-n.Posted:
			var stepped bool
			stepped, err = f.tick(false)
			if stepped {
				stragglers.Stop()
			} else if !waiting {
				stragglers.Reset(f.game.Settings.Duration(1) / 2)
			}
			waiting = !stepped
		case <-stragglers.C:
			_, err = f.tick(true)
			waiting = false
		case <-ticker.C:
			var clients int
			clients, err = f.keepHouse()
			if stop == nil && (clients == 0 || time.Now().After(deadline)) {
				return nil
			}
		}
		if f.gateway.Ready() { // only this goroutine changes that
			f.becomeReady()
		}
	}
	return err
}

func (f *front) drain() {
	f.node.Drain()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gateway.Drain()
}

// apply gives the gateway the view, and what has come. A lease that is in doubt does not stop it, for it owns nothing.
func (f *front) apply() (news bool, _ error) {
	view, err := f.node.look()
	if lostPlace(err) {
		return false, err
	}
	f.gateway.SetView(view)
	f.gateway.SetCongested(f.node.Congested())
	for _, from := range view.Workers {
		records, theirs := f.node.Pipe(from).Take()
		if theirs != nil {
			f.gateway.Meet(from, theirs)
		}
		if err := f.gateway.Apply(from, records); err != nil {
			return false, err
		}
		news = news || len(records) > 0
	}
	f.node.Tick.Store(int64(f.gateway.Tick()))
	return news, nil
}

func (f *front) tick(overdue bool) (stepped bool, _ error) {
	defer f.letRead(time.Now())
	f.mu.Lock()
	defer f.mu.Unlock()
	start := time.Now()
	news, err := f.apply()
	f.metrics.observe("apply", time.Since(start))
	stepped = overdue || f.gateway.Level()
	if err == nil && stepped && (news || overdue) {
		f.step()
		f.noteTick()
	}
	f.busy += time.Since(start)
	return stepped, err
}

// noteTick measures from when the newest tick was due until now, when its packets have gone.
func (f *front) noteTick() {
	var due time.Time
	for _, from := range f.node.View().Workers {
		if beat := f.node.Pipe(from).Heard(); beat.Tick >= f.gateway.Tick() && beat.Due.After(due) {
			due = beat.Due
		}
	}
	if !due.IsZero() {
		f.metrics.observe("whole", time.Since(due))
	}
}

// post sends on all that the gateway and netcode have made. The lock must be held.
func (f *front) post() {
	f.out.Flush()
	if f.node == nil {
		return
	}
	for _, to := range f.node.View().Workers {
		f.node.Pipe(to).Post(f.gateway.Output(to), nil)
	}
}

func (f *front) keepHouse() (clients int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.netcode.Update(time.Now())
	if time.Since(f.stepped) > housekeeping {
		if _, err = f.apply(); err == nil {
			f.step()
		}
	}
	f.post()
	return f.gateway.Stats().Clients, err
}

func (f *front) step() {
	f.stepped = time.Now()
	f.gateway.Step(f.stepped.Sub(f.start))
	f.post()
	f.metrics.observe("serve", time.Since(f.stepped))
}

// close ends every connection. In a cluster the sessions live on, to be resumed elsewhere.
func (f *front) close() {
	f.mu.Lock()
	n := f.node
	if f.cluster == nil {
		f.gateway.CloseAll(shuttingDown)
	} else {
		f.gateway.LoseAll()
	}
	f.step()
	f.node = nil
	close(f.over)
	f.mu.Unlock()
	if f.cluster != nil && n.Check() == nil {
		n.flush(0)
	}
}

// open returns why no client at all can connect now, or nil. The lock must be held.
func (f *front) open() error {
	if f.node == nil || len(f.node.View().Workers) == 0 {
		return gateway.ErrNotReady
	}
	return f.gateway.Open()
}

// admits is open, and also needs there to be room.
func (f *front) admits(resuming bool) error {
	if err := f.open(); err != nil {
		return err
	}
	return f.gateway.Admits(resuming)
}
