package chaos

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/worker"
)

// This file has the game panic, and fail transactions, after doing all that a run can. None of that may ever be seen.

const (
	onPurpose   = "a blunder, on purpose"
	spoiltSpace = throng.Space("spoilt")
	spoiltMark  = -1
)

// Spoilt is spawned only by runs that are undone.
type Spoilt struct{ throng.Entity }

// Alarm is a violation that an entity has found. It goes by a timer, so that a run which is undone raises no alarm.
type Alarm struct{ Invariant, Detail string }

func alarm(x *Trader, invariant, format string, args ...any) {
	x.After(0, Alarm{Invariant: invariant, Detail: fmt.Sprintf("entity %d: ", x.ID()) + fmt.Sprintf(format, args...)})
}

func (r *run) addBlunders(game *throng.Game) {
	throng.Register[Spoilt](game, throng.Kind{})
	throng.OnCall(game, func(_ *Trader, _ *throng.Tick, a Alarm) { r.violate(a.Invariant, "%s", a.Detail) })
	// A timer whose handler has panicked has not been set again.
	throng.OnFailed(game, func(x *Trader, _ *throng.Tick, _ Act, _ throng.CallFailure) { x.After(0, Act{}) })
}

// unlucky reports whether a trader should blunder now. It goes by the tick, since a panic undoes an entity's own random numbers,
// and would then come every time.
func unlucky(x *Trader, t *throng.Tick, oneIn uint64) bool {
	return !x.Resting && (uint64(t.TickNumber())+uint64(x.ID()))%oneIn == 0
}

func (x *Trader) blunder(w *throng.World) {
	x.spoil(w)
	panic(onPurpose)
}

func (x *Trader) spoil(w *throng.World) {
	x.Gold += 1000
	x.Marks.Set(spoiltMark, 1)
	for i := range x.Others {
		x.Others[i] = 0
	}
	alarm(x, WholeRuns, "a timer of a run that was undone has fired")
	_ = w.Call(x.ID(), Alarm{Invariant: WholeRuns, Detail: "a call of a run that was undone has come"})
	_ = x.Emit(Shout{spoiltMark})
	w.OpenSpace(spoiltSpace)
	throng.Spawn(w, throng.Vec3{}, Spoilt{})
	_ = x.TeleportTo(spoiltSpace, throng.Vec3{})
	if x.Owner() == 0 {
		x.Despawn()
	}
}

// report takes the workers' reports. Few are expected, apart from the panics that are on purpose.
func (r *run) report(reason string, err error) {
	// When the patch's only worker is lost, the old build has to keep what that worker had migrated.
	if r.rollout == oneWay && (reason == "unreadable record" || reason == "message carried") {
		return
	}
	if p, isPanic := errors.AsType[*worker.Panic](err); !isPanic || p.Cause != onPurpose {
		r.violate(Engine, "%s: %v", reason, err)
	}
}

func (r *run) checkUnspoilt(c *census) {
	for _, n := range r.world.Workers {
		if n.Worker.World().SpaceOpen(string(spoiltSpace)) {
			r.violate(WholeRuns, "worker %d has a space that an undone run opened", n.ID)
		}
	}
	for _, e := range c.entities {
		switch state := e.State().(type) {
		case *Spoilt:
			r.violate(WholeRuns, "entity %d was spawned by a run that was undone", e.ID())
		case *Trader:
			if state.Marks.Get(spoiltMark) != 0 || slices.Contains(state.Others, 0) || e.Space() == string(spoiltSpace) {
				r.violate(WholeRuns, "entity %d has kept a change by a run that was undone", e.ID())
			}
		}
	}
}
