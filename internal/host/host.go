// Package host runs a world, or one process's part of it, in real time: it gives workers, a gateway and a store their
// goroutines, clocks and sockets. It makes no decision about entities or clients; those are the cores'.
package host

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/worker"
)

// Config sets up a host.
type Config struct {
	// Listen is the TCP and UDP address for clients. With none there is no gateway.
	Listen string
	// WebTransport is a UDP address. By default it is any free port on the host of Listen.
	WebTransport string
	// Public is the URL at which clients reach Listen, if that is not its own address.
	Public string
	// Admin is the TCP address for operators.
	Admin   string
	Workers int
	// Data is the folder of the store, and Store its URL. With neither, nothing is kept.
	Data, Store string
	// Cluster makes the process one worker, or one gateway, among others.
	Cluster *ClusterConfig
	Access
	Logger *slog.Logger
}

// Host is a running process.
type Host struct {
	game     *worker.Definition
	log      *slog.Logger
	admin    net.Listener
	keeper   *keeper
	loops    []*workerLoop
	front    *front   // nil in a worker's process
	cluster  *cluster // nil if the whole world is here
	troubles *troubles
	metrics  *metrics
	history  history

	// parts hold places in the world, and services answer for as long as any does.
	parts, services []func(context.Context) error
	ready           chan struct{}
	becomeReady     func()
	stop            context.CancelCauseFunc
	done            chan struct{}
	err             error
	closers         []func() error
	changing        sync.Mutex // one change of settings at a time
}

var errClosed = errors.New("closed")

// Start starts a game, and returns once it is ready, or with ctx's error if that comes first.
func Start(ctx context.Context, game *worker.Definition, config Config) (*Host, error) {
	h := &Host{game: game, log: cmp.Or(config.Logger, slog.Default()), ready: make(chan struct{}), done: make(chan struct{})}
	h.becomeReady, h.troubles = sync.OnceFunc(func() { close(h.ready) }), newTroubles(h.log)
	if err := h.open(ctx, config); err != nil {
		return nil, errors.Join(err, h.release())
	}
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	h.stop = stop
	go h.run(running)
	select {
	case <-h.ready:
		return h, nil
	case <-h.done:
		return nil, h.err
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), h.Close())
	}
}

func (h *Host) open(ctx context.Context, config Config) (err error) {
	if err := cmp.Or(h.game.Check(), config.checkAccess()); err != nil {
		return err
	}
	h.metrics = newMetrics(h)
	if config.Listen != "" {
		if h.front, err = newFront(ctx, h, config); err != nil {
			return err
		}
	}
	if h.admin, err = hold(h)(listenTCP(config.Admin)); err != nil {
		return err
	}
	h.warnOfPublicAdmin()
	if h.keeper, err = openKeeper(ctx, h, config); err != nil {
		return err
	}
	routes, err := h.adminRoutes()
	if err != nil {
		return err
	}
	h.services = append(h.services, h.keepHistory, func(ctx context.Context) error {
		return serveHTTP(ctx, h.admin, h.newServer(guardAdmin(config.AdminToken, routes)))
	})
	for range config.Workers {
		h.loops = append(h.loops, &workerLoop{Host: h, asks: make(chan func())})
	}
	if config.Cluster != nil {
		return h.openCluster(ctx, config.Cluster)
	}
	return h.openAlone()
}

// hold has a listener closed when the host ends, or fails to start.
func hold(h *Host) func(net.Listener, error) (net.Listener, error) {
	return func(l net.Listener, err error) (net.Listener, error) {
		if err == nil {
			h.closers = append(h.closers, l.Close)
		}
		return l, err
	}
}

func (h *Host) release() (err error) {
	for _, closer := range slices.Backward(h.closers) {
		if failure := closer(); !errors.Is(failure, net.ErrClosed) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// openAlone makes all the nodes of a world in this process. They live and die together, so their leases never run out.
func (h *Host) openAlone() error {
	start := time.Now()
	memory := directory.NewMemory(0, func() time.Duration { return time.Since(start) })
	var nodes []*node
	for i := range 1 + len(h.loops) {
		id, err := h.keeper.store.NewNode(h.game.Newcomer(0, i > 0))
		if err != nil {
			return h.keeper.failure(err)
		}
		n := &node{Hub: link.NewHub(id), Seat: memory.Join(directory.Member{Node: id, Gateway: i == 0}), opened: h.keeper.opened}
		for _, other := range nodes {
			link.Wire(n.Hub, other.Hub)
		}
		nodes = append(nodes, n)
	}
	// The workers stop last, to store the entities of the clients that the gateway has sent away.
	workers, stopWorkers := context.WithCancel(context.Background())
	h.parts = append(h.parts, func(ctx context.Context) error {
		defer stopWorkers()
		return h.front.serve(ctx, nodes[0])
	})
	for i, l := range h.loops {
		h.parts = append(h.parts, func(context.Context) error { return l.serve(workers, nodes[1+i]) })
	}
	h.services = append(h.services, func(ctx context.Context) error { return every(ctx, directory.ReportEvery, memory.Update) })
	return nil
}

// run ends, with every goroutine, when ctx does or when anything fails.
func (h *Host) run(ctx context.Context) {
	defer close(h.done)
	var parts, services sync.WaitGroup
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	for _, service := range h.services {
		services.Go(func() { h.stop(service(serving)) })
	}
	failures := make([]error, len(h.parts))
	for i, part := range h.parts {
		parts.Go(func() {
			failures[i] = part(ctx)
			h.stop(failures[i])
		})
	}
	parts.Wait()
	stopServing()
	released := h.release()
	services.Wait()
	if h.err = context.Cause(ctx); errors.Is(h.err, errClosed) {
		h.err = errors.Join(cmp.Or(failures...), released)
	}
}

func every(ctx context.Context, period time.Duration, do func()) error {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			do()
		}
	}
}

// newServer logs a failed handshake only if asked, since any stranger can cause one.
func (h *Host) newServer(routes http.Handler) *http.Server {
	return &http.Server{
		Handler: routes, ReadHeaderTimeout: patience, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(h.log.Handler(), slog.LevelDebug),
	}
}

func serveHTTP(ctx context.Context, listener net.Listener, server *http.Server) error {
	defer func() { _ = server.Close() }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(listener)
}

// Address returns the address that clients join, if there is a gateway.
func (h *Host) Address() string {
	if h.front == nil {
		return ""
	}
	return h.front.listen.Addr().String()
}

// Scheme returns that of the address for clients.
func (h *Host) Scheme() string {
	if h.front != nil && h.front.keyPair != nil {
		return "https"
	}
	return "http"
}

// HasPage reports whether the process serves a game's page.
func (h *Host) HasPage() bool { return h.front != nil && h.game.Page != nil }

// AdminAddress returns the address for operators.
func (h *Host) AdminAddress() string { return h.admin.Addr().String() }

// Done is closed once the host has stopped, by Close or by a failure.
func (h *Host) Done() <-chan struct{} { return h.done }

// Close stops the process. A whole world says goodbye to its clients and is saved, and a part of a cluster is drained.
// It returns the failure that stopped it first or kept it from being saved, if any.
func (h *Host) Close() error {
	h.stop(errClosed)
	<-h.done
	return h.err
}
