package worker

import (
	"errors"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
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

// Step runs one tick, which must be the one after the last. Each of do is called at the end of Admit, and may use
// RunWorld and RunEntity. An error means that another node's stream is corrupt, or with Config.Checks, that the worker has a fault.
func (w *Worker) Step(tick wire.Tick, utc time.Time, do ...func()) error {
	w.tick = tick
	w.utc = utc

	err := w.ingest()
	w.config.Ended(Ingest)
	err = errors.Join(err, w.admit(do))
	w.config.Ended(Admit)
	w.simulate()
	w.config.Ended(Simulate)
	w.conclude()
	w.config.Ended(Conclude)
	w.publishAll()
	w.config.Ended(Publish)
	w.transfer()
	w.config.Ended(Transfer)
	w.checkpoint()
	w.config.Ended(Checkpoint)
	if w.config.Checks {
		err = errors.Join(err, w.check())
	}
	return err
}

func (w *Worker) ingest() error {
	w.nowhere.out = nil
	for _, l := range w.peers {
		l.out = l.out[:0]
	}
	w.applyView()
	for _, l := range w.gateways {
		l.out = stream.Tick{Tick: w.tick, UTC: w.utc, Settled: w.settled}.Append(l.out[:0])
	}
	w.calls.take()
	err := readLinks(w.peers, w.readPeer)
	w.tallyRounds()
	if w.stale {
		w.mindAllSeams()
	}
	return err
}

func (w *Worker) admit(do []func()) error {
	arrivals, err := w.installArrivals()
	w.restorePassed()
	w.resume()
	for _, a := range arrivals {
		w.makeUp(a.entity, a.left)
	}
	w.runNextStartHook()
	w.takeReply()
	w.followRecovery()
	w.answerSearches()
	w.flushChannels(false)
	err = errors.Join(err, readLinks(w.gateways, w.readGateway))
	w.tendPresences()
	w.admitWaiting()
	for _, hook := range do {
		hook()
	}
	return err
}

// simulate runs transactions last, so that their members' next Tick is the first code to see what they have done.
func (w *Worker) simulate() {
	w.runCalls()
	if !w.stopping {
		w.runInputs()
		w.runTimers()
		w.runDue()
	}
	if !w.halted() {
		w.runTransactions()
	}
}

func (w *Worker) transfer() {
	w.sayOpen()
	w.routeCalls()
	w.tendRecalls()
	w.sendNews()
	w.sendLeavers()
	w.flushChannels(true)
	w.endShipping()
	w.dropStrays()
	w.sendRounds()
}

// check asserts what must hold between two ticks.
func (w *Worker) check() error {
	w.auditSome(auditedInTests)
	switch {
	case w.current.active || w.journal.used:
		return errors.New("a run has outlasted its tick")
	case len(w.notices)+len(w.parting)+len(w.leavers)+len(w.calls.incoming) > 0:
		return errors.New("an event, a handover or a call has been left unsent")
	case w.calls.channelBytes < 0:
		return errors.New("a call has been taken from its channel twice")
	case len(w.sight.found) > 0:
		return errors.New("a query has outlasted its run")
	}
	return nil
}
