package calls

import (
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// This file moves the duty of delivering a call from one worker to another: with its sender, after a crash, or to another build.

// Depart takes out of a sender's channels the calls that are to go with it to another worker, and links them to the sender's group.
func (r *Router) Depart(sender *Sender, to *mesh.Link, cause *saving.Group) ([]*Call, *saving.Group) {
	var calls []*Call
	for _, ch := range sender.channels {
		for _, c := range r.takeQueued(ch) {
			cause = r.move(c, to.Node, 0, cause)
			calls = append(calls, c)
		}
	}
	return calls, cause
}

// Arrive takes the calls that have come with their sender. The sender stays here until they are delivered,
// or one that keeps changing workers would carry them for ever.
func (r *Router) Arrive(calls []*Call) {
	for _, c := range calls {
		r.TakeOver(c)
		r.channelFor(c).missed = true
	}
}

// TakeOver takes calls that another worker, or a lost one, has answered for until now.
func (r *Router) TakeOver(calls ...*Call) {
	for _, c := range calls {
		r.keepHere(c)
		if c.Transaction {
			r.resumeTransaction(c)
		} else {
			r.Enqueue(c)
		}
	}
}

// TakeGiven takes calls that another worker has given up. An error means that they are corrupt.
func (r *Router) TakeGiven(m peer.CallsGiven) error {
	calls, err := r.Unpack(m.Calls)
	r.TakeOver(calls...)
	return err
}

// GiveTransaction has another worker run a transaction, which must have an entry.
func (r *Router) GiveTransaction(to *mesh.Link, c *Call) { r.give(to, 0, []*Call{c}) }

// give has another worker answer for some calls.
func (r *Router) give(to *mesh.Link, sentBy wire.Node, calls []*Call) {
	for _, c := range calls {
		if c.Kept && !r.groups.Ephemeral() {
			r.groups.Number(&c.entry)
		}
		r.groups.LinkToWorld(r.move(c, to.Node, sentBy, nil))
	}
	r.groups.Announce(to, peer.CallsGiven{Calls: Pack(calls)})
}

// Restore takes up the calls of lost workers. It must follow the restoring of their entities.
func (r *Router) Restore(calls []*Call) {
	calls = slices.DeleteFunc(calls, r.EndIfDropped)
	slices.SortFunc(calls, byAge)
	for _, c := range calls {
		r.restore(c)
	}
}

func (r *Router) restore(c *Call) {
	need := builds.Need{Message: c.Message}
	sender := r.mesh.Peer(c.sentBy)
	switch {
	case c.Transaction:
		r.TakeOver(c)
	case !r.builds.Meets(need) && !r.runsElsewhere(need):
		r.carry(c)
		r.ReportCarried(need)
	case r.world.Status(c.To) == search.Live:
		r.Soon(c)
	case sender != nil && !sender.IsRetired():
		// That worker has later calls for the same target, and is waiting to put this one before them.
		r.give(sender, sender.Node, []*Call{c})
	default:
		r.TakeOver(c)
	}
}

// resumeTransaction takes up a transaction that another worker began, or passes it to a build that has its handler.
func (r *Router) resumeTransaction(c *Call) {
	if m := r.builds.TypeOf(c.Message); m != nil && m.Unbound {
		r.world.BeginTransaction(c)
		return
	}
	to := r.mesh.PickBuild(c.From, r.builds.Transacting(c.Message))
	if to == nil {
		r.ReportCarried(builds.Need{Message: c.Message})
	}
	r.Divert(to, c)
}

// Divert deals with calls that this build cannot run, given a worker whose build can, or nil.
// A call is forwarded only once, so that none goes round for ever. After that it is carried for a later build, or it fails.
func (r *Router) Divert(to *mesh.Link, calls ...*Call) {
	var forwarded []*Call
	for _, c := range calls {
		switch {
		case to != nil && r.mesh.IsLive(to) && !c.forwarded:
			c.forwarded = true
			forwarded = append(forwarded, c)
		case c.Kept && (c.restored || c.Failure != nil):
			r.carry(c)
		default:
			r.Fail(c, game.ErrUnreadable)
		}
	}
	if forwarded != nil {
		r.give(to, 0, forwarded)
	}
}

// DivertUnmet deals with a call that this build cannot run on its target, when the target cannot move to a build that can.
// A target that is visiting goes back to the store in this tick, and another worker can find it there.
// DivertUnmet reports false if the call is just the game's mistake, and so must be run and fail.
func (r *Router) DivertUnmet(c *Call, need builds.Need, target wire.EntityID, visiting bool) (diverted bool) {
	to := r.mesh.PickBuild(target, r.builds.Meeting(need))
	switch {
	case to != nil && visiting && !c.forwarded:
		r.Divert(to, c)
	case r.builds.TypeOf(c.Message) != nil && !c.restored:
		return false
	case c.Kept:
		r.carry(c)
		r.ReportCarried(need)
	default:
		r.Fail(c, game.ErrUnreadable)
	}
	return true
}

// carry leaves a call's entry in the store. Whichever worker takes over from this one finds the call there.
func (r *Router) carry(c *Call) {
	r.keepHere(c)
	r.carried = append(r.carried, c)
	r.faults.Count("call carried")
}

// RetryCarried gives the carried calls another chance. It follows a change of workers.
func (r *Router) RetryCarried() {
	if !r.mesh.HasOtherBuilds() {
		return
	}
	carried := r.carried
	r.carried = nil
	for _, c := range carried {
		c.forwarded = false
	}
	r.Restore(carried)
}

// ReportCarried says why a message is kept for another build.
func (r *Router) ReportCarried(need builds.Need) { r.builds.ReportCarried(need, r.runsElsewhere(need)) }

func (r *Router) runsElsewhere(need builds.Need) bool {
	return r.mesh.PickBuild(0, r.builds.Meeting(need)) != nil
}
