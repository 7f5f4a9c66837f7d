package calls_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/search"
	"github.com/throng/throng/settings"
)

// The game's messages. Only the next build has Novelty, and no build has Relic any more.
type (
	Greeting struct{ Text string }
	Question struct{ Text string }
	Reply    struct{ Text string }
	Trade    struct{ Text string }
	Novelty  struct{ Text string }
	Relic    struct{ Text string }
)

// The game's kinds. Every entity is a Party, which a call on a key makes. A call on a key makes no Guild.
type (
	Party struct{}
	Guild struct{}
)

// newSpec returns the game, with some more messages.
func newSpec(more ...any) *game.Spec {
	spec := &game.Spec{Settings: settings.Default(), Forms: evolve.NewForms()}
	party := reflect.TypeFor[Party]()
	spec.AddKind(&game.KindSpec{Kind: schema.Kind{Name: "Party"}, Type: party, Create: game.CreatedNowhere})
	spec.AddKind(&game.KindSpec{Kind: schema.Kind{Name: "Guild"}, Type: reflect.TypeFor[Guild]()})
	for _, message := range append(more, Greeting{}) {
		spec.NoteHandler(spec.Register(game.Call, reflect.TypeOf(message), nil), party)
	}
	spec.NoteHandler(spec.Register(game.Call, reflect.TypeFor[Question](), reflect.TypeFor[Reply]()), party)
	spec.Register(game.Call, reflect.TypeFor[Trade](), nil).Unbound = true
	return spec
}

// entity is what the world has of one.
type entity struct {
	parttest.Entity
	sender  calls.Sender
	answers []record.Answer
	// postponed says that the entity can take no call, and postponedAt that it cannot take the one with a text.
	postponed   bool
	postponedAt string

	mayLeave, waitsToLeave bool
}

// world is a worker that has only a router, and the finder that the router needs. It is the router's calls.World.
type world struct {
	*parttest.Worker
	router *calls.Router
	finder *search.Finder
	builds *builds.Builds
	// spec is this build, and everySpec a game with the messages of all builds.
	spec, everySpec *game.Spec

	entities map[wire.EntityID]*entity
	// ghosts has the worker of each entity that has a ghost here.
	ghosts map[wire.EntityID]wire.Node
	// visitError and reader are what Visit returns.
	visitError error
	reader     *mesh.Link
}

// newWorld returns a world with gateway 8, and with e1, which is transient. So e1's calls are not saved, and e1 hears of their failures.
func newWorld(t *testing.T, peers ...wire.Node) *world {
	w := &world{
		Worker:    parttest.New(t, parttest.Options{Peers: peers, Gateways: []wire.Node{8}}),
		spec:      newSpec(),
		everySpec: newSpec(Novelty{}, Relic{}),
		entities:  map[wire.EntityID]*entity{},
		ghosts:    map[wire.EntityID]wire.Node{},
	}
	w.spec.Drop("Relic")
	w.builds = builds.New(w.spec, w.Faults, w.everySpec.Forms.Layouts())
	w.finder = search.New(w.Clock, w.Mesh, w.Groups, w.Saver, w)
	w.router = calls.New(calls.Parts{
		Spec: w.spec, Clock: w.Clock, Mesh: w.Mesh, Faults: w.Faults, Builds: w.builds,
		Groups: w.Groups, Saver: w.Saver, Finder: w.finder, World: w,
	})
	w.Part = parttest.Part{
		BeginTick:      w.router.BeginTick,
		WorkersChanged: w.finder.LoseWorkers,
		FromPeer:       w.takeFromPeer,
		AfterReply:     w.router.FlushHere,
		FromGateway:    w.readAsk,
		BeforeGameCode: w.router.RunDue,
		BeforeNews: func() {
			w.router.RouteQueued()
			w.router.TendRecalls()
		},
		AfterNews: w.router.FlushAll,
		Check:     func() error { return errors.Join(w.router.Check(), w.finder.Check()) },
	}
	w.spawn(1).Transient = true
	return w
}

func (w *world) takeFromPeer(from *mesh.Link, m peer.Record) error {
	switch m := m.(type) {
	case peer.Calls:
		return w.router.TakeCalls(from, m)
	case peer.CallsAnswer:
		w.router.TakeAnswer(m)
	case peer.CallsGiven:
		return w.router.TakeGiven(m)
	case peer.Recall:
		w.router.TakeRecall(from, m)
	case peer.Recalled:
		w.router.TakeRecalled(m)
	case peer.Found:
		w.finder.TakeFound(from, m)
	default:
		return fmt.Errorf("a router takes no %T", m)
	}
	return nil
}

func (w *world) readAsk(from *mesh.Link, r *wire.Reader) {
	r.Byte() // the op
	var m stream.Ask
	m.Read(r)
	w.router.TakeAsk(from, &m)
}

// spawn adds an entity that is saved.
func (w *world) spawn(id wire.EntityID) *entity {
	w.entities[id] = &entity{Entity: parttest.Entity{ID: id}}
	return w.entities[id]
}

func (w *world) Status(id wire.EntityID) search.Status {
	if w.Has(id) {
		return search.Live
	}
	return search.Absent
}

func (w *world) Has(id wire.EntityID) bool                   { return w.entities[id] != nil }
func (w *world) MayLeave(id wire.EntityID) bool              { return w.Has(id) && w.entities[id].mayLeave }
func (w *world) WaitsToLeave(id wire.EntityID) bool          { return w.Has(id) && w.entities[id].waitsToLeave }
func (w *world) GhostHolder(id wire.EntityID) wire.Node      { return w.ghosts[id] }
func (w *world) KeepForCaller(wire.EntityID) wire.Generation { return 0 }

