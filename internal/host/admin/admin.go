package admin

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Worker is one of the process's workers. Its methods may be called from any goroutine.
type Worker interface {
	// Report returns what the worker last said of itself. The ID is 0 while it has no place in a world.
	Report() WorkerReport
	// Entities returns the ids of its entities that are saved, or nothing if ctx ends first.
	Entities(ctx context.Context) []wire.EntityID
	// Unready returns why it should not be counted on, or nil.
	Unready() error
}

// Gateway is the process's gateway. Its methods may be called from any goroutine, and Place and Busy from within Use.
type Gateway interface {
	// Use calls a function with the gateway's core, while nothing else touches that.
	Use(func(*gateway.Gateway))
	// Place returns its node, and the most bytes that any one worker has yet to take from it.
	Place() (id wire.Node, untaken int)
	// Busy returns the time that it has spent in ticks.
	Busy() time.Duration
	// Unready returns why no client can connect, or nil.
	Unready() error
}

// Cluster is how the process reaches the others. They answer with the routes of [Server.AddPeerRoutes].
type Cluster interface {
	// Members returns the live nodes, this process's included.
	Members() []directory.Member
	// Ask returns a member's answer, whatever its status.
	Ask(ctx context.Context, m directory.Member, method, path string, body []byte) (status int, answer []byte, _ error)
	// Get asks a member for some JSON.
	Get(ctx context.Context, m directory.Member, path string, into any) error
	// LinkBreaks counts the connections to other processes that have failed.
	LinkBreaks() uint64
}

// Route is one of the game's own routes.
type Route struct {
	Pattern string
	Handler http.HandlerFunc
}

// Config is all that operators can see of a process.
type Config struct {
	// Listener comes from [Listen]. Token may be empty if that is on loopback.
	Listener net.Listener
	Token    string

	Game   *worker.Definition
	Routes []Route
	Log    *slog.Logger
	Faults *faultlog.Log
	Phases *Phases
	// StoreFailure returns why the store is failing, or nothing while it works.
	StoreFailure func() string

	// There must be a gateway or a worker. Gateway is nil in a worker's process, and Cluster if the whole world is here.
	Workers []Worker
	Gateway Gateway
	Cluster Cluster
}

// Server answers operators. It is safe for concurrent use.
type Server struct {
	address      string
	game         *worker.Definition
	log          *slog.Logger
	faults       *faultlog.Log
	storeFailure func() string
	workers      []Worker
	gateway      Gateway
	cluster      Cluster

	history history
	// changing allows one change of settings at a time.
	changing sync.Mutex
}

// New adds the admin address's services to a group. It fails only if one of the game's routes is malformed.
func New(config Config, services *service.Group) (*Server, error) {
	s := &Server{
		address:      config.Listener.Addr().String(),
		game:         config.Game,
		log:          config.Log,
		faults:       config.Faults,
		storeFailure: config.StoreFailure,
		workers:      config.Workers,
		gateway:      config.Gateway,
		cluster:      config.Cluster,
	}
	mux := s.routes(config.Phases)
	if err := addGameRoutes(mux, config.Routes); err != nil {
		return nil, err
	}
	server := httpd.NewServer(guard(config.Token, mux), s.log)
	services.Add(s.keepHistory)
	services.Add(func(ctx context.Context) error { return httpd.Serve(ctx, config.Listener, server) })
	return s, nil
}

// Address returns the address for operators.
func (s *Server) Address() string { return s.address }
