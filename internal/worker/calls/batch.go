package calls

import (
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// batch is calls that another worker has sent here, all from one sender to one target.
type batch struct {
	from   *mesh.Link
	number uint64
	calls  []*Call
}

// sendBatch sends as many of a channel's calls as need not wait for their causes to be saved.
func (r *Router) sendBatch(ch *channel, to *mesh.Link) {
	mustWait := func(c *Call) bool { return r.groups.NewsHeld() || !r.groups.MayShip(to, c.entry.Cause) }
	switch count := slices.IndexFunc(ch.queued, mustWait); count {
	case 0:
		return
	case -1:
		ch.sent = ch.queued
		ch.queued = nil
	default:
		ch.sent = ch.queued[:count:count]
		ch.queued = ch.queued[count:]
	}

	var cause *saving.Group
	for _, c := range ch.sent {
		cause = r.move(c, to.Node, r.mesh.Self, cause)
	}
	r.groups.Ship(to, cause)

	r.lastBatch++
	ch.batch = r.lastBatch
	ch.sentTo = to.Node
	ch.on(batchSent)
	r.byBatch[ch.batch] = ch
	to.Send(peer.Calls{Number: ch.batch, Calls: Pack(ch.sent)})
}

// TakeCalls keeps another worker's batch for RunDue. An error means that the batch is corrupt.
func (r *Router) TakeCalls(from *mesh.Link, m peer.Calls) error {
	calls, err := r.unpack(m.Calls)
	if len(calls) > 0 {
		r.incoming = append(r.incoming, batch{from: from, number: m.Number, calls: calls})
	}
	return err
}

// runBatch answers with how many calls it has taken, and whether their target is still here.
func (r *Router) runBatch(b *batch) {
	target := b.calls[0].To
	answer := peer.CallsAnswer{Number: b.number}
	for _, c := range b.calls {
		if !r.world.Deliver(target, c) {
			break
		}
		answer.Taken++
	}
	answer.TargetIsHere = r.world.Status(target) == search.Live
	b.from.Send(answer)
}

// TakeAnswer ends a batch, and looks for its target again if that has moved.
func (r *Router) TakeAnswer(m peer.CallsAnswer) {
	ch := r.byBatch[m.Number]
	if ch == nil {
		return
	}
	taken := int(min(m.Taken, uint64(len(ch.sent))))
	ch.missed = taken < len(ch.sent)
	r.endBatch(ch, taken)
	if taken > 0 {
		ch.lookups = 0
	}
	if ch.missed && !m.TargetIsHere {
		r.finder.Search(ch.to)
	}
}

// endBatch puts the calls that a worker has not taken at the front of their channel again.
func (r *Router) endBatch(ch *channel, taken int) {
	r.waitingBytes -= sizeOf(ch.sent[:taken])
	left := ch.sent[taken:]
	for _, c := range left {
		r.keepHere(c)
	}
	if len(left) > 0 {
		ch.queued = slices.Concat(left, ch.queued)
	}
	delete(r.byBatch, ch.batch)
	ch.sent = nil
	ch.on(batchEnded)
}

// checkBatch deals with a batch that will never be answered.
func (r *Router) checkBatch(ch *channel) {
	switch {
	case ch.state != awaitingAnswer:
	case r.mesh.HasRetired(ch.sentTo):
		r.endBatch(ch, 0)
	case r.mesh.View.Gone(ch.sentTo):
		r.loseBatch(ch)
	}
	if r.mesh.IsSettled() || r.clock.Stopping() {
		ch.on(recoveryEnded)
	}
}

// loseBatch leaves to the recovery each call that has an entry. Nothing can say whether the other calls have run.
func (r *Router) loseBatch(ch *channel) {
	lost := ch.sent
	ch.sent = nil
	r.waitingBytes -= sizeOf(lost)
	delete(r.byBatch, ch.batch)
	event := batchEnded
	for _, c := range lost {
		if c.entry.ID != 0 {
			event = batchLost
		} else {
			r.Fail(c, game.ErrUnknown)
		}
	}
	ch.on(event)
}
