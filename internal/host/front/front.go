package front

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/datagram"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/transport"
	"github.com/throng/throng/internal/worker"
)

// Config sets up a front.
type Config struct {
	// Listen is the TCP and UDP address for clients.
	Listen string
	// WebTransport is a UDP address. By default it is any free port on the host of Listen.
	WebTransport string
	// Public is the URL at which clients reach Listen, if that is not its own address.
	Public string
	Access

	Game   *worker.Definition
	Log    *slog.Logger
	Faults *faultlog.Log
	// Observe is told how long each phase of the gateway's tick has taken.
	Observe func(phase string, took time.Duration)
}

// Front is a gateway with its transports. It is safe for concurrent use, apart from the methods that belong to the loop.
type Front struct {
	game    *worker.Definition
	log     *slog.Logger
	faults  *faultlog.Log
	observe func(phase string, took time.Duration)
	// start is the zero of the gateway's clock.
	start time.Time

	listener net.Listener
	// socket is for native clients, and quic for WebTransport.
	socket, quic *net.UDPConn
	out          *datagram.Writer // to socket
	public       *publicAddress   // nil if clients come straight to those sockets
	certificates transport.Certificates
	keyPair      *transport.KeyPair // nil without TLS
	// fullReads counts the reads of UDP that may have left more behind.
	fullReads atomic.Int64
	// goodbyes waits for the WebSockets and WebTransport sessions that are being shut.
	goodbyes sync.WaitGroup

	origins []string
	auth    *authenticator
	joins   *joinLimiter
	// key seals connect tokens, and ticketKey seals the tickets with which sessions are resumed.
	key       netcode.Key
	ticketKey []byte
	// pendingGrants has who each unspent connect token is for.
	pendingGrants *pending[uint64, stream.Identity]
	// pendingConns has how to close each connection that has yet to show a connect token.
	pendingConns *pending[any, func()]

	// busy is the time that the gateway has spent in ticks.
	busy atomic.Int64
	// node is nil while the gateway has no place in a world. It changes only with mu held.
	node atomic.Pointer[node.Node]

	// mu covers all that the gateway and the transports share.
	mu      sync.Mutex
	gateway *gateway.Gateway
	netcode *netcode.Server
	// detached is closed when that gateway ends.
	detached chan struct{}
	// stepped is when it last ran a Step.
	stepped time.Time
}

// New starts listening, and adds the transports and their closing to services. Clients are refused until [Front.Attach].
func New(ctx context.Context, config Config, services *service.Group) (*Front, error) {
	f := &Front{
		game:      config.Game,
		log:       config.Log,
		faults:    config.Faults,
		observe:   config.Observe,
		start:     time.Now(),
		origins:   config.Origins,
		joins:     newJoinLimiter(config.Game.Settings.JoinsPerSecond),
		key:       netcode.NewKey(),
		ticketKey: []byte(rand.Text()),
	}
	f.limitPending()
	var err error
	if f.auth, err = newAuthenticator(ctx, &config); err != nil {
		return nil, err
	}
	if err := f.setUpTLS(&config, services); err != nil {
		return nil, err
	}
	if err := f.listen(&config, services); err != nil {
		return nil, err
	}

	// Until there is a node, a gateway that is never stepped holds the settings.
	f.gateway = f.newGateway(0, stream.Spent{})
	f.detached = make(chan struct{})
	close(f.detached)

	f.out = datagram.NewWriter(f.socket)
	f.netcode = netcode.NewServer(netcode.ServerConfig{
		Protocol:   protocol.NetcodeID,
		Key:        f.key,
		MaxClients: 2*f.game.Settings.MaxClients + 1,
		Handler:    udpHandler{front: f},
		// The key is this process's alone, so a token that opens names one of its own addresses.
		Public: func(netip.AddrPort) bool { return true },
		Send:   f.out.Write,
	})
	services.Add(f.readUDP)
	services.Add(f.serveWebTransport)
	services.Add(f.serveTCP)
	return f, nil
}

func (f *Front) limitPending() {
	warn := func(crowded bool) {
		if crowded {
			f.faults.Warn("too many pending", "more handshakes are pending than max_pending allows, so the oldest are being dropped")
		}
	}
	limit := f.game.Settings.MaxPending
	f.pendingGrants = newPending[uint64](limit, func(_ stream.Identity, crowded bool) { warn(crowded) })
	f.pendingConns = newPending[any](limit, func(hangUp func(), crowded bool) {
		warn(crowded)
		go hangUp() // under TLS that writes, and so can wait
	})
}

// SetTicketKey replaces the front's own random key with one that a cluster's gateways share. Call it before Attach.
func (f *Front) SetTicketKey(key []byte) { f.ticketKey = key }
