package persist

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Config says where a world is kept.
type Config struct {
	// Data is the folder of the store, and URL names a store instead. With neither, nothing is kept.
	Data, URL string
	Game      *worker.Definition
	// HasWorkers says that the process will read the stored entities, so it should check that it can.
	HasWorkers bool
	Log        *slog.Logger
	Faults     *faultlog.Log
}

// Backend is a process's open store. It is safe for concurrent use.
type Backend struct {
	Store *store.Store
	// Opened is what the store held when the process opened it.
	Opened store.Opened
	// Ephemeral says that nothing is kept.
	Ephemeral bool

	game   *worker.Definition
	log    *slog.Logger
	faults *faultlog.Log
	// where names the store in messages.
	where    string
	postgres *postgres.Database // nil for any other database
	// oldest is the world's oldest worker, if that is in this process. The store's upkeep falls to that worker's process.
	oldest atomic.Pointer[node.Node]

	mu      sync.Mutex
	failing error
}

// Open opens the store, waiting while a database is away. It adds the store's upkeep and its closing to services.
func Open(ctx context.Context, config Config, services *service.Group) (*Backend, error) {
	b := &Backend{
		Ephemeral: config.Data == "" && config.URL == "",
		game:      config.Game,
		log:       config.Log,
		faults:    config.Faults,
		where:     config.Data,
	}
	if config.URL != "" {
		b.where = "the store"
	}
	db, err := connect(ctx, config)
	if err != nil {
		return nil, b.cannotOpen(err)
	}
	services.OnClose(db.Close)
	b.postgres, _ = db.(*postgres.Database)

	// Closing the database is the only way to stop waiting for another process's lock.
	keepOpen := context.AfterFunc(ctx, func() { _ = db.Close() })
	defer keepOpen()
	b.Store, b.Opened, err = store.Open(db, b.game.Schema.Game)
	if err != nil {
		return nil, b.cannotOpen(err)
	}
	if b.Opened.Resumed {
		b.log.Info("resumed the world", "data", b.where, "tick", int64(b.Opened.Tick))
	} else if !b.Ephemeral {
		b.log.Info("starting a new world", "data", b.where)
	}

	if b.Opened.Resumed && config.HasWorkers {
		if err := b.beginSurvey(services); err != nil {
			return nil, b.cannotOpen(err)
		}
	}
	services.Add(b.compact)
	if b.postgres != nil {
		services.Add(b.evict)
	}
	return b, nil
}

func connect(ctx context.Context, config Config) (db store.Database, err error) {
	switch {
	case config.URL != "":
		err = config.Faults.Await(ctx, func() (away bool, err error) {
			db, err = OpenDatabase(ctx, config.URL)
			return postgres.Away(err), err
		})
		return db, err
	case config.Data != "":
		return sqlite.Open(config.Data)
	}
	return &store.Memory{}, nil
}

func (b *Backend) cannotOpen(err error) error {
	return fmt.Errorf("cannot open the world in %s: %w", b.where, err)
}

// NewLocalNode returns a number for a node of a world that is all in this process.
func (b *Backend) NewLocalNode(isWorker bool) (wire.Node, error) {
	id, err := b.Store.NewNode(b.game.Newcomer(0, isWorker))
	if err != nil {
		return 0, b.cannotOpen(err)
	}
	return id, nil
}

// NewClusterNode returns a number, above the given one, for this process to join a cluster under. It also reads the
// store's layouts and tick again, since other processes change them.
func (b *Backend) NewClusterNode(above wire.Node, isWorker bool) (wire.Node, store.Opened, error) {
	if b.postgres != nil {
		b.postgres.Become(0) // its last number may be being evicted
	}
	opened, err := b.Store.Reopen()
	if err != nil {
		return 0, opened, err
	}
	id, err := b.Store.NewNode(b.game.Newcomer(above, isWorker))
	if err == nil && b.postgres != nil {
		b.postgres.Become(id)
	}
	return id, opened, err
}
