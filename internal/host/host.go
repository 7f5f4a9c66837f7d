// Package host runs a world in real time: it gives workers, a gateway and a store their goroutines,
// clocks and sockets. It makes no decision about entities or clients; those are the cores'.
package host

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/throng/throng/internal/worker"
)

// Config sets up a host.
type Config struct {
	// Listen is the TCP and UDP address for clients, and Admin the TCP address for operators.
	Listen, Admin string
	// WebTransport is a UDP address. By default it is any free port on the host of Listen.
	WebTransport string
	Workers      int
	// Data is the folder of the store. With none, nothing is kept.
	Data   string
	Logger *slog.Logger
}

// Host is a running world.
type Host struct {
	game     *worker.Definition
	log      *slog.Logger
	listen   net.Listener
	admin    net.Listener
	crew     *crew
	front    *front
	history  history
	stop     context.CancelCauseFunc
	done     chan struct{}
	err      error
	changing sync.Mutex // one change of settings at a time
}

var errClosed = errors.New("closed")

// Start starts a game, and returns once clients can join it, or with ctx's error if that comes first.
func Start(ctx context.Context, game *worker.Definition, config Config) (*Host, error) {
	h := &Host{game: game, log: cmp.Or(config.Logger, slog.Default()), done: make(chan struct{})}
	err := game.Check()
	if err != nil {
		return nil, err
	}
	var socket, quic *net.UDPConn
	if h.listen, socket, err = listenBoth(config.Listen); err != nil {
		return nil, err
	}
	if quic, err = listenQUIC(config.WebTransport, socket); err != nil {
		return nil, errors.Join(err, h.listen.Close(), socket.Close())
	}
	if h.admin, err = listenTCP(config.Admin); err != nil {
		return nil, errors.Join(err, h.listen.Close(), socket.Close(), quic.Close())
	}
	if h.crew, err = newCrew(game, config, h.log); err != nil {
		return nil, errors.Join(err, h.listen.Close(), socket.Close(), quic.Close(), h.admin.Close())
	}
	h.front = newFront(game, socket, quic, h.crew, h.log)

	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	h.stop = stop
	go h.run(running)
	select {
	case <-h.front.ready:
		return h, nil
	case <-h.done:
		return nil, h.err
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), h.Close())
	}
}

// run ends, with every goroutine, when ctx does or when any part fails.
func (h *Host) run(ctx context.Context) {
	defer close(h.done)
	var parts sync.WaitGroup
	// The workers stop last, to store the entities of the clients that the gateway has sent away.
	crewCtx, stopCrew := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCrew()
	var unsaved error
	for _, part := range []func() error{
		func() error {
			unsaved = h.crew.run(crewCtx)
			return unsaved
		},
		func() error {
			defer stopCrew()
			return h.front.run(ctx)
		},
		func() error { return h.serveHTTP(ctx, h.listen, h.front.routes(h.game.Page)) },
		// Its clients must hear the gateway's goodbye first.
		func() error { return h.front.serveWebTransport(crewCtx) },
		func() error { return h.serveHTTP(ctx, h.admin, h.adminRoutes()) },
	} {
		parts.Go(func() { h.stop(part()) })
	}
	parts.Go(func() { h.keepHistory(ctx) })
	parts.Wait()
	if h.err = context.Cause(ctx); errors.Is(h.err, errClosed) {
		h.err = unsaved
	}
}

func (h *Host) serveHTTP(ctx context.Context, listener net.Listener, routes http.Handler) error {
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(h.log.Handler(), slog.LevelWarn),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(listener)
}

// Address returns the address that clients join.
func (h *Host) Address() string { return h.listen.Addr().String() }

// HasPage reports whether the game serves a page.
func (h *Host) HasPage() bool { return h.game.Page != nil }

// AdminAddress returns the address for operators.
func (h *Host) AdminAddress() string { return h.admin.Addr().String() }

// Done is closed once the host has stopped, by Close or by a failure.
func (h *Host) Done() <-chan struct{} { return h.done }

// Close says goodbye to the clients, saves the world and stops it. It returns the failure that stopped it
// first or kept it from being saved, if any.
func (h *Host) Close() error {
	h.stop(errClosed)
	<-h.done
	return h.err
}

// Stats is the state of a world, and its totals so far.
type Stats struct {
	Entities int `json:"entities"`
	Asleep   int `json:"asleep"`
	Clients  int `json:"clients"`
	// Held is the number of pairs of a client and an entity that it holds.
	Held  int    `json:"held"`
	Ticks uint64 `json:"ticks"`
	// WorkerTime and GatewayTime are the time that those have spent in ticks, all workers together.
	WorkerTime  time.Duration `json:"worker_ns"`
	GatewayTime time.Duration `json:"gateway_ns"`
	// StoreError is why the store is failing, while it is.
	StoreError string        `json:"store_error,omitempty"`
	Workers    []WorkerStats `json:"workers"`
	BytesSent  uint64        `json:"bytes_sent"`
	// Faults counts refusals, drops and limits reached, by reason.
	Faults map[string]uint64 `json:"faults"`
}

// WorkerStats is one worker's share. Cells counts those that hold any of its entities.
type WorkerStats struct {
	ID       string `json:"id"`
	Entities int    `json:"entities"`
	Cells    int    `json:"cells"`
	// Busy is the time that it has spent in ticks.
	Busy time.Duration `json:"busy_ns"`
}

// Stats may be called from any goroutine.
func (h *Host) Stats() Stats {
	s := Stats{Faults: map[string]uint64{}}
	h.crew.addStats(&s)
	h.front.addStats(&s)
	return s
}
