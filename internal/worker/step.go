package worker

import (
	"errors"
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
)

// Phase is a part of a tick.
type Phase string

// The phases, in order. Game code runs only in Admit, Simulate and Conclude.
const (
	// Ingest reads the view and the other workers' records.
	Ingest Phase = "ingest"
	// Admit takes in arrivals, restores, joins, leaves and commands.
	Admit Phase = "admit"
	// Simulate runs calls, inputs, timers, the entities that are due, and transactions.
	Simulate Phase = "simulate"
	// Conclude runs lifecycle hooks until none is due, moves riders, and decides who leaves this worker.
	Conclude Phase = "conclude"
	// Publish commits and encodes what has changed, once.
	Publish Phase = "publish"
	// Transfer sends handovers and calls to other workers, each after its causes.
	Transfer Phase = "transfer"
	// Checkpoint cuts the store's request.
	Checkpoint Phase = "checkpoint"
)

// Step runs one tick, which must be the one after the last. Each of do is called at the end of Admit, and may use RunWorld
// and RunEntity. An error means that another node's stream is corrupt, or with Config.Checks, that the worker has a fault.
func (w *Worker) Step(tick wire.Tick, utc time.Time, do ...func()) error {
	w.clock.Advance(tick, utc)

	errPeers := w.ingest()
	w.config.Ended(Ingest)
	errGateways := w.admit(do)
	w.config.Ended(Admit)
	w.simulate()
	w.config.Ended(Simulate)
	w.conclude()
	w.config.Ended(Conclude)
	w.publisher.publishAll()
	w.config.Ended(Publish)
	w.transfer()
	w.config.Ended(Transfer)
	w.saver.Checkpoint()
	w.config.Ended(Checkpoint)

	err := errors.Join(errPeers, errGateways)
	if err == nil && w.config.Checks {
		return w.check()
	}
	return err
}

func (w *Worker) ingest() error {
	w.roster.BeginTick()
	w.mesh.ClearPeers()
	w.takeView()
	w.mesh.BeginGateways()
	w.router.BeginTick()
	err := mesh.ReadAll(w.mesh.Peers, w.readFromPeer)
	w.ghosts.applyMoves()
	w.sight.tallyRounds()
	w.ghosts.refreshIfStale()
	return err
}

func (w *Worker) admit(do []func()) error {
	arrivals, errArrivals := w.handovers.installArrivals()
	w.restorer.restorePassed()
	w.lifecycle.resume()
	w.handovers.makeUpAll(arrivals)
	w.upgrades.runNextStartHook()
	w.saver.TakeReply()
	w.archive.resaveIfDamaged()
	w.recovery.follow()
	w.finder.AnswerAll()
	w.router.FlushHere()
	errGateways := mesh.ReadAll(w.mesh.Gateways, w.readFromGateway)
	w.roster.Tend()
	for _, hook := range do {
		hook()
	}
	return errors.Join(errArrivals, errGateways)
}

// simulate runs transactions last, so that their members' next Tick is the first code to see what they have done.
func (w *Worker) simulate() {
	w.router.RunDue()
	if !w.clock.Stopping() {
		w.inputs.runAll()
		w.timers.runDue()
		w.scheduler.runDue()
	}
	if !w.clock.Halted() {
		w.transactions.runAll()
	}
}

func (w *Worker) conclude() {
	w.keepHouse()
	w.streams.touchDue()
	w.lifecycle.runAllHooks()
	w.groups.DecideOnNews()
	w.leavers.choose()
	if w.leavers.runLostHooks() {
		w.lifecycle.runAllHooks()
		w.leavers.confirm()
	}
	w.streams.runAll()
}

func (w *Worker) transfer() {
	w.mesh.SayOpen()
	w.router.RouteQueued()
	w.router.TendRecalls()
	w.groups.SendNews()
	w.leavers.sendAll()
	w.router.FlushAll()
	w.groups.EndShipping()
	w.ghosts.dropStrays()
	w.sight.sendRounds()
}

// sweepTicks is the time between two sweeps for what has expired.
const sweepTicks = 32

// keepHouse does what is not urgent. Spaces and cells are swept a few on each tick, and the rest at once.
func (w *Worker) keepHouse() {
	w.past.forget()
	w.demand.meet()
	w.spaces.noticeEmpty()
	w.grid.forgetClosedSpaces()
	if w.clock.Tick%sweepTicks != 0 {
		return
	}
	w.finder.Forget()
	w.router.ForgetKeys()
	w.transactions.forgetInvitations()
	w.sight.forget()
	w.ghosts.forgetDropped()
	w.roster.Sweep()
	w.auditor.auditInTurn(w.scheduler.runCount())
	w.grid.forgetIdleTrees()
}
