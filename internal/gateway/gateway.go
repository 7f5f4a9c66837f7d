package gateway

import (
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/feed"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/outside"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/gateway/session"
	"github.com/throng/throng/internal/gateway/watch"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Config sets up a gateway.
type Config struct {
	ID       wire.Node
	Schema   *schema.Schema
	Build    *build.Build
	Settings settings.Settings
	// Secret signs the tickets with which sessions resume.
	Secret []byte
	// Spent are the one-use tokens that the store had when the gateway started. The gateway adds to them.
	Spent stream.Spent
	// Filter may be nil. Report hears of its panics.
	Filter *filter.Filter
	Report func(reason string, err error)
	// Lanes is how many shares a Step's clients are cut into, and Parallel runs work once for each,
	// at the same time if it can. With no Parallel there is one lane. The packets are the same either way.
	Lanes    int
	Parallel func(work func(lane int))
	// Checks has each Step end by checking the parts' invariants, and panic if one is broken. It is for tests and the simulator.
	Checks bool
}

// Gateway serves clients. Its methods must not be called at the same time.
type Gateway struct {
	config    Config
	buildHash uint64
	now       time.Duration // of the latest Step
	steps     uint64
	// faults is shared by the parts, which count in it what they refuse or drop.
	faults map[string]uint64

	policy    *policy.Policy
	workers   *outbox.Workers
	replica   *replica.Replica
	sessions  *session.Table
	lanes     *lanes
	cells     *watch.Cells
	follows   *watch.Follows
	onlookers *watch.Onlookers
	asks      *outside.Asks
}

// New returns a gateway with no clients. The settings must be valid.
func New(config Config) *Gateway {
	g := &Gateway{config: config, buildHash: config.Build.Hash(), faults: map[string]uint64{}}
	g.policy = policy.New(&config.Settings, config.Schema, g.faults)
	g.workers = outbox.New()
	g.cells = watch.NewCells(g.workers)
	g.follows = watch.NewFollows(g.workers)
	g.onlookers = watch.NewOnlookers(g.workers)
	g.asks = outside.New(g.workers, g.faults)

	// The replica and the sessions each need to reach the other, so the listener is filled in last.
	listener := &replicaListener{}
	g.replica = replica.New(replica.Config{
		Schema: config.Schema, Policy: g.policy, Filter: config.Filter, Listener: listener, Followed: g.follows.Has, Faults: g.faults,
	})
	g.sessions = session.New(session.Config{
		ID: config.ID, Schema: config.Schema, Policy: g.policy, Secret: config.Secret, Spent: config.Spent, Workers: g.workers,
		World:          &sessionWorld{replica: g.replica, cells: g.cells, follows: g.follows},
		AvatarPatience: replica.StayPatience, Faults: g.faults,
	})
	listener.sessions = g.sessions

	feeds := &feed.Config{Frame: g.replica.Frame(), Policy: g.policy, Schema: config.Schema, Filter: config.Filter, Faults: g.faults}
	g.lanes = newLanes(feeds, config.Lanes, config.Parallel)
	return g
}

// Step brings every client up to date with what has been applied. Call it after each tick's records,
// and also, if those stop, often enough to keep connections alive.
func (g *Gateway) Step(now time.Duration) {
	g.now = now
	g.steps++
	g.replica.BeginStep(now)
	g.sessions.BeginStep(now)

	// Give up on the entities that will never come.
	if recovered := g.workers.FinishRecovery(); recovered {
		g.replica.DropOrphans()
		g.sessions.Recover()
	}
	g.replica.DropAbandoned()

	// Pass on to the workers what has been waiting for them.
	g.sessions.Advance()
	g.asks.Send(now)

	// Serve the clients, from a frame that stands still.
	g.replica.Prepare(g.steps)
	g.lanes.serve(now, g.steps, g.sessions.Clients())
	g.lanes.collect(g.faults, g.config.Report)
	g.lanes.askForKeyframes(g.workers)

	// Act on what serving them has shown, and forget this Step's news.
	g.sessions.EndStep(g.steps)
	g.updateWatches()
	g.replica.EndStep()

	if g.config.Checks {
		if err := g.check(); err != nil {
			panic(err)
		}
	}
}

// updateWatches tells the workers of the cells that clients have come to want, and now and then of where the clients are.
func (g *Gateway) updateWatches() {
	reportDue := g.onlookers.Due(g.Tick())
	for _, c := range g.sessions.Clients() {
		f := feedOf(c)
		if wanted, changed := f.WantedCells(); changed {
			g.cells.Replace(f.WatchedCells(), wanted)
			f.SetWatchedCells(wanted)
		}
		reportDue = reportDue || f.JustJumped()
	}
	if !reportDue {
		return
	}
	for _, c := range g.sessions.Clients() {
		for _, focus := range feedOf(c).Foci() {
			g.onlookers.Add(focus.Space, focus.At)
		}
	}
	every := wire.Tick(g.policy.InForce().Observer.RescheduleTicks)
	g.onlookers.Report(g.Tick() + every)
}
