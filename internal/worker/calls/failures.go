package calls

import (
	"fmt"
	"slices"

	"github.com/throng/throng/internal/game"
)

// Fail counts a call that did not run, and turns the call into the news of that for its sender.
func (r *Router) Fail(c *Call, cause error) { r.FailWith(c, game.FailureOf(cause)) }

// FailWith is Fail for an error of the game's own, which must be made a Failure within a run, since its methods are game code.
func (r *Router) FailWith(c *Call, f *game.Failure) {
	if c.Ask != nil {
		// After a crash, the gateway asks again.
		if !f.Is(game.ErrUnknown) {
			r.sendAnswer(c.Ask, true, []byte(f.Error()))
		}
		return
	}
	if c.Failure != nil {
		_ = r.faults.Decline("failure unhandled", fmt.Errorf("%s failed, and its sender is gone: %w", r.builds.NameOf(c.Message), c.Failure))
		r.End(c)
		return
	}
	r.countFailure(c, f)
	if c.Tell == 0 {
		r.End(c)
		return
	}
	*c = Call{
		entry:   c.entry,
		Kept:    c.Kept,
		To:      c.Tell,
		Target:  c.To,
		Message: c.Message,
		Failure: f,
		madeAt:  c.madeAt,
		order:   c.order,
		builds:  c.builds,
	}
	r.keepHere(c)
	r.Soon(c)
}

// mishaps can befall a call of a game that has no mistake.
var mishaps = []error{game.ErrGone, game.ErrUnknown, game.ErrKeyTaken, game.ErrUnreadable}

func (r *Router) countFailure(c *Call, f *game.Failure) {
	reason := "call refused"
	if c.Transaction {
		reason = "transaction failed"
	}
	if c.Tell != 0 || f.Is(game.ErrPanicked) {
		r.faults.Count(reason) // the game has been told
		return
	}
	err := Unhandled(r.builds.NameOf(c.Message), f)
	if c.Transaction || slices.ContainsFunc(mishaps, f.Is) {
		_ = r.faults.Decline(reason, err)
	} else {
		_ = r.faults.Refuse(reason, err)
	}
}

// Unhandled returns the report of a failure that no entity hears of.
func Unhandled(name string, f *game.Failure) error {
	return fmt.Errorf("%s failed, and its sender has no handler for that: %w", name, f)
}
