package sim

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/survey"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/settings"
)

// Lease is how long a worker may go unheard before it is given up.
const Lease = 2 * time.Second

// Config sets up a world.
type Config struct {
	Seed uint64
	// FirstTick is the number of the tick before the first, unless the store has a later one.
	FirstTick wire.Tick
	// Start is the UTC time at which it begins; the year 2000 by default.
	Start time.Time
	// Workers and Gateways are at least 1.
	Workers, Gateways int
	// These are as in worker.Config.
	Ephemeral, Churn, Checks bool
	// Database defaults to a new one in memory.
	Database store.Database
	// Report hears of the workers' refusals and panics.
	Report func(reason string, err error)
	// Measure, if set, is given each worker's ticks to run.
	Measure func(n *Node, step func())
	// Faults, if set, decides how the network between nodes, and the store, misbehave.
	Faults Faults
}

// Faults is what goes wrong, short of crashes and stalls.
type Faults interface {
	// Carry returns how long records take from one node to another, and what arrives. A real link gives what
	// it was given. The news of a worker's ticks waits behind its records.
	Carry(from, to *Node, records []byte) (time.Duration, []byte)
	// Isolated reports whether a node cannot reach the directory and the store.
	Isolated(n *Node) bool
	// Write returns how long a request to the store takes, and then whether it takes effect and is answered.
	Write(n *Node, r *store.Request) (delay time.Duration, applied, answered bool)
}

// World is a whole server.
type World struct {
	// Workers and Gateways are those that have not crashed.
	Workers, Gateways []*Node
	Settings          *settings.Settings
	Directory         *directory.Memory
	Store             *store.Store
	// StoreDown fails every write.
	StoreDown bool
	// Crashes counts the nodes that have crashed, lost their leases, or left with something unsaved or unheard.
	Crashes int

	game   *worker.Definition
	config Config
	now    time.Duration
	ticks  int64
	// endsMade counts the links that clients have opened.
	endsMade uint64
	// together says that the whole world is stopping, and stopping that its workers are to follow its gateways.
	together, stopping bool
	dead               []*Node
	err                error
}