func (w *world) Sender(id wire.EntityID) *calls.Sender {
	if !w.Has(id) {
		return nil
	}
	return &w.entities[id].sender
}

func (w *world) Deliver(to wire.EntityID, c *calls.Call) (done bool) {
	e := w.entities[to]
	if e == nil || e.postponed || w.Clock.Halted() {
		return false
	}
	if w.router.EndIfDropped(c) {
		return true
	}
	need := c.Need(w.spec.KindNamed("Party"))
	if !w.builds.Meets(need) && w.router.DivertUnmet(c, need, to, false) {
		return true
	}
	switch text := w.textOf(c); {
	case text == fmt.Sprintf("%q", e.postponedAt):
		return false
	case c.Ask != nil:
		w.answer(e, c)
		return true
	case c.Failure != nil:
		w.Note("e%d hears that %s for e%d failed: %v", to, text, c.Target, c.Failure)
	default:
		w.Note("e%d runs %s", to, text)
	}
	if g := w.router.End(c); g != nil {
		w.Link(&e.Entity, g)
	}
	return true
}

// answer replies to a question with the question's own text, once the entity is durable.
func (w *world) answer(e *entity, c *calls.Call) {
	answer, known, err := w.router.EarlierAnswer(&e.answers, c)
	if err != nil {
		w.router.RefuseAsk(c, err)
		return
	}
	if !known {
		w.Note("e%d runs %s", e.ID, w.textOf(c))
		answer.Reply = record.Value{Layout: w.builds.TypeOf(c.Message).ReplyForm.Hash(), Data: w.builds.ToStored(c.Message).Data}
		e.answers = append(e.answers, answer)
	}
	w.Groups.LinkToWorld(w.Link(&e.Entity, nil))
	w.Saver.WhenDurable(func() { w.router.GiveAnswer(c, &answer) })
}

func (w *world) textOf(c *calls.Call) string { return parttest.Text(w.builds.ToStored(c.Message).Data) }

func (w *world) BeginTransaction(c *calls.Call) { w.Note("transaction %s begins", w.textOf(c)) }

// NewForKey always offers e9.
func (w *world) NewForKey(_ *game.KindSpec, _ string, answers []record.Answer) (wire.EntityID, []byte) {
	if len(answers) > 0 {
		w.Note("e9 would inherit the answer to %s", answers[0].Key)
	}
	return 9, []byte("new")
}

func (w *world) Visit(found store.Found) (reader *mesh.Link, _ error) {
	if w.visitError == nil {
		w.Note("e%d comes from the store", found.Record.ID)
		w.spawn(found.Record.ID)
	}
	return w.reader, w.visitError
}

func (w *world) encode(spec *game.Spec, message any) []byte {
	data, err := spec.Message(game.Call, reflect.TypeOf(message)).Encode(message)
	if err != nil {
		w.T.Fatal(err)
	}
	return data
}

// commit returns a greeting that a run of an entity's has just made. The entity is to hear if the call fails.
func (w *world) commit(from wire.EntityID, to game.Target, text string) *calls.Call {
	sender := w.entities[from]
	c := w.router.Make(w.encode(w.spec, Greeting{text}))
	c.Kept = !sender.Transient
	c.From = from
	c.Tell = from
	c.To = to.ID
	c.Name = to.Name
	w.router.Commit(c, w.Link(&sender.Entity, nil))
	return c
}

// call has one entity greet another in the next tick, once for each text.
func (w *world) call(from, to wire.EntityID, texts ...string) {
	for _, text := range texts {
		w.Do(func() { w.router.Queue(w.commit(from, game.Target{ID: to}, text)) })
	}
}

// red returns the key "red" of a kind.
func red(kind string) store.Name { return store.Name{Kind: kind, Text: "red"} }

// callKey has an entity greet whichever entity has a key, in the next tick.
func (w *world) callKey(from wire.EntityID, key store.Name, text string) {
	w.Do(func() { w.router.Queue(w.commit(from, game.Target{Name: key}, text)) })
}

// remoteCall returns a call that another worker's transient entity has made for e7, on a tick long past.
func (w *world) remoteCall(from wire.EntityID, order uint64, message any) peer.Call {
	m := w.everySpec.Message(game.Call, reflect.TypeOf(message))
	value := record.Value{Layout: m.Form.Hash(), Data: w.encode(w.everySpec, message)[1:]}
	return peer.Call{Saved: record.Call{Order: order, From: from, To: 7, Message: value}}
}

// found returns a settled worker's answer to a search. An entity that is at worker 0 is nowhere.
func (w *world) found(id wire.EntityID, round uint64, at wire.Node) peer.Found {
	return peer.Found{ID: id, Round: round, At: at, Settled: w.Mesh.View.Membership, Tick: w.Clock.Tick}
}

// replyWith answers a request that has one lookup.
func (w *world) replyWith(found store.Found) { w.Reply(store.Reply{Found: []store.Found{found}}) }

// stored returns the store's answer for an entity that it has made or brought back.
func stored(id wire.EntityID) store.Found {
	return store.Found{ID: id, Record: store.Record{ID: id, Data: []byte("stored")}}
}

// meetNextBuild has a node run the build that has Novelty.
func (w *world) meetNextBuild(n wire.Node) (next *game.Spec) {
	next = newSpec(Novelty{})
	w.Mesh.Meet(n, w.builds.Meet(next.Build()))
	return next
}

const (
	isGone       = "failed: the entity is gone"
	isUnknown    = "failed: a worker was lost, and the call may or may not have run"
	isUnreadable = "failed: this build of the game cannot read it, and it is kept for one that can"
)
