package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

// compactSlack keeps a small world's log from being compacted every few seconds.
const compactSlack = 4 << 20

// crew is a process's workers, with what they share: a clock, a directory, a store and their mailboxes.
type crew struct {
	log       *slog.Logger
	settings  *settings.Settings
	directory *directory.Memory
	store     *store.Store
	loops     []*workerLoop
	gateway   wire.Node
	mailboxes map[[2]wire.Node]*mailbox
	posted    chan struct{} // for the gateway
	start     time.Time
	firstTick wire.Tick

	mu sync.Mutex
	// origin is when firstTick fell. It moves on if the world cannot keep up.
	origin, warned time.Time
	faults         map[string]uint64
	storeError     error
}

func newCrew(game *worker.Definition, config Config, log *slog.Logger) (c *crew, err error) {
	var db store.Database = &store.Memory{}
	if config.Data != "" {
		if db, err = sqlite.Open(config.Data); err != nil {
			return nil, fmt.Errorf("cannot open the world in %s: %w", config.Data, err)
		}
	}
	// The workers of one process live and die together, so their leases never run out.
	c = &crew{
		log: log, settings: &game.Settings, directory: directory.NewMemory(0), start: time.Now(),
		mailboxes: map[[2]wire.Node]*mailbox{}, posted: make(chan struct{}, 1), faults: map[string]uint64{},
	}
	if err := c.hire(game, db, config); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the world in %s: %w", config.Data, err), db.Close())
	}
	return c, nil
}

func (c *crew) hire(game *worker.Definition, db store.Database, config Config) (err error) {
	var opened store.Opened
	if c.store, opened, err = store.Open(db, game.Schema.Game, game.Layouts()); err != nil {
		return err
	}
	if c.gateway, err = c.store.NewGateway(); err != nil {
		return err
	}
	c.directory.AddGateway(c.gateway)
	c.firstTick = opened.Tick
	nodes, seed, mistakes := []wire.Node{c.gateway}, rand.Uint64(), newMistakeLog(c.log)
	for range config.Workers {
		l := &workerLoop{crew: c}
		if l.id, err = c.store.NewWorker(); err != nil {
			return err
		}
		l.worker, err = worker.New(game, worker.Config{ID: l.id, Seed: seed, Layouts: opened.Layouts, Ephemeral: config.Data == "", Report: mistakes.report})
		if err != nil {
			return err
		}
		c.directory.AddWorker(0, l.id)
		for _, other := range nodes {
			c.mailboxes[[2]wire.Node{other, l.id}], c.mailboxes[[2]wire.Node{l.id, other}] = &mailbox{}, &mailbox{}
		}
		c.mailbox(l.id, c.gateway).posted = c.posted
		c.loops, nodes = append(c.loops, l), append(nodes, l.id)
	}
	for _, l := range c.loops {
		l.others = slices.DeleteFunc(slices.Clone(nodes), func(n wire.Node) bool { return n == l.id })
	}
	if opened.Resumed {
		c.log.Info("resumed the world", "data", config.Data, "tick", int64(opened.Tick))
	} else if config.Data != "" {
		c.log.Info("starting a new world", "data", config.Data)
	}
	return nil
}

func (c *crew) mailbox(from, to wire.Node) *mailbox { return c.mailboxes[[2]wire.Node{from, to}] }

// congested reports whether any worker has fallen far behind in taking a node's records.
func (c *crew) congested(from wire.Node) bool {
	return slices.ContainsFunc(c.loops, func(l *workerLoop) bool { return l.id != from && c.mailbox(from, l.id).full() })
}

// run ends once ctx has and everything is saved, or when a worker fails.
func (c *crew) run(ctx context.Context) error {
	c.origin = time.Now()
	abandoned, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	var loops, helpers sync.WaitGroup
	for _, l := range c.loops {
		l.requests, l.replies = make(chan *store.Request, 1), make(chan store.Reply, 1)
		helpers.Go(func() { l.write(abandoned) })
		loops.Go(func() {
			if err := l.run(ctx, abandoned); err != nil {
				abandon(err)
			}
		})
	}
	helpers.Go(func() { every(abandoned, directory.ReportEvery, func() { c.directory.Update(time.Since(c.start)) }) })
	helpers.Go(func() {
		every(abandoned, time.Second, func() {
			if err := c.store.Compact(compactSlack); err != nil {
				c.warn("compaction failed", "the store's log cannot be compacted", "error", err)
			}
		})
	})
	loops.Wait()
	err := context.Cause(abandoned)
	abandon(nil)
	helpers.Wait()
	return errors.Join(err, c.store.Close())
}

func every(ctx context.Context, period time.Duration, do func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			do()
		}
	}
}

// warn counts a trouble, and logs it unless one has been logged lately.
func (c *crew) warn(reason, message string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.faults[reason]++; c.faults[reason] == 1 || time.Since(c.warned) > 10*time.Second {
		c.warned = time.Now()
		c.log.Warn(message, args...)
	}
}

func (c *crew) setStoreError(err error) {
	if err != nil {
		c.warn("store write failed", "the store is failing; the world goes on, nothing is reported as saved, and the write will be tried again", "error", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.storeError != nil && err == nil {
		c.log.Info("the store works again")
	}
	c.storeError = err
}

// due returns when a tick falls. If that is long past, the world lets the lost time go, since racing through
// it would only keep the workers overloaded.
func (c *crew) due(tick wire.Tick) (due time.Time, slipped time.Duration) {
	const maxBehind = 250 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	due = c.origin.Add(c.settings.Duration(int64(tick - c.firstTick)))
	if late := time.Since(due); late > maxBehind {
		c.origin = c.origin.Add(late)
		return due.Add(late), late
	}
	return due, 0
}

func (c *crew) addStats(s *Stats) {
	all, shares := map[wire.Node]worker.Stats{}, map[wire.Node]WorkerStats{}
	for _, l := range c.loops {
		l.mu.Lock()
		shares[l.id] = WorkerStats{ID: fmt.Sprint(l.id), Cells: len(l.cells), Busy: l.busy}
		all[l.id], s.Ticks, s.WorkerTime = l.stats, max(s.Ticks, l.ticks), s.WorkerTime+l.busy
		l.mu.Unlock()
	}
	for _, l := range c.loops {
		share := shares[l.id]
		share.Entities = worker.Population(l.id, all)
		s.Workers, s.Entities, s.Asleep = append(s.Workers, share), s.Entities+share.Entities, s.Asleep+all[l.id].Asleep
		addFaults(s, all[l.id].Faults)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if addFaults(s, c.faults); c.storeError != nil {
		s.StoreError = c.storeError.Error()
	}
}

func addFaults(s *Stats, faults map[string]uint64) {
	for reason, n := range faults {
		s.Faults[reason] += n
	}
}
