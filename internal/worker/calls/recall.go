package calls

import (
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// recalls keep a sender's calls in order when the sender has been stored. The calls that were on their way then stay with
// the worker that stored it. So before the sender calls from another worker, that worker recalls them.
type recalls struct {
	// awaited has, for each sender, the worker that has been asked for its calls.
	awaited map[wire.EntityID]wire.Node
	// owed are the other workers' recalls that this worker has yet to answer.
	owed []recall
}

type recall struct {
	from   *mesh.Link
	sender wire.EntityID
}

func (rs *recalls) awaits(sender wire.EntityID) bool {
	return len(rs.awaited) > 0 && rs.awaited[sender] != 0
}

// concerns reports whether a sender's calls must wait in their channels.
func (rs *recalls) concerns(sender wire.EntityID) bool {
	return rs.awaits(sender) || slices.ContainsFunc(rs.owed, func(owed recall) bool { return owed.sender == sender })
}

// AwaitsRecall reports whether another worker has been asked for an entity's earlier calls, and has yet to give them.
func (r *Router) AwaitsRecall(sender wire.EntityID) bool { return r.recalls.awaits(sender) }

// Recall comes before the first call that an entity makes after it has been stored. It gets back the calls that the entity left on a worker.
func (r *Router) Recall(id wire.EntityID, sender *Sender, leftOn wire.Node) {
	sender.channels = nil
	for _, ch := range r.channelsFrom(id) {
		sender.add(ch)
	}
	if holder := r.mesh.Peer(leftOn); holder != nil {
		r.recalls.awaited[id] = leftOn
		holder.Send(peer.Recall{Sender: id})
	}
}

// TakeRecall keeps another worker's recall for TendRecalls.
func (r *Router) TakeRecall(from *mesh.Link, m peer.Recall) {
	r.recalls.owed = append(r.recalls.owed, recall{from: from, sender: m.Sender})
}

// TakeRecalled lets a sender's calls go again.
func (r *Router) TakeRecalled(m peer.Recalled) { delete(r.recalls.awaited, m.Sender) }

// TendRecalls answers the recalls that it can, and gives up on any of its own whose worker is gone.
func (r *Router) TendRecalls() {
	for sender, holder := range r.recalls.awaited {
		if r.mesh.View.Gone(holder) && r.mesh.IsSettled() {
			delete(r.recalls.awaited, sender)
		}
	}
	r.recalls.owed = slices.DeleteFunc(r.recalls.owed, r.answerRecall)
}

// answerRecall reports false while any of the sender's calls are with another worker.
func (r *Router) answerRecall(owed recall) (done bool) {
	if r.mesh.View.Gone(owed.from.Node) {
		return true
	}
	channels := r.channelsFrom(owed.sender)
	if r.recalls.awaits(owed.sender) || slices.ContainsFunc(channels, (*channel).hasCallsAway) {
		return false
	}
	var calls []*Call
	for _, ch := range channels {
		calls = append(calls, r.takeQueued(ch)...)
	}
	r.give(owed.from, 0, calls)
	r.groups.Announce(owed.from, peer.Recalled{Sender: owed.sender})
	return true
}
