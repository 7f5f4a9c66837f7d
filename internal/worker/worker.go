package worker

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"runtime/debug"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Config sets up a worker.
type Config struct {
	// ID is from the store. It goes into each id that the worker makes.
	ID wire.Node
	// Seed starts the world's random generator.
	Seed uint64
	// Layouts are those that the store has.
	Layouts map[uint64][]byte
	// Ephemeral saves the work of checkpoints, in a world that ends if any worker does.
	Ephemeral bool
	// Churn hands every entity to the next worker on every tick.
	Churn bool
	// Report hears of each refusal and each panic, with the reason that it is counted under.
	Report func(reason string, err error)
	// Ended, if set, hears of the end of each phase of a tick.
	Ended func(Phase)
}

// Phase is a part of a tick.
type Phase string

// The phases, in order.
const (
	Receiving     Phase = "receive"
	Running       Phase = "run"
	Publishing    Phase = "publish"
	HandingOver   Phase = "handover"
	Checkpointing Phase = "checkpoint"
)

// Stats counts what a worker has and has done.
type Stats struct {
	Entities, Asleep, Ghosts int
	// Sent and Accepted count handovers, by the other worker.
	Sent, Accepted map[wire.Node]int
	// CallBytes is what the calls that wait for another worker take.
	CallBytes int
	// Runs counts the runs of entities' own logic.
	Runs uint64
	// Faults counts refusals, panics and limits reached, by reason.
	Faults map[string]uint64
}

// Clone returns a copy that shares nothing.
func (s Stats) Clone() Stats {
	s.Sent, s.Accepted, s.Faults = maps.Clone(s.Sent), maps.Clone(s.Accepted), maps.Clone(s.Faults)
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

	tick wire.Tick
	utc  time.Time

	view, nextView  *directory.View
	links           map[wire.Node]*link
	gateways, peers []*link
	membership

	entities, ghosts map[wire.EntityID]*Entity
	lastID           wire.EntityID
	chance           chance
	spaces           map[string]*space
	wheel            wheel
	timers           timers
	calls            calls
	finder           finder
	seams
	saver                   saver
	readers                 map[uint64]*reader // by the hash of a layout
	met                     map[uint64][]byte  // the layouts of the other builds that it has run beside
	transactions            []*transaction
	demandChanged, stopping bool

	crews
	names       map[store.Name]knownName
	followers   map[wire.EntityID][]*link
	errands     []*Entity
	closed      []string // spaces whose hook is due
	jobs        []*Job
	jobsRunning int

	roster
	owned   map[wire.ClientID][]*Entity
	steered []*Entity // those with a queue of inputs
	// input is the frame that is being run, if one is.
	input        *stream.Frame
	clampCounted bool
	frame        stream.Frame
	past         past
	sender       wire.ClientID // of the command that is being run
	missing      bool          // a command of this batch has missed its target

	// atomic says that what is spawned now must become durable together with what spawned it.
	atomic      bool
	transacting *transaction
	running     *Entity
	touched     []*Entity // all that may have changed this tick
	notices     []notice
	parting     []*Entity
	streaming   []*Entity // those that owe a keyframe

	// Buffers that save the steady tick from allocating.
	decoded       []any
	record, value []byte
	fields, saved []byte
	audiences     [2][]*link
	onlookers     stream.Onlookers
}

// New returns a worker with an empty overworld, or the mistakes in the game.
func New(game *Definition, config Config) (*Worker, error) {
	if err := game.Check(); err != nil {
		return nil, err
	}
	if config.Ended == nil {
		config.Ended = func(Phase) {}
	}
	w := &Worker{
		game: game, settings: game.Settings, config: config,
		stats: Stats{Faults: map[string]uint64{}, Sent: map[wire.Node]int{}, Accepted: map[wire.Node]int{}},
		view:  &directory.View{}, links: map[wire.Node]*link{},
		entities: map[wire.EntityID]*Entity{}, ghosts: map[wire.EntityID]*Entity{},
		lastID: wire.EntityID(config.ID) << wire.CountBits,
		chance: chance{seed: config.Seed ^ uint64(config.ID)<<32},
		spaces: map[string]*space{}, readers: map[uint64]*reader{}, met: map[uint64][]byte{},
		names: map[store.Name]knownName{}, followers: map[wire.EntityID][]*link{},
		roster: roster{sessions: map[wire.ClientID]*session{}, left: map[wire.ClientID]departure{}}, owned: map[wire.ClientID][]*Entity{},
		calls: newCalls(), finder: newFinder(), saver: saver{final: map[wire.EntityID]int{}},
		seams:   seams{band: float64(game.Settings.GhostBand), survey: 1, hashSeed: maphash.MakeSeed()},
		decoded: make([]any, game.messages),
	}
	w.space("").Open, w.space(Nowhere).Open = true, true
	w.Context = game.NewContext(w)
	return w, nil
}

