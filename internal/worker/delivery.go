package worker

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// delivery stands between entities and the router. It makes the calls that game code asks for, and runs on entities the calls
// that the router brings. It keeps no call, and does not know how one travels. It is the router's calls.World.
type delivery struct {
	archive      *archive
	builds       *builds.Builds
	clock        *clock.Clock
	config       *Config
	faults       *faults.Log
	game         *Definition
	grid         *grid
	handlers     *handlers
	jobs         *jobs
	leavers      *leavers
	lifecycle    *lifecycle
	population   *population
	recorder     *recorder
	restorer     *restorer
	router       *calls.Router
	runner       *runner
	saver        *saving.Saver
	spawner      *spawner
	transactions *transactions
}

func (d *delivery) call(target game.Target, message any) error {
	if err := d.game.CheckTarget(target); err != nil {
		return d.faults.Decline("bad key", err)
	}
	sender := d.runner.running().entity
	c, err := d.newCall(sender, message)
	if err != nil {
		return err
	}
	c.To = target.ID
	c.Name = target.Name
	d.send(c, func() {
		d.recallIfStored(sender)
		d.router.Queue(c)
	})
	return nil
}

// Save has the entity handle a message once its state at the end of this tick, or a later state, is durable.
func (e *Entity) Save(message any) error { return e.worker.delivery.save(e, message) }

func (d *delivery) save(e *Entity, message any) error {
	if e.kind.Transient {
		return d.faults.Refuse("transient entity cannot be saved", errors.New("an entity of a transient kind is never saved"))
	}
	c, err := d.newCall(e, message)
	if err != nil {
		return err
	}
	c.From = 0
	c.To = e.id
	d.send(c, func() {
		d.archive.hurry(e)
		d.router.AfterSave(c)
	})
	return nil
}

// newCall returns a call of the running code's, with no target yet. The sender may be nil.
func (d *delivery) newCall(sender *Entity, message any) (*calls.Call, error) {
	data, err := d.handlers.encode(game.Call, message)
	if err != nil {
		return nil, err
	}
	c := d.callFrom(sender, data)
	if r := d.runner.running(); sender == nil && len(r.members) > 0 {
		// A transaction has no handlers, so its caller or its lead hears if the call fails.
		c.Tell = cmp.Or(r.caller, r.leadMember.id)
	}
	if !d.router.HasRoom(d.runner.written().callBytes + c.Size()) {
		return nil, d.faults.Refuse("too many calls", fmt.Errorf("the calls that are waiting may take %d MiB", calls.MaxBytes>>20))
	}
	return c, nil
}

func (d *delivery) callFrom(sender *Entity, message []byte) *calls.Call {
	c := d.router.Make(message)
	c.Kept = sender == nil || !sender.kind.Transient
	if sender == nil {
		return c
	}
	c.From = sender.id
	if d.handlers.failureHandler(sender, message) != nil {
		c.Tell = sender.id
	}
	return c
}

// send puts a new call in the journal. If the run is kept, queue says where the call goes.
func (d *delivery) send(c *calls.Call, queue func()) {
	d.runner.write().callBytes += c.Size()
	d.runner.later(func() {
		d.runner.linkEffect(func(cause *saving.Group) *saving.Group { return d.router.Commit(c, cause) })
		queue()
	})
}

// recallIfStored comes before each call of an entity's, so that the call does not overtake those that the entity made before it was stored.
func (d *delivery) recallIfStored(sender *Entity) {
	if sender == nil || sender.rare == nil || sender.rare.CallsLeftOn == 0 {
		return
	}
	d.router.Recall(sender.id, &sender.rare.sender, sender.rare.CallsLeftOn)
	sender.rare.CallsLeftOn = 0
}

// callToSelf returns a message that an entity has had the worker keep for it, and has the call saved with the entity. Its handler sees no caller.
func (d *delivery) callToSelf(e *Entity, message []byte) *calls.Call {
	c := d.callFrom(e, message)
	c.From = 0
	c.To = e.id
	d.router.Link(c, d.archive.link(e, nil))
	return c
}

// failOwn tells an entity that the handler of its own timer or job has panicked, or is missing.
func (d *delivery) failOwn(e *Entity, message []byte, err error) {
	d.router.Fail(d.callToSelf(e, message), err)
}

