// Package failover breaks a cluster of real processes in each way that it must survive, while bots play the town,
// and measures what that costs. docs/operations.md has the method.
package failover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/lab/bots"
	"github.com/throng/throng/internal/lab/proxy"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

const (
	workers  = 3
	gateways = 2
)

// frameRate is low, or the bots would take the processor from the cluster that shares their machine.
const frameRate = 20

// Options sets up a run.
type Options struct {
	// Binary is the town's program. Store is an empty PostgreSQL database; with none, SQLite is used.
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
	// CommandsLost counts the commands that were refused, or have an unknown outcome.
	CommandsLost int `json:"commands_lost"`
}

type run struct {
	Options
	Result
	ctx     context.Context
	cluster *cluster.Cluster
	crowd   crowd
	// db is the run's own connection to the store, and between is the proxy through which the cluster reaches PostgreSQL.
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
	config := cluster.Config{
		Binary:     r.Binary,
		WorkerArgs: []string{fmt.Sprint("--walkers=", r.Walkers)},
		Workers:    workers,
		Gateways:   gateways,
		Data:       data,
		Log:        r.Log,
	}
	r.Result.Store = "sqlite"
	if options.Store != "" {
		config.Store, err = r.openPostgres()
		if err != nil {
			return r.Result, err
		}
		defer func() {
			r.between.Close()
			_ = r.db.Close()
		}()
	}
	r.cluster, err = cluster.Start(ctx, config)
	if err != nil {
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
		share := bots.Options{
			Address:   g.Listen,
			Transport: client.UDP,
			First:     first,
			Count:     (r.Bots + i) / gateways,
			FrameRate: frameRate,
			Watch:     r.crowd.watch,
		}
		// Each gateway's bots have their own numbers, or they would share names and parties.
		first += share.Count
		players.Go(func() { _, _ = bots.Run(playing, share) }) // a bot that ends is never seen to play again
	}
	err = r.breakThings()
	stop()
	players.Wait()
	return r.Result, err
}

func (r *run) open(url string) (err error) {
	r.db, err = persist.OpenDatabase(r.ctx, url)
	if err != nil {
		return err
	}
	r.store, _, err = store.Open(r.db, "town")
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
	r.between, err = proxy.New(u.Host)
	if err != nil {
		return "", errors.Join(err, r.db.Close())
	}
	u.Host = r.between.Address()
	r.Result.Store = "postgres"
	return u.String(), nil
}

func (r *run) breakThings() error {
	parties := (r.Bots + bots.PartySize - 1) / bots.PartySize
	r.Entities = r.Walkers + town.Fixtures + r.Bots + parties
	if err := r.awaitCalm(); err != nil {
		return err
	}
	r.ids = r.census()
	faults := []struct {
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
	}
	for _, fault := range faults {
		r.Progress(fault.name)
		r.crowd.take()
		took, err := fault.do()
		if err == nil {
			err = r.awaitCalm()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", fault.name, err)
		}
		t := r.crowd.take()
		now := r.census()
		f := Fault{
			Name:          fault.name,
			RecoveredMs:   took.Milliseconds(),
			LongestWaitMs: t.longestWait.Milliseconds(),
			Doubled:       r.doubled,
			Reconnects:    t.reconnects,
			SessionsLost:  t.sessionsLost,
			Commands:      t.commands,
			CommandsLost:  t.commandsLost,
		}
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
