package worker

import (
	"fmt"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// upgrade is a step that runs once in a world's life. All that it does is saved together with the fact that it has run.
type upgrade struct {
	name string
	run  func(*Worker)
}

// AddUpgrade registers one, to run after those before it.
func (d *Definition) AddUpgrade(name string, run func(*Worker)) {
	if err := CheckKey(name); err != nil {
		d.Fail(fmt.Errorf("the name of an upgrade step: %w", err))
	}
	if slices.ContainsFunc(d.upgrades, func(u upgrade) bool { return u.name == name }) {
		d.Fail(fmt.Errorf("two upgrade steps are named %q; give each a name of its own", name))
	}
	d.upgrades = append(d.upgrades, upgrade{name, run})
}

// upgrading is the steps that a worker does not know to have run. A world that is starting runs them before any client joins.
// In one that is running, a worker claims each from the store, so that only one runs it.
type upgrading struct {
	pending  []upgrade
	claiming bool
	// starting is the membership whose recovery has started the world, while its hooks are still to run. This worker then keeps every entity.
	starting uint64
	// failure is why a step has failed in a running world.
	failure error
}

func newUpgrading(game *Definition, done []string) upgrading {
	u := upgrading{pending: slices.Clone(game.upgrades)}
	u.skip(done)
	return u
}

func (u *upgrading) skip(done []string) {
	u.pending = slices.DeleteFunc(u.pending, func(step upgrade) bool { return slices.Contains(done, step.name) })
}

func (u upgrade) logic() string { return fmt.Sprintf("the upgrade step %q", u.name) }

// start runs the start hook of a new world, and reports whether that has succeeded.
func (w *Worker) start() (ok bool) {
	w.chance = chance{seed: w.config.Seed}
	ok = w.runFirst("OnStart", w.game.Start)
	if ok {
		w.pendingSegment().Started = true
	}
	return ok
}

// hasStartHooks reports whether a world that is starting has any more to run.
func (w *Worker) hasStartHooks() bool { return len(w.upgrading.pending) > 0 || w.game.EachStart != nil }

// runNextStartHook runs one in each tick, so that its queries see all that was restored, and all that those before it have made.
func (w *Worker) runNextStartHook() {
	u := &w.upgrading
	switch {
	case u.starting == 0 || w.failure != nil:
	case len(u.pending) > 0:
		if step := u.pending[0]; w.runFirst(step.logic(), step.run) {
			w.endUpgrade(store.Upgraded)
		}
	case w.game.EachStart == nil || w.runFirst("OnEachStart", w.game.EachStart):
		w.announceRecovery(u.starting)
		u.starting = 0
	}
}

// runFirst runs a hook, which may be nil, while this worker has the whole world.
func (w *Worker) runFirst(logic string, hook func(*Worker)) (ok bool) {
	result := w.enter(&run{logic: logic, first: true}, w.savedSoon(hook))
	if result != kept {
		w.failure = w.failureIn(logic)
	}
	w.saver.wantNow = true
	return result == kept
}

// savedSoon returns the code of a run that is saved together with the world's next changes.
func (w *Worker) savedSoon(hook func(*Worker)) func() {
	return func() {
		if hook != nil {
			hook(w)
		}
		w.later(w.linkRunToWorld)
	}
}

func (w *Worker) failureIn(logic string) error {
	return fmt.Errorf("%w in %s: %s; nothing of it is kept, and it will run again at the next start", ErrPanicked, logic, w.panics.last)
}

// claimUpgrade asks for the right to run the next step, unless that is under way.
func (w *Worker) claimUpgrade(at wire.Tick) {
	u := &w.upgrading
	if len(u.pending) == 0 || u.claiming || u.failure != nil {
		return
	}
	u.claiming = true
	step := u.pending[0]
	key := store.UpgradeKey(step.name)
	w.claim(key, at, func(c store.Claim) {
		switch {
		case c.Busy:
			u.claiming = false
			w.claimUpgrade(w.tick + claimRetry)
		case !c.First:
			w.endUpgrade(store.Release)
		default:
			w.runWorld(run{logic: step.logic()}, w.savedSoon(step.run), func(result outcome) {
				if result == kept {
					w.endUpgrade(store.Upgraded)
				} else {
					u.failure = w.failureIn(step.logic())
				}
			})
		}
	})
}

func (w *Worker) endUpgrade(op store.Op) {
	u := &w.upgrading
	w.changeKey(op, store.UpgradeKey(u.pending[0].name), store.Record{})
	u.pending = u.pending[1:]
	u.claiming = false
}

// Upgraded reports whether all of the game's upgrade steps have run. With an error, one has panicked, and the driver should drain the worker.
func (w *Worker) Upgraded() (bool, error) { return len(w.upgrading.pending) == 0, w.upgrading.failure }
