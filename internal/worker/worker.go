package worker

import (
	"cmp"
	"iter"
	"maps"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/undo"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/causes"
	"github.com/throng/throng/settings"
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

// Stats counts what a worker has and has done.
type Stats struct {
	Entities, Asleep, Ghosts int
	// Sent and Accepted count handovers, by the other worker.
	Sent, Accepted map[wire.Node]int
	// CallBytes is what the calls that wait for another worker take.
	CallBytes int
	// Runs counts the runs of entities' own logic, and Postponed the runs of any code that had to wait for ghosts.
	Runs, Postponed uint64
	// Faults counts refusals, panics and limits reached, by reason.
	Faults map[string]uint64
	// Paused lists some of the entities whose logic is paused, and PausedCount counts them all.
	Paused      []Paused
	PausedCount int
}

// Clone returns a copy that shares nothing.
func (s Stats) Clone() Stats {
	s.Sent = maps.Clone(s.Sent)
	s.Accepted = maps.Clone(s.Accepted)
	s.Faults = maps.Clone(s.Faults)
	return s
}

// Population returns a worker's entities, with those on their way to it. The sum over all workers is right
// even if their counts are from different ticks.
func Population(n wire.Node, all map[wire.Node]Stats) int {
	count := all[n].Entities
	for other, s := range all {
		count += s.Sent[n] - all[n].Accepted[other]
	}
	return count
}

// Worker runs the entities of a world. All its methods belong to one goroutine.
type Worker struct {
	// Context is what the game's NewContext made.
	Context any

	game     *Definition
	settings settings.Settings
	config   Config
	stats    Stats

	tick        wire.Tick
	utc         time.Time
	tickSeconds float64

	// Running game code.
	current        current
	journal        journal
	panics         panics
	auditedRuns    uint64
	touched        []*Entity // all that may have changed this tick
	toConclude     []*Entity // those of them that may have hooks due, or belong elsewhere
	waiting        []*Entity
	owedTicks      []*Entity // those whose Tick was postponed
	postponedHooks []func()
	pendingEffects []*Entity
	closed         []*closing

	view, nextView  *directory.View
	links           map[wire.Node]*link
	gateways, peers []*link
	membership

	entities, ghosts  map[wire.EntityID]*Entity
	lastID, lastEntry wire.EntityID
	chance            chance
	spaces            map[string]*space
	wheel             wheel
	timers            timers
	calls             calls
	finder            finder
	seams
	sight                   sight
	saver                   saver
	linking                 linking
	builds                  builds
	upgrading               upgrading
	transactions            []*transaction
	demandChanged, stopping bool
	haltAt                  wire.Tick

	crews
	names       map[store.Name]knownName
	followers   map[wire.EntityID][]*link
	jobs        []*Job
	jobsRunning int

	roster
	presences presences
	owned     map[wire.ClientID][]*Entity
	steered   []*Entity // those with a queue of inputs
	frame     stream.Frame
	past      past
	missing   bool // a command of this batch has missed its target

	notices   []notice
	parting   []*Entity
	streaming []*Entity // those that owe a keyframe

	// Buffers that save the steady tick from allocating.
	decoded       []any
	changed       []bool
	timerRecords  []record.Timer
	record, value []byte
	fields, saved []byte
	audiences     [2][]*link
	onlookers     stream.Onlookers
}

// New returns a worker with an empty overworld. The game must have passed its Check.
func New(game *Definition, config Config) *Worker {
	if config.Ended == nil {
		config.Ended = func(Phase) {}
	}
	firstID := wire.EntityID(config.ID) << wire.CountBits
	w := &Worker{
		game: game, settings: game.Settings, config: config, tickSeconds: 1 / float64(game.Settings.TickRate),
		stats:   Stats{Faults: map[string]uint64{}, Sent: map[wire.Node]int{}, Accepted: map[wire.Node]int{}},
		current: current{asides: make([][]undo.Copy, len(game.kinds))},
		panics:  panics{sites: map[site]*siteState{}, paused: map[wire.EntityID]*Entity{}},
		view:    &directory.View{}, links: map[wire.Node]*link{},
		entities: map[wire.EntityID]*Entity{}, ghosts: map[wire.EntityID]*Entity{},
		lastID: firstID, lastEntry: firstID | record.EntryBit,
		chance: chance{seed: config.Seed ^ uint64(config.ID)<<32},
		spaces: map[string]*space{}, builds: newBuilds(game, config.Layouts), upgrading: newUpgrading(game, config.Upgraded),
		names: map[store.Name]knownName{}, followers: map[wire.EntityID][]*link{},
		roster: newRoster(), presences: newPresences(), owned: map[wire.ClientID][]*Entity{},
		calls: newCalls(), finder: newFinder(), seams: seams{survey: 1}, sight: newSight(),
		saver:   saver{handoverAt: map[wire.EntityID]int{}},
		linking: linking{groups: causes.Groups[member]{Chain: causes.NewChain(config.ID)}},
		decoded: make([]any, game.messages), changed: make([]bool, game.mostFields),
	}
	w.current.runners.register()
	w.space("").Open = true
	w.space(Nowhere).Open = true
	w.Context = game.NewContext(w)
	return w
}

// ID returns the worker's number.
func (w *Worker) ID() wire.Node { return w.config.ID }

// Game returns the game that the worker runs.
func (w *Worker) Game() *Definition { return w.game }

// Settings returns the settings in force.
func (w *Worker) Settings() *settings.Settings { return &w.settings }

func (w *Worker) ticks(d time.Duration) wire.Tick { return wire.Tick(w.settings.Ticks(d)) }

// Stats returns the counts. Its maps stay the worker's.
func (w *Worker) Stats() Stats {
	s := w.stats
	s.Entities = len(w.entities)
	s.Ghosts = len(w.ghosts)
	s.CallBytes = w.calls.channelBytes
	s.Paused = w.panics.list()
	s.PausedCount = len(w.panics.paused)
	return s
}

// Find returns a live entity, or nil.
func (w *Worker) Find(id wire.EntityID) *Entity {
	if e := w.entities[id]; e != nil && e.life <= alive {
		return e
	}
	return nil
}

// See returns an entity or a ghost, or nil. One that has ended in this tick is still seen, as it is on other workers.
func (w *Worker) See(id wire.EntityID) *Entity { return cmp.Or(w.entities[id], w.ghosts[id]) }

// Entities yields the entities that the worker runs, in no order.
func (w *Worker) Entities() iter.Seq[*Entity] { return maps.Values(w.entities) }

// touch has an entity published at the end of the tick, and looked at before that for hooks that are due.
func (w *Worker) touch(e *Entity) {
	e.publishLater()
	if !e.toConclude {
		e.toConclude = true
		w.toConclude = append(w.toConclude, e)
	}
}

// publishLater is touch for a caller that sees to the hooks itself.
func (e *Entity) publishLater() {
	if !e.touched {
		e.touched = true
		e.worker.touched = append(e.worker.touched, e)
	}
}