// Step runs one tick, which must be the one after the last. Each of do runs as a hook of the world.
// An error means that another node's stream is corrupt.
func (w *Worker) Step(tick wire.Tick, utc time.Time, do ...func()) error {
	w.tick, w.utc, w.nowhere.out = tick, utc, nil
	for _, l := range w.peers {
		l.out = l.out[:0]
	}
	w.applyView()
	for _, l := range w.gateways {
		l.out = stream.Tick{Tick: tick, UTC: utc, Settled: w.settled}.Append(l.out[:0])
	}
	w.takeCalls()
	w.takeReply()
	err := readLinks(w.peers, w.readPeer)
	w.answerSearches()
	w.flushChannels(&w.calls.due)
	err = errors.Join(err, readLinks(w.gateways, w.readGateway))
	for _, hook := range do {
		w.guard(hook)
	}
	w.config.Ended(Receiving)
	w.runCalls()
	w.runTransactions()
	if !w.stopping {
		w.runInputs()
		w.runTimers()
		w.runDue()
	}
	w.config.Ended(Running)
	w.keepHouse()
	w.publishAll()
	w.config.Ended(Publishing)
	w.handOver()
	w.flushChannels(&w.calls.queued)
	w.config.Ended(HandingOver)
	w.checkpoint()
	w.config.Ended(Checkpointing)
	return err
}

// keepHouse does what need not be done on every tick.
func (w *Worker) keepHouse() {
	const every = 32
	w.fadeGhosts()
	w.forgetPast()
	if w.tick%every == 0 || w.demandChanged {
		w.meetDemand()
	}
	if w.tick%every == 0 {
		w.finder.forget(w.tick)
		w.forgetNames()
		w.dismissLeft()
		w.noticeEmpty()
		maps.DeleteFunc(w.spaces, func(_ string, s *space) bool { return w.forgotten(s) })
	}
}

// ID returns the worker's number.
func (w *Worker) ID() wire.Node { return w.config.ID }

// Game returns the game that the worker runs.
func (w *Worker) Game() *Definition { return w.game }

// Settings returns the settings in force.
func (w *Worker) Settings() *settings.Settings { return &w.settings }

// Tick returns the present tick.
func (w *Worker) Tick() wire.Tick { return w.tick }

// UTC returns the time of the present tick.
func (w *Worker) UTC() time.Time { return w.utc }

// Stats returns the counts. Its maps stay the worker's.
func (w *Worker) Stats() Stats {
	w.stats.Entities, w.stats.Ghosts, w.stats.CallBytes = len(w.entities), len(w.ghosts), w.calls.channelBytes
	return w.stats
}

// Sender returns the client whose command is being run, or 0.
func (w *Worker) Sender() wire.ClientID { return w.sender }

// Running returns the entity whose code is running, or nil in a hook of the world.
func (w *Worker) Running() *Entity { return w.running }

// Find returns a live entity, or nil.
func (w *Worker) Find(id wire.EntityID) *Entity {
	if e := w.entities[id]; e != nil && e.life <= alive {
		return e
	}
	return nil
}

// See returns a live entity or a ghost, or nil.
func (w *Worker) See(id wire.EntityID) *Entity { return cmp.Or(w.Find(id), w.ghosts[id]) }

// Entities yields the entities that the worker runs, in no order.
func (w *Worker) Entities() iter.Seq[*Entity] { return maps.Values(w.entities) }

// Run runs game code with the right to change e, and then the hooks that it has made due.
func (w *Worker) Run(e *Entity, code func()) {
	defer w.finish()
	w.running = e
	w.touch(e)
	if e.unsettled() {
		w.settle(e)
	}
	if e.life == alive {
		code()
	}
	if e.unsettled() {
		w.settle(e)
	}
}

// guard runs a hook of the world, and reports whether it finished.
func (w *Worker) guard(hook func()) (finished bool) {
	defer w.finish()
	hook()
	return true
}

var errPanicked = errors.New("the game's code panicked")

// finish ends a run of game code. A panic costs the entity that was running, whose state cannot be trusted.
func (w *Worker) finish() {
	if cause := recover(); cause != nil {
		_ = w.refuse("panic", fmt.Errorf("%w: %v\n%s", errPanicked, cause, debug.Stack()))
		if e := w.running; e != nil {
			e.life = broken
		}
	}
	w.running = nil
}

func (w *Worker) touch(e *Entity) {
	if !e.touched {
		e.touched, w.touched = true, append(w.touched, e)
	}
}

// refuse counts and reports something that was not done, and returns the error for the game's use.
func (w *Worker) refuse(reason string, err error) error {
	w.stats.Faults[reason]++
	if e := w.running; e != nil {
		w.config.Report(reason, fmt.Errorf("%s %d: %w", e.kind.Name, e.id, err))
	} else {
		w.config.Report(reason, err)
	}
	return err
}
