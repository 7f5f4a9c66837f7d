package host

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/host/front"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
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
	Admin string
	// AdminToken is needed unless Admin is on loopback.
	AdminToken string
	Workers    int
	// Data is the folder of the store, and Store its URL. With neither, nothing is kept.
	Data, Store string
	// Cluster makes the process one worker, or one gateway, among others.
	Cluster *ClusterConfig
	front.Access
	Logger *slog.Logger
}

// Route is one of the game's own routes, on the admin address.
type Route struct {
	Pattern string
	Handle  func(*Host, http.ResponseWriter, *http.Request)
}

// Host is a running process. It is safe for concurrent use.
type Host struct {
	front   *front.Front // nil in a worker's process
	admin   *admin.Server
	hasPage bool

	// loops hold places in the world, and services answer for as long as any loop runs.
	loops    []func(context.Context) error
	services service.Group

	// stop tells the loops to leave. Its first cause is why the host stopped.
	stop context.CancelCauseFunc
	// done is closed once err is set.
	done chan struct{}
	err  error
}

var errClosed = errors.New("closed")

// Start starts a game, and returns once it is ready, or with ctx's error if that comes first.
func Start(ctx context.Context, game *worker.Definition, config Config) (*Host, error) {
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	h := &Host{stop: stop, done: make(chan struct{})}
	ready := make(chan struct{})
	if err := h.wire(ctx, game, config, sync.OnceFunc(func() { close(ready) })); err != nil {
		stop(err)
		return nil, errors.Join(err, h.services.Close())
	}
	go h.run(running)
	select {
	case <-ready:
		return h, nil
	case <-h.done:
		return nil, h.err
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), h.Close())
	}
}

// run ends, with every goroutine, when ctx does or when anything fails.
func (h *Host) run(ctx context.Context) {
	defer close(h.done)
	h.services.Start(context.WithoutCancel(ctx), h.stop)
	failures := make([]error, len(h.loops))
	var loops sync.WaitGroup
	for i, loop := range h.loops {
		loops.Go(func() {
			failures[i] = loop(ctx)
			h.stop(failures[i])
		})
	}
	loops.Wait()
	closeErr := h.services.Close()
	h.err = context.Cause(ctx)
	if errors.Is(h.err, errClosed) {
		h.err = errors.Join(cmp.Or(failures...), closeErr)
	}
}

// Address returns the address that clients join, if there is a gateway.
func (h *Host) Address() string {
	if h.front == nil {
		return ""
	}
	return h.front.Address()
}

// Scheme returns the scheme of the address for clients.
func (h *Host) Scheme() string {
	if h.front == nil {
		return "http"
	}
	return h.front.Scheme()
}

// HasPage reports whether the process serves a game's page.
func (h *Host) HasPage() bool { return h.hasPage }

// AdminAddress returns the address for operators.
func (h *Host) AdminAddress() string { return h.admin.Address() }

// Stats returns the state of the whole world.
func (h *Host) Stats(ctx context.Context) admin.Stats { return h.admin.Stats(ctx) }

// Settings returns the settings in force.
func (h *Host) Settings() settings.Settings { return h.admin.Settings() }

// Change makes changes to this process, all or none. They are made to base, or if that is nil, to the settings in force.
func (h *Host) Change(base *settings.Settings, changes ...settings.Change) (warnings []string, err error) {
	return h.admin.Change(base, changes...)
}

// Ask makes a call from outside, through this process's gateway.
func (h *Host) Ask(ctx context.Context, target any, key string, message, reply any) error {
	return h.front.Ask(ctx, target, key, message, reply)
}

// Done is closed once the host has stopped, by Close or by a failure.
func (h *Host) Done() <-chan struct{} { return h.done }

// Close stops the process. A whole world says goodbye to its clients and is saved, and a part of a cluster is drained.
// It returns the failure that stopped it first or kept it from being saved, if any.
func (h *Host) Close() error {
	h.stop(errClosed)
	<-h.done
	return h.err
}
