package worker

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Config sets up a worker.
type Config struct {
	// Epoch goes into each id that the worker makes, and must never be used for another worker.
	Epoch uint32
	// Seed starts the world's random generator.
	Seed uint64
	// Report hears of each refusal and each panic, with the reason that it is counted under.
	Report func(reason string, err error)
}

// Stats counts what a worker has and has done.
type Stats struct {
	Entities, Asleep int
	// Runs counts the runs of entities' own logic.
	Runs uint64
	// Faults counts refusals, panics and limits reached, by reason.
	Faults map[string]uint64
}

// Worker runs the entities of a world. All its methods belong to one goroutine.
type Worker struct {
	// Context is what the game's NewContext made.
	Context any

	game     *Definition
	settings settings.Settings
	config   Config
	stats    Stats

	tick    wire.Tick
	utc     time.Time
	started bool

	entities map[wire.EntityID]*Entity
	lastID   wire.EntityID
	chance   chance
	spaces   map[string]*space
	wheel    wheel
	timers   timers
	calls    calls
	links    []*link
	sessions sessions

	running *Entity
	touched []*Entity // all that may have changed this tick
	notices []notice
	parting []*Entity

	// Buffers that save the steady tick from allocating.
	decoded       []any
	record, value []byte
	fields        []byte
	audiences     [2][]*link
	onlookers     stream.Onlookers
}

// New returns a worker with an empty overworld, or the mistakes in the game.
func New(game *Definition, config Config) (*Worker, error) {
	if err := game.Check(); err != nil {
		return nil, err
	}
	w := &Worker{
		game: game, settings: game.Settings, config: config,
		stats:    Stats{Faults: map[string]uint64{}},
		entities: map[wire.EntityID]*Entity{},
		lastID:   wire.EntityID(config.Epoch) << wire.CountBits,
		chance:   chance{seed: config.Seed},
		spaces:   map[string]*space{},
		sessions: sessions{byID: map[wire.ClientID]*session{}},
		decoded:  make([]any, game.messages),
	}
	w.OpenSpace("")
	w.Context = game.NewContext(w)
	return w, nil
}

// Step runs one tick, which must be the one after the last. Each of do runs as a hook of the world.
// An error means that a gateway's stream is corrupt.
func (w *Worker) Step(tick wire.Tick, utc time.Time, do ...func()) error {
	w.tick, w.utc = tick, utc
	for _, l := range w.links {
		l.out = stream.Tick{Tick: tick, UTC: utc}.Append(l.out[:0])
	}
	w.takeCalls()
	if !w.started && w.game.Start != nil {
		w.guard(func() { w.game.Start(w) })
	}
	w.started = true
	err := w.readLinks()
	for _, hook := range do {
		w.guard(hook)
	}
	w.runInputs()
	w.runCalls()
	w.runTimers()
	w.runDue()
	// The list grows while hooks spawn.
	for i := 0; i < len(w.touched); i++ {
		if e := w.touched[i]; e.unsettled() {
			w.Run(e, func() {})
		}
	}
	w.publishAll()
	return err
}

// Game returns the game that the worker runs.
func (w *Worker) Game() *Definition { return w.game }

// Settings returns the settings in force.
func (w *Worker) Settings() *settings.Settings { return &w.settings }

// Tick returns the present tick.
func (w *Worker) Tick() wire.Tick { return w.tick }

// UTC returns the time of the present tick.
func (w *Worker) UTC() time.Time { return w.utc }

// Stats returns the counts. Its map stays the worker's.
func (w *Worker) Stats() Stats {
	w.stats.Entities = len(w.entities)
	return w.stats
}

// Running returns the entity whose code is running, or nil in a hook of the world.
func (w *Worker) Running() *Entity { return w.running }

// Find returns a live entity, or nil.
func (w *Worker) Find(id wire.EntityID) *Entity {
	if e := w.entities[id]; e != nil && e.life <= alive {
		return e
	}
	return nil
}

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
