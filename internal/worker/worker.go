package worker

import (
	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// Config sets up a worker.
type Config struct {
	// ID is from the store. It goes into each id that the worker makes.
	ID wire.Node
	// Seed starts the world's random generator.
	Seed uint64
	// Layouts are those that the store has, and Upgraded the names of the upgrade steps that have run.
	Layouts  map[uint64][]byte
	Upgraded []string
	// Meets says that other nodes may run other builds, and that [Worker.Meet] will be told of each.
	Meets bool
	// Ephemeral saves the work of checkpoints, in a world that ends if any worker does.
	Ephemeral bool
	// Churn hands every entity to the next worker on every tick.
	Churn bool
	// Checks has the worker look for the game's mistakes, and its own, as hard as a test can afford.
	Checks bool
	// Report hears of the game's mistakes, with the reason that each is counted under.
	Report func(reason string, err error)
	// Warn, if set, hears of the refusals that are not mistakes.
	Warn func(reason string, err error)
	// Ended, if set, hears of the end of each phase of a tick.
	Ended func(Phase)
}

// Worker runs the entities of a world. All its methods belong to one goroutine.
type Worker struct {
	game   *Definition
	config Config
	world  World

	// These parts know only ids and bytes.
	clock  clock.Clock
	faults *faults.Log
	builds *builds.Builds
	mesh   *mesh.Mesh
	groups *saving.Groups
	saver  *saving.Saver
	finder *search.Finder
	router *calls.Router
	roster *roster.Roster

	// These say what there is, and where.
	population population
	grid       grid
	spaces     spaces
	demand     demand
	crews      crews

	// These run game code.
	runner       runner
	panics       panics
	auditor      auditor
	handlers     handlers
	lifecycle    lifecycle
	spawner      spawner
	scheduler    scheduler
	timers       timers
	jobs         jobs
	delivery     delivery
	transactions transactions
	players      players
	inputs       inputs
	commands     commands
	queries      queries
	past         past

	// These tell gateways.
	audiences audiences
	publisher publisher
	events    events
	streams   streams

	// These work across seams.
	ghosts    ghosts
	sight     sight
	leavers   leavers
	handovers handovers

	// These save and restore.
	recorder recorder
	archive  archive
	restorer restorer
	recovery recovery
	upgrades upgrades

	peerReader peer.Reader
}

// New returns a worker with an empty overworld. The game must have passed its Check.
func New(definition *Definition, config Config) *Worker {
	if config.Ended == nil {
		config.Ended = func(Phase) {}
	}
	w := &Worker{game: definition, config: config}
	w.makeParts()
	w.world = World{worker: w}
	w.world.Context = definition.NewContext(&w.world)
	return w
}

// ID returns the worker's number.
func (w *Worker) ID() wire.Node { return w.config.ID }

// World returns what game code sees of the worker.
func (w *Worker) World() *World { return &w.world }

// SetView gives the worker the directory's latest view, for its next Step.
func (w *Worker) SetView(v *directory.View) { w.mesh.SetView(v) }

// Meet tells the worker another node's build, before it gets any records from that node.
func (w *Worker) Meet(n wire.Node, theirs *build.Build) {
	if !w.mesh.NeedsToMeet(n) {
		return
	}
	w.mesh.Meet(n, w.builds.Meet(theirs))
	if w.mesh.Peer(n) != nil {
		w.seamsMoved() // some entities may have been waiting to go there
	}
}

// Receive takes whole ticks' records from another node, for the next Step. Those of a node that the view has
// yet to admit wait for the view, and those of a node that is gone are ignored.
func (w *Worker) Receive(from wire.Node, records []byte) { w.mesh.Receive(from, records) }

// Output returns the last Step's records for another node. They are valid until the next Step.
func (w *Worker) Output(to wire.Node) []byte { return w.mesh.Output(to) }

// Request returns what the worker wants of the store, once, or nil. The driver repeats the request until it succeeds.
func (w *Worker) Request() *store.Request { return w.saver.Request() }

// Reply gives the worker the store's reply, for its next Step.
func (w *Worker) Reply(reply store.Reply) { w.saver.Reply(reply) }

// Jobs returns the jobs that have been started since the last call.
func (w *Worker) Jobs() []*Job { return w.jobs.takeStarted() }

// Finish takes a job that has been run, between two Steps.
func (w *Worker) Finish(j *Job) { w.jobs.finish(j) }

// RunEntity runs a driver's code as an entity's own, within one of Step's functions. It reports false if the code must be tried again on a later tick.
func (w *Worker) RunEntity(e *Entity, code func()) (done bool) {
	result := w.lifecycle.run(run{logic: "a hook", entity: e}, func() {
		e.kind.Bind(e)
		code()
	})
	return result != postponed
}

// RunWorld is RunEntity for a hook of the world.
func (w *Worker) RunWorld(code func()) (done bool) {
	return w.runner.enter(&run{logic: "a hook"}, code) != postponed
}

// Settled returns the latest membership after which the worker knows everything to have been restored.
func (w *Worker) Settled() (membership uint64) { return w.mesh.Settled() }

// Failure returns why the world cannot start, or nil. The driver should then stop.
func (w *Worker) Failure() error { return w.upgrades.startFailure() }

// Upgraded reports whether all of the game's upgrade steps have run. With an error, a step has panicked, and the driver should drain the worker.
func (w *Worker) Upgraded() (bool, error) { return w.upgrades.progress() }

// Stranded reports whether the worker is leaving, and has only entities that no other worker can read. The driver should then Stop it.
func (w *Worker) Stranded() bool { return w.leavers.stranded() }

// Empty reports whether the worker has no entities, and no calls to see to.
func (w *Worker) Empty() bool { return w.population.count() == 0 && !w.jobs.anyRunning() && w.isCalm() }

// Stop ends the entities' logic. Go on stepping until Idle, for calls to run and everything to be saved.
func (w *Worker) Stop() { w.clock.Stop() }

// Idle reports whether the worker has nothing on its way and nothing unsaved.
func (w *Worker) Idle() bool { return w.saver.Idle() && w.isCalm() }

// isCalm reports whether nothing is on its way that this worker will still act on.
func (w *Worker) isCalm() bool {
	if w.lifecycle.anyWaiting() || w.runner.anyPostponed() || w.groups.HasNews() || w.router.AwaitsAnswers() {
		return false
	}
	return w.clock.Halted() || w.router.Empty() && w.transactions.count() == 0
}

// Retire follows the last Step of a worker that is Idle. It tells the other workers that no call which it has not answered has run.
func (w *Worker) Retire() { w.mesh.Retire() }
