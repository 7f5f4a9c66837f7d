package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/wire"
)

// compactSlack keeps a small world's log from being compacted every few seconds.
const compactSlack = 4 << 20

// ErrStoreURL refuses a store that is of no known sort.
var ErrStoreURL = errors.New("the store must be postgres://USER:PASSWORD@HOST:5432/DATABASE, or for processes on one machine, sqlite:FILE")

// OpenDatabase opens the store that a URL names.
func OpenDatabase(ctx context.Context, url string) (store.Database, error) {
	switch scheme, rest, _ := strings.Cut(url, ":"); scheme {
	case "postgres", "postgresql":
		return postgres.Open(ctx, url)
	case "sqlite":
		return sqlite.Share(rest)
	}
	return nil, ErrStoreURL
}

// keeper is a process's store, and the work on it that is off the ticks' path.
type keeper struct {
	*Host
	where     string
	ephemeral bool
	store     *store.Store
	shared    *postgres.Database // nil for any other
	opened    store.Opened
	// oldest is the node of this process's that is the oldest worker, if one is. The store's upkeep falls to that.
	oldest atomic.Pointer[node]

	mu      sync.Mutex
	failing error
}

func openKeeper(ctx context.Context, h *Host, config Config) (_ *keeper, err error) {
	k := &keeper{Host: h, where: config.Data, ephemeral: config.Data == "" && config.Store == ""}
	var db store.Database = &store.Memory{}
	if config.Store != "" {
		k.where = "the store"
		err = h.await(ctx, func() (away bool, err error) {
			db, err = OpenDatabase(ctx, config.Store)
			return postgres.Away(err), err
		})
	} else if config.Data != "" {
		db, err = sqlite.Open(config.Data)
	}
	if err != nil {
		return nil, k.failure(err)
	}
	k.shared, _ = db.(*postgres.Database)
	h.closers = append(h.closers, db.Close)
	defer context.AfterFunc(ctx, func() { _ = db.Close() })() // it may be waiting for another's lock
	if k.store, k.opened, err = store.Open(db, h.game.Schema.Game); err != nil {
		return nil, k.failure(err)
	}
	if k.opened.Resumed {
		h.log.Info("resumed the world", "data", k.where, "tick", int64(k.opened.Tick))
	} else if !k.ephemeral {
		h.log.Info("starting a new world", "data", k.where)
	}
	if k.opened.Resumed && config.Workers > 0 {
		if err := k.beginSurvey(); err != nil {
			return nil, k.failure(err)
		}
	}
	h.services = append(h.services, k.compact)
	if k.shared != nil {
		h.services = append(h.services, k.evict)
	}
	return k, nil
}

func (k *keeper) failure(err error) error {
	return fmt.Errorf("cannot open the world in %s: %w", k.where, err)
}

// newNode also reads the store's layouts and tick again, since other processes change them.
func (k *keeper) newNode(above wire.Node, writes bool) (n wire.Node, opened store.Opened, err error) {
	if k.shared != nil {
		k.shared.Become(0) // its last number may be being evicted
	}
	if opened, err = k.store.Reopen(); err == nil {
		n, err = k.store.NewNode(k.game.Newcomer(above, writes))
	}
	if k.shared != nil && err == nil {
		k.shared.Become(n)
	}
	return n, opened, err
}

func (k *keeper) compact(ctx context.Context) error {
	return every(ctx, time.Second, func() {
		if n := k.oldest.Load(); n != nil && n.Check() == nil {
			if err := k.store.Compact(compactSlack); err != nil && ctx.Err() == nil {
				k.troubles.warn("compaction failed", "the store's log cannot be compacted", "error", err)
			}
		}
	})
}

func (k *keeper) evict(ctx context.Context) error {
	var evicted *directory.View
	return every(ctx, 50*time.Millisecond, func() {
		n := k.oldest.Load()
		if n == nil || evicted == n.View() {
			return
		}
		var live []wire.Node
		view := n.View()
		for _, m := range view.Members {
			live = append(live, m.Node)
		}
		if k.shared.Evict(live, view.Newest) == nil {
			evicted = view
		}
	})
}

// write carries a worker's requests to the store, and repeats each until it succeeds. It writes nothing without a lease.
func (k *keeper) write(ctx context.Context, n *node, requests <-chan *store.Request, replies chan<- store.Reply) error {
	var request *store.Request
	for pause := time.Duration(0); ; pause = min(2*pause+50*time.Millisecond, time.Second) {
		next := requests
		again := (<-chan time.Time)(nil)
		if request != nil {
			next = nil
			again = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return nil
		case request = <-next:
			pause = 0
		case <-again:
		}
		if n.Check() != nil {
			continue
		}
		slow := time.AfterFunc(5*time.Second, func() { k.troubles.warn("store slow", "the store has not answered a write for 5 s") })
		reply, err := k.store.Apply(request)
		slow.Stop()
		if errors.Is(err, store.ErrFenced) || ctx.Err() != nil {
			return err
		}
		k.setFailing(err)
		if err == nil {
			request = nil
			replies <- reply
		}
	}
}

func (k *keeper) setFailing(err error) {
	if err != nil {
		k.troubles.warn("store write failed", "the store is failing; the world goes on, nothing is reported as saved, and the write will be tried again", "error", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failing != nil && err == nil {
		k.log.Info("the store works again")
	}
	k.failing = err
}

func (k *keeper) trouble() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failing == nil {
		return ""
	}
	return k.failing.Error()
}
