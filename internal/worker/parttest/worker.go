package parttest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/settings"
)

// Self is the number of the worker under test.
const Self wire.Node = 1

// Options describe the world that the worker is in.
type Options struct {
	// Peers are the other workers.
	Peers, Gateways []wire.Node
	Ephemeral       bool
	// CheckpointInterval is a day unless it is set, so that whole checkpoints stay out of the transcripts that are not about them.
	CheckpointInterval time.Duration
}

// Part is what the part under test does in a tick, in the order in which a worker's Step has it done. Any function may be nil.
type Part struct {
	BeginTick                    func()
	LoseGateway, LosePeer        func(*mesh.Link)
	WorkersChanged, NodesChanged func()
	// FromPeer gets the records that neither the mesh nor the groups take.
	FromPeer    func(from *mesh.Link, m peer.Record) error
	AfterReply  func()
	FromGateway func(from *mesh.Link, r *wire.Reader)
	// BeforeGameCode comes before the functions that were given to Do.
	BeforeGameCode        func()
	BeforeNews, AfterNews func()
	Check                 func() error
}

// Worker is as much of a worker as a part needs.
type Worker struct {
	T      *testing.T
	Clock  *clock.Clock
	Mesh   *mesh.Mesh
	Faults *faults.Log
	Groups *saving.Groups
	Saver  *saving.Saver
	Part   Part

	// Archive is the saver's entities, recovery and layouts.
	Archive *Archive
	// Request is the latest request to the store.
	Request *store.Request

	nodes nodes
	// stored has the latest record of each id that any request has had.
	stored   map[wire.EntityID]store.Record
	gameCode []func()
	lines    []string
}

// New returns a worker in a settled world. The worker has written its first checkpoint, and has no part yet.
func New(t *testing.T, options Options) *Worker {
	t.Helper()
	w := &Worker{T: t, Clock: &clock.Clock{Settings: settings.Default()}, stored: map[wire.EntityID]store.Record{}}
	w.Clock.Settings.CheckpointInterval = 24 * time.Hour
	if options.CheckpointInterval != 0 {
		w.Clock.Settings.CheckpointInterval = options.CheckpointInterval
	}
	w.Mesh = mesh.New(Self, w.Clock, false)
	w.Faults = faults.New(nil, w.noteFault("mistake"), w.noteFault("refusal"))
	w.Groups = saving.NewGroups(w.Clock, w.Mesh, w.Faults, options.Ephemeral)
	w.Archive = &Archive{worker: w}
	w.Saver = saving.NewSaver(w.Groups, w.Archive, w.Archive, w.Archive)

	w.nodes.gateways = slices.Clone(options.Gateways)
	w.AddWorkers(append([]wire.Node{Self}, options.Peers...)...)
	w.Recover()
	w.Tick("to store: whole")
	w.Reply(store.Reply{})
	w.Tick()
	return w
}

func (w *Worker) noteFault(sort string) faults.Listener {
	return func(reason string, _ error) { w.Note("%s: %s", sort, reason) }
}

// Note adds a line to the transcript. The test's fakes use it to say what the part has had them do.
func (w *Worker) Note(format string, args ...any) {
	w.lines = append(w.lines, fmt.Sprintf(format, args...))
}

// Do has a function run in the next tick, where game code would.
func (w *Worker) Do(gameCode func()) { w.gameCode = append(w.gameCode, gameCode) }

// Receive has records from a worker or a gateway arrive, as bytes, for the next tick.
func (w *Worker) Receive(from wire.Node, records ...peer.Record) {
	for _, m := range records {
		w.Mesh.Receive(from, m.Append(nil))
	}
}

// Reply answers the request that is out. The worker acts on the reply in the next tick.
func (w *Worker) Reply(reply store.Reply) { w.Saver.Reply(reply) }

// Stored returns the latest record with an id that the worker has sent to the store.
func (w *Worker) Stored(id wire.EntityID) store.Record { return w.stored[id] }

// Tick runs a tick. It ends the test unless the tick's lines are the ones wanted, and every Check passes.
func (w *Worker) Tick(want ...string) {
	w.T.Helper()
	if err := w.step(); err != nil {
		w.T.Fatalf("tick %d: %v", w.Clock.Tick, err)
	}
	got := w.lines
	w.lines = nil
	if !slices.Equal(got, want) {
		w.T.Fatalf("tick %d did:\n\t%s\nand should have done:\n\t%s", w.Clock.Tick, strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// Wait runs some ticks in which nothing may happen.
func (w *Worker) Wait(ticks wire.Tick) {
	w.T.Helper()
	for range ticks {
		w.Tick()
	}
}

// Skip moves the clock on without running the ticks between.
func (w *Worker) Skip(d time.Duration) { w.advanceTo(w.Clock.After(d)) }

// Assert ends the test unless a claim holds.
func (w *Worker) Assert(holds bool, claim string) {
	w.T.Helper()
	if !holds {
		w.T.Fatalf("after tick %d, it is false that %s", w.Clock.Tick, claim)
	}
}

// AssertBroken ends the test unless a Check has returned an error that says something.
func (w *Worker) AssertBroken(err error, says string) {
	w.T.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		w.T.Fatalf("Check returned %v, and should have said %q", err, says)
	}
}

func (w *Worker) advanceTo(tick wire.Tick) {
	sinceStart := time.Duration(tick) * time.Second / time.Duration(w.Clock.Settings.TickRate)
	w.Clock.Advance(tick, time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).Add(sinceStart))
}

// step follows the order of a real worker's Step.
func (w *Worker) step() error {
	w.advanceTo(w.Clock.Tick + 1)
	run(w.Part.BeginTick)
	w.Mesh.ClearPeers()
	w.takeView()
	w.Mesh.BeginGateways()
	errPeers := mesh.ReadAll(w.Mesh.Peers, w.readFromPeer)

	w.Saver.TakeReply()
	run(w.Part.AfterReply)
	errGateways := mesh.ReadAll(w.Mesh.Gateways, w.readFromGateway)

	run(w.Part.BeforeGameCode)
	gameCode := w.gameCode
	w.gameCode = nil
	run(gameCode...)

	w.Groups.DecideOnNews()
	run(w.Part.BeforeNews)
	w.Groups.SendNews()
	run(w.Part.AfterNews)
	w.Groups.EndShipping()
	w.Saver.Checkpoint()
	return errors.Join(errPeers, errGateways, w.noteOutput(), w.check())
}

func run(steps ...func()) {
	for _, step := range steps {
		if step != nil {
			step()
		}
	}
}

func (w *Worker) readFromPeer(from *mesh.Link, r *wire.Reader) (goOn bool) {
	switch m := new(peer.Reader).Read(r).(type) {
	case peer.Segment:
		w.Groups.TakeSegment(from, m)
	case peer.Written:
		w.Groups.TakeWritten(from, m)
	case peer.Recovered:
		w.Mesh.TakeRecovered(m)
	case peer.Retired:
		from.TakeRetired()
	default:
		if err := w.Part.FromPeer(from, m); err != nil {
			r.Fail(err)
		}
	}
	return r.Err() == nil
}

func (w *Worker) readFromGateway(from *mesh.Link, r *wire.Reader) (goOn bool) {
	w.Part.FromGateway(from, r)
	return r.Err() == nil
}

func (w *Worker) check() error {
	err := errors.Join(w.Mesh.Check(), w.Groups.Check(), w.Saver.Check())
	if w.Part.Check == nil {
		return err
	}
	return errors.Join(err, w.Part.Check())
}