// New returns a world that has not yet ticked.
func New(game *worker.Definition, config Config) (*World, error) {
	if err := game.Check(); err != nil {
		return nil, err
	}
	if config.Start.IsZero() {
		config.Start = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	s, opened, err := store.Open(cmp.Or[store.Database](config.Database, &store.Memory{}), game.Schema.Game)
	if err != nil {
		return nil, err
	}
	config.FirstTick = max(config.FirstTick, opened.Tick)
	w := &World{Settings: &game.Settings, Store: s, game: game, config: config}
	w.Directory = directory.NewMemory(Lease, func() time.Duration { return w.now })
	for range max(1, config.Gateways) {
		w.AddGateway()
	}
	for range max(1, config.Workers) {
		w.AddWorker()
	}
	return w, w.err
}

func (w *World) fail(err error) {
	if err != nil {
		w.err = errors.Join(w.err, err)
	}
}

// SetBuild has the nodes that are added from now on run another build. It returns why a cluster would refuse a worker of that.
func (w *World) SetBuild(game *worker.Definition) error {
	if err := game.Check(); err != nil {
		return err
	}
	joining := game.Build()
	for _, n := range slices.Concat(w.Workers, w.Gateways) {
		if err := joining.Check(n.build); err != nil {
			return err
		}
		if n.Worker == nil || n.Game == game {
			continue
		}
		if err := survey.CheckTakeover(w.Store, joining, n.build); err != nil {
			return err
		}
	}
	w.game = game
	return nil
}

// Game returns the build that was last set.
func (w *World) Game() *worker.Definition { return w.game }

// AddGateway starts another gateway.
func (w *World) AddGateway() *Node {
	n, opened := w.newNode(false)
	n.Gateway = gateway.New(gateway.Config{
		ID: n.ID, Schema: &w.game.Schema, Build: n.build, Settings: w.game.Settings, Filter: w.game.Filter, Report: w.config.Report, Spent: opened.SpentTokens(),
		Checks: w.config.Checks,
	})
	w.introduce(n)
	w.Gateways = append(w.Gateways, n)
	return n
}

// AddWorker starts another worker.
func (w *World) AddWorker() *Node {
	n, opened := w.newNode(true)
	n.Worker = worker.New(w.game, worker.Config{
		ID: n.ID, Seed: w.config.Seed, Layouts: opened.Layouts, Upgraded: opened.Upgrades,
		Ephemeral: w.config.Ephemeral, Churn: w.config.Churn, Checks: w.config.Checks, Report: w.config.Report,
	})
	n.asWorker = workerRun{
		decisions: loop.NewWorker(w.Settings, n.ID, n.Worker),
		stored:    max(w.config.FirstTick, opened.Tick),
		renewed:   w.now,
		step:      func() { w.tickWorker(n) },
	}
	w.introduce(n)
	w.Workers = append(w.Workers, n)
	return n
}

func (w *World) newNode(isWorker bool) (*Node, store.Opened) {
	opened, errOpen := w.Store.Reopen()
	id, err := w.Store.NewNode(w.game.Newcomer(0, isWorker))
	w.fail(errors.Join(errOpen, err))
	seat := w.Directory.Join(directory.Member{Node: id, Gateway: !isWorker})
	return &Node{ID: id, Game: w.game, build: w.game.Build(), seat: seat, view: seat.View()}, opened
}

// introduce has a new node and those of other builds meet.
func (w *World) introduce(n *Node) {
	for _, other := range slices.Concat(w.Workers, w.Gateways) {
		if other.Game != n.Game {
			n.meet(other)
			other.meet(n)
		}
	}
}

// Ready reports whether clients can join.
func (w *World) Ready() bool {
	return !slices.ContainsFunc(w.Gateways, func(n *Node) bool { return !n.Gateway.Ready() })
}

// Failure returns why the world cannot start or be upgraded, or nil.
func (w *World) Failure() (err error) {
	for _, n := range w.Workers {
		_, failure := n.Worker.Upgraded()
		err = errors.Join(err, n.Worker.Failure(), failure)
	}
	return err
}

// See returns an entity, or while it is between two workers, the ghost that it has left.
func (w *World) See(id wire.EntityID) (newest *worker.Entity) {
	for _, n := range w.Workers {
		if e := n.Worker.Find(id); e != nil {
			return e
		}
		if e := n.Worker.See(id); e != nil && e.JustLeft() {
			newest = e
		}
	}
	return newest
}

// Handovers returns how many there have been.
func (w *World) Handovers() (total int) {
	for _, n := range slices.Concat(w.Workers, w.dead) {
		for _, sent := range n.Worker.Stats().Sent {
			total += sent
		}
	}
	return total
}

// Now returns the time on the fake clock.
func (w *World) Now() time.Time { return w.config.Start.Add(w.now) }

// Tick returns the number of the last tick, unless faults have made the workers lose time.
func (w *World) Tick() wire.Tick { return w.config.FirstTick + wire.Tick(w.ticks) }

// UntilTick returns the time left until the next tick.
func (w *World) UntilTick() time.Duration { return w.Settings.Duration(w.ticks+1) - w.now }

// Advance moves the clock on, and runs each tick that falls due.
func (w *World) Advance(d time.Duration) error {
	for w.err == nil && w.UntilTick() <= d {
		d -= w.UntilTick()
		_ = w.Step()
	}
	w.now += d
	return w.err
}

// Step moves the clock on to the next tick's time. Without faults, each worker then runs one tick.
// Every worker that ticks calls do, which may use its RunWorld and RunEntity.
func (w *World) Step(do ...func(*worker.Worker)) error {
	for _, n := range w.Workers {
		w.startWorker(n)
	}
	w.now += w.UntilTick()
	w.ticks++
	w.Directory.Update()
	for _, n := range w.Gateways {
		w.listen(n)
	}
	for _, n := range w.Workers {
		w.stepWorker(n, do)
	}
	for _, n := range w.Gateways {
		w.stepGateway(n)
	}
	w.leave()
	for _, nodes := range [...][]*Node{w.Workers, w.dead} {
		for _, n := range nodes {
			w.write(n)
		}
	}
	if w.ticks%64 == 0 && !w.StoreDown && !w.config.Ephemeral {
		w.fail(w.Store.Compact(0))
	}
	return w.err
}
