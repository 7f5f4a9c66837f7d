package worker

import (
	"slices"

	"github.com/throng/throng/internal/wire"
)

// recalls keep a sender's calls in order when it has been stored. The calls that were on their way then stay with the worker
// that stored it. So before it calls from another worker, that one recalls them.
type recalls struct {
	// awaited has, for each sender, the worker that has been asked for its calls.
	awaited map[wire.EntityID]wire.Node
	// owed are the other workers' recalls that this one has yet to answer.
	owed []question
}

func (rs *recalls) awaits(sender wire.EntityID) bool {
	return len(rs.awaited) > 0 && rs.awaited[sender] != 0
}

// concerns reports whether a sender's calls must wait in their channels.
func (rs *recalls) concerns(sender wire.EntityID) bool {
	return rs.awaits(sender) || slices.ContainsFunc(rs.owed, func(q question) bool { return q.id == sender })
}

// recall follows each call that an entity makes.
func (w *Worker) recall(sender *Entity) {
	if sender == nil || sender.rare == nil || sender.rare.callsLeftOn == 0 {
		return
	}
	holder := find(w.peers, sender.rare.callsLeftOn)
	sender.rare.callsLeftOn = 0
	sender.rare.channels = w.channelsFrom(sender.id)
	if holder != nil {
		w.calls.recalls.awaited[sender.id] = holder.node
		holder.out = wire.AppendID(w.begin(holder, opRecall), sender.id)
	}
}

func (w *Worker) channelsFrom(sender wire.EntityID) (channels []*channel) {
	for _, ch := range w.calls.channels {
		if ch.from == sender {
			channels = append(channels, ch)
		}
	}
	return channels
}

// tendRecalls answers those that it can, and gives up on any whose worker is gone.
func (w *Worker) tendRecalls() {
	rs := &w.calls.recalls
	for sender, holder := range rs.awaited {
		if w.view.Gone(holder) && w.isSettled() {
			delete(rs.awaited, sender)
		}
	}
	rs.owed = slices.DeleteFunc(rs.owed, w.answerRecall)
}

// answerRecall reports false while any of the sender's calls are with another worker.
func (w *Worker) answerRecall(q question) (done bool) {
	if w.view.Gone(q.from.node) {
		return true
	}
	channels := w.channelsFrom(q.id)
	elsewhere := func(ch *channel) bool { return ch.sent != nil || ch.recovering }
	if w.calls.recalls.awaits(q.id) || slices.ContainsFunc(channels, elsewhere) {
		return false
	}
	var calls []*call
	for _, ch := range channels {
		calls = append(calls, w.take(&ch.queued)...)
	}
	w.giveCalls(q.from, 0, calls)
	w.announce(q.from, opRecalled, wire.AppendID(nil, q.id))
	return true
}
