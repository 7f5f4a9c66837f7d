// Package failover breaks a cluster of real processes in each way that it must survive, while bots play the town,
// and measures what that costs. docs/operations.md has the method.
package failover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/lab/bots"
	"github.com/throng/throng/internal/lab/proxy"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

const workers, gateways = 3, 2

// frameRate is low, or the bots would take the processor from the cluster that shares their machine.
const frameRate = 20

// Options sets up a run.
type Options struct {
	// Binary is the town's. Store is an empty PostgreSQL database; with none, SQLite is used.
	Binary, Store  string
	Walkers, Bots  int
	Freeze, Outage time.Duration
	// Log gets the processes' logs, and Progress the name of each fault.
	Log      io.Writer
	Progress func(fault string)
}

// Result is what a run measured.
type Result struct {
	Faults   []Fault `json:"faults"`
	Store    string  `json:"store"`
	Entities int     `json:"entities"`
	// StaleTicks and StaleWrites count what the frozen worker sent and saved once it was resumed.
	StaleTicks  int64 `json:"stale_ticks"`
	StaleWrites int64 `json:"stale_writes"`
	// The ticks that the world ran while the store was away, and while etcd was.
	TicksWithoutStore uint64 `json:"ticks_without_store"`
	TicksWithoutEtcd  uint64 `json:"ticks_without_etcd"`
}

// Fault is one fault's cost.
type Fault struct {
	Name string `json:"fault"`
	// RecoveredMs runs from a kill, or from the end of a freeze or an outage, until all is well.
	RecoveredMs int64 `json:"recovered_ms"`
	// LongestWaitMs is the longest that any bot went without a command running.
	LongestWaitMs int64 `json:"longest_wait_ms"`
	Lost          int   `json:"lost"`
	Doubled       int   `json:"doubled"`
	Reconnects    int   `json:"reconnects"`
	SessionsLost  int   `json:"sessions_lost"`
	Commands      int   `json:"commands"`
	// CommandsLost were refused, or have an unknown outcome.
	CommandsLost int `json:"commands_lost"`
}

type run struct {
	Options
	Result
	ctx     context.Context
	cluster *cluster.Cluster
	crowd   crowd
	// db is the store by a way of the run's own, and between is the cluster's way to PostgreSQL.
	db      store.Database
	store   *store.Store
	between *proxy.Proxy
	ids     map[wire.EntityID]int
	doubled int
}

// Run takes some two minutes with the usual outages.
func Run(ctx context.Context, options Options) (_ Result, err error) {
	r := &run{Options: options, ctx: ctx, crowd: crowd{lastRan: map[*client.Client]time.Time{}}}
	data, err := os.MkdirTemp("", "throng-failover-")
	if err != nil {
		return r.Result, err
	}
	defer func() { _ = os.RemoveAll(data) }()
	config := cluster.Config{Binary: r.Binary, WorkerArgs: []string{fmt.Sprint("--walkers=", r.Walkers)}, Workers: workers, Gateways: gateways, Data: data, Log: r.Log}
	r.Result.Store = "sqlite"
	if options.Store != "" {
		if config.Store, err = r.openPostgres(); err != nil {
			return r.Result, err
		}
		defer func() { r.between.Close(); _ = r.db.Close() }()
	}
	if r.cluster, err = cluster.Start(ctx, config); err != nil {
		return r.Result, err
	}
	defer func() { err = errors.Join(err, r.cluster.Close()) }()
	if r.db == nil {
		if err := r.open(r.cluster.Store); err != nil {
			return r.Result, err
		}
		defer func() { _ = r.db.Close() }()
	}
	playing, stop := context.WithCancel(ctx)
	var players sync.WaitGroup
	first := 0
	for i, g := range r.cluster.Live(cluster.Gateway) {
		share := bots.Options{Address: g.Listen, Transport: client.UDP, First: first, Count: (r.Bots + i) / gateways, FrameRate: frameRate, Watch: r.crowd.watch}
		first += share.Count                                   // or they would share names and parties
		players.Go(func() { _, _ = bots.Run(playing, share) }) // a bot that ends is never seen to play again
	}
	err = r.breakThings()
	stop()
	players.Wait()
	return r.Result, err
}

func (r *run) open(url string) (err error) {
	if r.db, err = persist.OpenDatabase(r.ctx, url); err == nil {
		r.store, _, err = store.Open(r.db, "town")
	}
	return err
}