// failUnanswered tells an entity from a record of format 1 that nothing can say whether a call of its own has run.
func (d *delivery) failUnanswered(e *Entity, old record.Unanswered) {
	message, err := d.builds.FromStored(old.Message)
	if message == nil || err != nil {
		return
	}
	c := d.callFrom(e, message)
	c.To = old.To
	c.Name = store.Name(old.Name)
	d.router.Link(c, d.archive.link(e, nil))
	d.router.Fail(c, game.ErrUnknown)
}

// end has a call's tombstone saved together with the entities that the call has reached.
func (d *delivery) end(c *calls.Call, reached ...*Entity) {
	if g := d.router.End(c); g != nil || len(reached) > 1 {
		d.archive.linkAll(reached, g)
	}
}

// Deliver implements calls.World.
func (d *delivery) Deliver(to wire.EntityID, c *calls.Call) (done bool) {
	e := d.population.live(to)
	if e == nil || d.clock.Halted() || !d.lifecycle.isReady(e) {
		return false
	}
	if d.router.EndIfDropped(c) {
		return true
	}
	if need := c.Need(&e.kind.KindSpec); !d.builds.Meets(need) {
		if d.leavers.moveForBuild(e, d.builds.Meeting(need)) {
			return false
		}
		if d.router.DivertUnmet(c, need, e.id, e.visiting) {
			return true
		}
	}
	switch {
	case c.Ask != nil:
		return d.deliverAsk(e, c)
	case c.Job != 0:
		return d.jobs.deliver(e, c)
	}

	result := d.handlers.handleCall(e, c, 0)
	switch {
	case result.outcome == postponed:
		return false
	case result.err != nil:
		// Otherwise a crash could keep a later call, and have this one tried again after it.
		d.archive.link(e, d.router.Link(c, nil))
		d.router.Fail(c, result.err)
	default:
		d.end(c, e)
	}
	return true
}

// deliverAsk answers a call from outside once the entity, as it is at the end of this tick, is durable. It reports false if the handler is postponed.
func (d *delivery) deliverAsk(e *Entity, c *calls.Call) (done bool) {
	if e.kind.Transient {
		d.router.RefuseAsk(c, fmt.Errorf("a %s is transient, so it can give no durable answer", e.kind.Name))
		return true
	}
	answer, known, err := d.router.EarlierAnswer(&e.more().Answers, c)
	if err != nil {
		d.router.RefuseAsk(c, err)
		return true
	}
	if !known {
		result := d.handlers.handle(run{entity: e}, game.Call, c.Message)
		if result.outcome == postponed {
			return false
		}
		d.fillIn(&answer, c, result)
		e.rare.Answers = append(e.rare.Answers, answer)
		d.archive.noteAnswer(e, answer)
	}
	d.population.touch(e)
	d.archive.hurry(e)
	d.saver.WhenDurable(func() { d.router.GiveAnswer(c, &answer) })
	return true
}

func (d *delivery) fillIn(answer *record.Answer, c *calls.Call, result handled) {
	answer.Undone = result.outcome != kept
	if result.err != nil {
		answer.Failed = true
		answer.Reply.Data = []byte(result.err.Error())
		return
	}
	if form := d.builds.TypeOf(c.Message).ReplyForm; form != nil {
		answer.Reply = record.Value{Layout: form.Hash(), Data: result.reply}
	}
}

// Status implements calls.World.
func (d *delivery) Status(id wire.EntityID) search.Status { return d.population.Status(id) }

// Has implements calls.World.
func (d *delivery) Has(id wire.EntityID) bool { return d.population.Has(id) }

// MayLeave implements calls.World.
func (d *delivery) MayLeave(id wire.EntityID) bool {
	e := d.population.get(id)
	return e != nil && e.handoverCandidate
}

// WaitsToLeave implements calls.World.
func (d *delivery) WaitsToLeave(id wire.EntityID) bool {
	e := d.population.get(id)
	return e != nil && d.leavers.waitsOnlyForCalls(e)
}

// Sender implements calls.World.
func (d *delivery) Sender(id wire.EntityID) *calls.Sender {
	if e := d.population.get(id); e != nil {
		return &e.more().sender
	}
	return nil
}

// BeginTransaction implements calls.World.
func (d *delivery) BeginTransaction(c *calls.Call) { d.transactions.begin(c) }

// Visit implements calls.World.
func (d *delivery) Visit(found store.Found) (reader *mesh.Link, _ error) {
	return d.restorer.visit(found)
}
