package calls

import (
	"slices"

	"github.com/throng/throng/internal/game"
)

// FlushHere delivers or fails the calls in channels that need no other worker.
func (r *Router) FlushHere() { r.flushAll(false) }

// FlushAll is FlushHere, and also sends the calls for other workers. It must follow the Publish phase, since it seals their causes.
func (r *Router) FlushAll() { r.flushAll(true) }

func (r *Router) flushAll(maySend bool) {
	busy := r.channels[:0]
	for _, ch := range r.channels {
		r.checkBatch(ch)
		if ch.queued != nil && r.mayFlush(ch) {
			r.flush(ch, maySend)
		}
		if ch.queued != nil || ch.hasCallsAway() {
			busy = append(busy, ch)
		} else {
			r.unlist(ch)
		}
	}
	clear(r.channels[len(busy):])
	r.channels = busy
}

func (r *Router) mayFlush(ch *channel) bool {
	if r.recalls.awaits(ch.pair.from) || r.clock.Halted() {
		return false
	}
	return ch.state == ready || ch.state == askingStore && r.clock.Stopping()
}

func (r *Router) flush(ch *channel, maySend bool) {
	if ch.pair.to.ByKey() && ch.target == presumed {
		ch.to = r.resolveKey(ch)
		if ch.to == 0 && !r.clock.Stopping() {
			return
		}
		for _, c := range ch.queued {
			c.To = ch.to
		}
	}
	if ch.target != presumed || ch.to == 0 {
		r.flushToStored(ch)
		return
	}

	at, gone := r.finder.Locate(ch.to)
	switch {
	case gone:
		r.flushToStored(ch)
	case at == r.mesh.Self:
		r.Soon(r.takeQueued(ch)...)
	case at == 0 || !maySend:
	// A sender that calls on every tick would never get away if it went on sending.
	case ch.missed || !r.world.WaitsToLeave(ch.pair.from):
		r.sendBatch(ch, r.mesh.Peer(at))
	}
}

// flushToStored deals with the calls for an entity that no worker has.
func (r *Router) flushToStored(ch *channel) {
	if ch.target == unreadable {
		r.Divert(ch.reader, r.takeQueued(ch)...)
		return
	}
	mayAsk := ch.target == presumed && ch.to != 0 && !r.clock.Stopping()
	if mayAsk && slices.ContainsFunc(ch.queued, mayBeForStored) {
		r.fetch(ch)
		return
	}
	for _, c := range r.takeQueued(ch) {
		switch {
		case ch.target == missing || !r.clock.Stopping():
			r.Fail(c, game.ErrGone)
		case !c.Kept:
			r.Fail(c, game.ErrUnknown)
		default:
			// A worker that is stopping cannot ask the store. The call's entry stays there, for the next worker to deliver.
		}
	}
}

// mayBeForStored is false for the news of a failure to a transient sender, since that sender is never in the store.
func mayBeForStored(c *Call) bool { return c.Failure == nil || c.Kept || c.Job != 0 }