func (r *run) openPostgres() (through string, _ error) {
	u, err := url.Parse(r.Options.Store)
	if err != nil || u.Port() == "" {
		return "", errors.New("the store's URL must have a host and a port")
	}
	if err := r.open(r.Options.Store); err != nil {
		return "", err
	}
	if opened, err := r.store.Reopen(); err != nil || opened.Resumed {
		return "", errors.Join(err, errors.New("the database holds a world already; give the benchmark an empty one"), r.db.Close())
	}
	if r.between, err = proxy.New(u.Host); err != nil {
		return "", errors.Join(err, r.db.Close())
	}
	u.Host = r.between.Address()
	r.Result.Store = "postgres"
	return u.String(), nil
}

func (r *run) breakThings() error {
	r.Entities = r.Walkers + town.Fixtures + r.Bots + (r.Bots+bots.PartySize-1)/bots.PartySize
	if err := r.settle(); err != nil {
		return err
	}
	r.ids = r.census()
	for _, fault := range []struct {
		name string
		do   func() (time.Duration, error)
	}{
		{"kill a worker", func() (time.Duration, error) { return r.killWorker(workers - 1) }},
		{"kill the placer", func() (time.Duration, error) { return r.killWorker(0) }},
		{"freeze a worker", r.freezeWorker},
		{"kill a gateway", r.killGateway},
		{"restart all in turn", r.restartAll},
		{"store away", r.loseStore},
		{"etcd away", r.loseEtcd},
	} {
		r.Progress(fault.name)
		r.crowd.take()
		took, err := fault.do()
		if err == nil {
			err = r.settle()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", fault.name, err)
		}
		t := r.crowd.take()
		now := r.census()
		f := Fault{fault.name, took.Milliseconds(), t.longestWait.Milliseconds(), 0, r.doubled, t.reconnects, t.sessionsLost, t.commands, t.commandsLost}
		for id := range r.ids {
			if now[id] == 0 {
				f.Lost++
			}
		}
		r.Faults = append(r.Faults, f)
		r.ids = now
		r.doubled = 0
	}
	if len(r.ids) != r.Entities {
		return fmt.Errorf("the world ends with %d entities, and began with %d", len(r.ids), r.Entities)
	}
	return nil
}

// ask asks the newest gateway.
func (r *run) ask(path string, into any) error {
	live := r.cluster.Live(cluster.Gateway)
	if len(live) == 0 {
		return errors.New("every gateway has ended")
	}
	return live[len(live)-1].Ask(r.ctx, path, into)
}

func (r *run) stats() (s admin.Stats) {
	_ = r.ask("/api/stats", &s) // an empty answer is never what is waited for
	return s
}

// census returns on how many workers each entity is. They answer at slightly different ticks, so an entity counts as lost
// or doubled only if it is in each of several looks.
func (r *run) census() map[wire.EntityID]int {
	fewest := map[wire.EntityID]int{}
	for look := range 4 {
		var answer struct{ Workers map[string][]wire.EntityID }
		_ = r.ask("/api/entities", &answer) // all would be lost
		counts := map[wire.EntityID]int{}
		for _, ids := range answer.Workers {
			for _, id := range ids {
				counts[id]++
			}
		}
		for id, n := range counts {
			fewest[id] = min(n, max(fewest[id], 1))
			if look == 0 {
				fewest[id] = n
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
	for _, n := range fewest {
		r.doubled += n - 1
	}
	return fewest
}

// until returns how long after a moment something came to be so.
func (r *run) until(from time.Time, what string, so func() bool) (time.Duration, error) {
	for deadline := time.Now().Add(time.Minute); !so(); time.Sleep(20 * time.Millisecond) {
		if r.ctx.Err() != nil || time.Now().After(deadline) {
			return 0, fmt.Errorf("gave up waiting until %s: %+v", what, r.stats())
		}
	}
	return time.Since(from), nil
}

// whole reports whether a number of workers, and no other node, have all the entities. Projectiles come on top.
func (r *run) whole(s admin.Stats, count int) bool {
	return len(s.Workers) == count && len(s.Silent) == 0 && s.Entities >= r.Entities
}

// settle waits until every process has its share, and every bot is playing.
func (r *run) settle() error {
	since := time.Now()
	_, err := r.until(since, "each worker has entities and each bot plays", func() bool {
		s := r.stats()
		fewest := math.MaxInt
		for _, w := range s.Workers {
			fewest = min(fewest, w.Entities)
		}
		return r.whole(s, workers) && fewest > 0 && len(s.Gateways) == gateways && r.crowd.playing(since) == r.Bots
	})
	// A crash undoes a second, so the next must not come on the heels of the bots' joining.
	time.Sleep(1500 * time.Millisecond)
	return err
}
