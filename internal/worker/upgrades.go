package worker

import (
	"fmt"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/saving"
)

// upgradeStep runs once in a world's life. All that it does is saved together with the fact that it has run.
type upgradeStep struct {
	name string
	hook func(*World)
}

func (s upgradeStep) logic() string { return fmt.Sprintf("the upgrade step %q", s.name) }

// upgrades runs the hooks that start and change a world: OnStart, the upgrade steps, and OnEachStart. A world that is starting runs
// them before any client joins. In a world that is running, a worker claims each step from the store, so that only one worker runs it.
type upgrades struct {
	clock  *clock.Clock
	config *Config
	game   *Definition
	groups *saving.Groups
	panics *panics
	runner *runner
	saver  *saving.Saver
	world  *World

	state upgradeState
	// pending are the steps that this worker does not know to have run.
	pending []upgradeStep
	// started says that this worker knows OnStart to have run, though the store may not know yet.
	started bool
	// afterStart ends the recovery that has started the world.
	afterStart func()
	failure    error
}

// upgradeState is what the upgrades are busy with.
type upgradeState uint8

const (
	// resting does nothing, until a recovery starts the world or a step can be claimed.
	resting upgradeState = iota
	// starting runs the hooks of a world that is starting, one in each tick. This worker keeps every entity meanwhile.
	starting
	// claimingStep has asked the store for the right to run the next step in a running world, or is running that step.
	claimingStep
	// startFailed has had a hook panic while the world was starting. The driver should stop.
	startFailed
	// stepFailed has had a step panic in a running world. The driver should drain the worker.
	stepFailed
)

func (u *upgrades) setUp() {
	u.pending = slices.Clone(u.game.steps)
	u.skip(u.config.Upgraded)
}

func (u *upgrades) skip(done []string) {
	u.pending = slices.DeleteFunc(u.pending, func(step upgradeStep) bool { return slices.Contains(done, step.name) })
}

// needsWholeWorld reports whether a world's start is under way on this worker, which must then hand no entity over.
func (u *upgrades) needsWholeWorld() bool { return u.afterStart != nil }

// startFailure returns why the world cannot start, or nil.
func (u *upgrades) startFailure() error {
	if u.state == startFailed {
		return u.failure
	}
	return nil
}

// progress reports whether every step has run, and why not if one has panicked in a running world.
func (u *upgrades) progress() (done bool, _ error) {
	if u.state == stepFailed {
		return false, u.failure
	}
	return len(u.pending) == 0, nil
}

// startWorld follows each recovery by this worker. It runs whichever hooks the recovery calls for, and if they succeed it then calls done.
func (u *upgrades) startWorld(found *store.Recovered, done func()) {
	if !found.Started && !u.started {
		u.runner.reseed(u.config.Seed)
		if !u.runStartHook("OnStart", u.game.Start) {
			return
		}
		u.groups.NoteStarted()
	}
	u.started = true
	// In a running world, a claim on one of the steps may be under way.
	if !found.Cold {
		done()
		return
	}
	u.skip(found.Upgrades)
	if len(u.pending) == 0 && u.game.EachStart == nil {
		done()
		return
	}
	u.state = starting
	u.afterStart = done
}

// runNextStartHook runs one hook in each tick, so that the hook's queries see all that was restored, and all that the hooks before it have made.
func (u *upgrades) runNextStartHook() {
	if u.state != starting {
		return
	}
	if len(u.pending) > 0 {
		step := u.pending[0]
		if u.runStartHook(step.logic(), step.hook) {
			u.endStep(store.Upgraded)
		}
		return
	}
	if u.game.EachStart == nil || u.runStartHook("OnEachStart", u.game.EachStart) {
		u.afterStart()
		u.afterStart = nil
		u.state = resting
	}
}

// runStartHook runs a hook, which may be nil, while this worker has the whole world.
func (u *upgrades) runStartHook(logic string, hook func(*World)) (ok bool) {
	result := u.runner.enter(&run{logic: logic, hasWholeWorld: true}, u.savedWithWorld(hook))
	if result != kept {
		u.fail(startFailed, logic)
	}
	u.groups.Hurry()
	return result == kept
}

// savedWithWorld returns the code of a run that is saved together with the world's next changes.
func (u *upgrades) savedWithWorld(hook func(*World)) func() {
	return func() {
		if hook != nil {
			hook(u.world)
		}
		u.runner.saveWithWorld()
	}
}

func (u *upgrades) fail(state upgradeState, logic string) {
	u.state = state
	u.failure = fmt.Errorf("%w in %s: %s; nothing of it is kept, and it will run again at the next start", game.ErrPanicked, logic, u.panics.lastCause())
}

// claimNext asks for the right to run the next step, from a tick on, unless something else is under way.
func (u *upgrades) claimNext(at wire.Tick) {
	if len(u.pending) == 0 || u.state != resting {
		return
	}
	u.state = claimingStep
	step := u.pending[0]
	u.saver.Claim(store.UpgradeKey(step.name), at, func(c store.Claim) {
		switch {
		case c.Busy:
			u.state = resting
			u.claimNext(u.clock.Tick + saving.RetryTicks)
		case !c.First:
			u.endStep(store.Release)
			u.state = resting
		default:
			u.runClaimed(step)
		}
	})
}

func (u *upgrades) runClaimed(step upgradeStep) {
	u.runner.runWorld(run{logic: step.logic()}, u.savedWithWorld(step.hook), func(result outcome) {
		if result != kept {
			u.fail(stepFailed, step.logic())
			return
		}
		u.endStep(store.Upgraded)
		u.state = resting
	})
}

func (u *upgrades) endStep(op store.Op) {
	u.groups.ChangeKey(op, store.UpgradeKey(u.pending[0].name))
	u.pending = u.pending[1:]
}
