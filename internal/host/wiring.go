package host

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/host/front"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/worker"
)

// process is what the loops of one process share.
type process struct {
	game    *worker.Definition
	log     *slog.Logger
	faults  *faultlog.Log
	phases  *admin.Phases
	backend *persist.Backend
	// alone says that the whole world is in this process.
	alone bool
	// ready says that the process has started. It may be called any number of times.
	ready func()
	// fail stops the process, with a cause.
	fail func(error)
}

// wire makes the host's parts and joins them. Nothing runs yet. The addresses are taken before the store is opened,
// so that a second server fails on its port and leaves the store alone.
func (h *Host) wire(ctx context.Context, game *worker.Definition, config Config, ready func()) error {
	log := cmp.Or(config.Logger, slog.Default())
	p := &process{
		game:   game,
		log:    log,
		faults: faultlog.New(log),
		phases: admin.NewPhases(),
		alone:  config.Cluster == nil,
		ready:  ready,
		fail:   h.stop,
	}
	if err := cmp.Or(game.Check(), admin.CheckAccess(config.Admin, config.AdminToken)); err != nil {
		return err
	}
	if config.Listen != "" {
		if err := h.openFront(ctx, p, config); err != nil {
			return err
		}
	}
	adminListener, err := admin.Listen(config.Admin, log)
	if err != nil {
		return err
	}
	h.services.OnClose(adminListener.Close)
	p.backend, err = persist.Open(ctx, persist.Config{
		Data: config.Data, URL: config.Store, Game: game, HasWorkers: config.Workers > 0, Log: log, Faults: p.faults,
	}, &h.services)
	if err != nil {
		return err
	}

	operators := admin.Config{
		Listener: adminListener, Token: config.AdminToken, Game: game, Log: log, Faults: p.faults, Phases: p.phases, StoreFailure: p.backend.Failure,
	}
	workers := newWorkerLoops(p, config.Workers)
	for _, w := range workers {
		operators.Workers = append(operators.Workers, w)
	}
	var gateway *gatewayLoop
	if h.front != nil {
		gateway = &gatewayLoop{process: p, front: h.front}
		h.services.Add(func(ctx context.Context) error { return gateway.watchLoad(ctx, workers) })
		operators.Gateway = h.front
		operators.Routes = h.bindRoutes(game)
	}
	var c *cluster
	if !p.alone {
		c = &cluster{process: p, config: *config.Cluster}
		operators.Cluster = c
	}
	h.admin, err = admin.New(operators, &h.services)
	if err != nil {
		return err
	}

	if p.alone {
		return h.wireAlone(p, gateway, workers)
	}
	return h.wireCluster(ctx, c, gateway, workers)
}

func (h *Host) openFront(ctx context.Context, p *process, config Config) (err error) {
	clients := front.Config{
		Listen: config.Listen, WebTransport: config.WebTransport, Public: config.Public, Access: config.Access,
		Game: p.game, Log: p.log, Faults: p.faults, Observe: p.phases.Observe,
	}
	if err := clients.CheckAccess(); err != nil {
		return err
	}
	h.hasPage = p.game.Page != nil
	h.front, err = front.New(ctx, clients, &h.services)
	return err
}

// bindRoutes gives each of the game's own routes the host that its handler expects.
func (h *Host) bindRoutes(game *worker.Definition) (routes []admin.Route) {
	for _, registered := range game.Routes {
		route := registered.(Route)
		handler := func(w http.ResponseWriter, r *http.Request) { route.Handle(h, w, r) }
		routes = append(routes, admin.Route{Pattern: route.Pattern, Handler: handler})
	}
	return routes
}

// wireAlone makes all the nodes of a world in this process. They live and die together, so their leases never run out.
func (h *Host) wireAlone(p *process, gateway *gatewayLoop, workers []*workerLoop) error {
	start := time.Now()
	memory := directory.NewMemory(0, func() time.Duration { return time.Since(start) })
	h.services.Add(func(ctx context.Context) error { return service.Every(ctx, directory.ReportEvery, memory.Update) })

	// The first node is the gateway's.
	var nodes []*node.Node
	for i := range 1 + len(workers) {
		isWorker := i > 0
		id, err := p.backend.NewLocalNode(isWorker)
		if err != nil {
			return err
		}
		seat := memory.Join(directory.Member{Node: id, Gateway: !isWorker})
		n := &node.Node{Hub: link.NewHub(id), Seat: seat, Opened: p.backend.Opened}
		for _, other := range nodes {
			link.Wire(n.Hub, other.Hub)
		}
		nodes = append(nodes, n)
	}

	// The workers stop last, to store the entities of the clients that the gateway has sent away.
	workersRunning, stopWorkers := context.WithCancel(context.Background())
	h.loops = append(h.loops, func(ctx context.Context) error {
		defer stopWorkers()
		return gateway.serve(ctx, nodes[0])
	})
	for i, w := range workers {
		h.loops = append(h.loops, func(context.Context) error { return w.serve(workersRunning, nodes[1+i]) })
	}
	return nil
}

// wireCluster makes the process one node among others: the gateway if there is one, or else its one worker.
func (h *Host) wireCluster(ctx context.Context, c *cluster, gateway *gatewayLoop, workers []*workerLoop) error {
	peerRoutes := http.NewServeMux()
	h.admin.AddPeerRoutes(peerRoutes)
	if err := c.open(ctx, peerRoutes, &h.services); err != nil {
		return err
	}
	var serve func(context.Context, *node.Node) error
	if gateway == nil {
		serve = workers[0].serve
	} else {
		serve = gateway.serve
		c.self.Gateway = true
		c.self.Public = h.front.PublicURL()
		h.front.SetTicketKey(c.config.Secret.Key("tickets of " + c.backend.Opened.World))
	}
	h.loops = append(h.loops, func(ctx context.Context) error { return c.holdPlace(ctx, serve) })
	return nil
}
