package worker

import (
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// channel carries one sender's calls to one target that is, or was lately, on another worker.
//
// It has one batch out at a time, with one worker, which says how many of the calls it has taken. The sender
// does not change workers until it has that answer. So no call is ever sent to two places, and none needs a
// number to be run only once.
type channel struct {
	pair         pair
	from, to     wire.EntityID
	queued, sent []*call
	at           wire.Node // where sent went
	number       uint64
	// missed keeps the sender here until its calls have caught their target, or the two could chase each other for ever.
	missed bool
	// The store is asked about a key, or about a target that no worker has. doomed says that there is no such entity.
	asking, doomed bool
	tries          int
	// unreadable says that it is doomed only because this build cannot read the entity. reader is then a worker that can, or nil.
	unreadable bool
	reader     *link
	// bequest is what the store has of the answers of the last entity with its key.
	bequest []byte
	// recovering says that the worker with its last batch was lost. The recovery returns any of those calls that have not run.
	recovering bool
}

func (ch *channel) cannotRead(reader *link) {
	ch.doomed = true
	ch.unreadable = true
	ch.reader = reader
}

func (ch *channel) byKey() bool { return ch.pair.to.Name != store.Name{} }

// batch is calls that another worker has sent here.
type batch struct {
	from   *link
	number uint64
	calls  []*call
}

func (w *Worker) channelFor(c *call) *channel {
	pair := c.pair()
	ch := w.calls.byPair[pair]
	if ch != nil {
		return ch
	}
	ch = &channel{pair: pair, from: c.from, to: c.to}
	w.calls.byPair[pair] = ch
	w.calls.channels = append(w.calls.channels, ch)
	if sender := w.entities[c.from]; sender != nil {
		sender.more().channels = append(sender.more().channels, ch)
	}
	return ch
}

// enqueue keeps a channel's calls in the order in which they were made. One that has been postponed or restored may be older than the rest.
func (w *Worker) enqueue(c *call) {
	ch := w.channelFor(c)
	at := len(ch.queued)
	for at > 0 && compareCalls(ch.queued[at-1], c) > 0 {
		at--
	}
	ch.queued = slices.Insert(ch.queued, at, c)
	w.calls.channelBytes += c.size()
}

// takeOver takes a call that another worker, or a lost one, has answered for until now.
func (w *Worker) takeOver(c *call) {
	w.moveCall(c, 0, 0, nil)
	if c.transaction {
		w.resumeTransaction(c)
	} else {
		w.enqueue(c)
	}
}

// take empties one of a channel's lists.
func (w *Worker) take(list *[]*call) []*call {
	calls := *list
	for _, c := range calls {
		w.calls.channelBytes -= c.size()
	}
	*list = nil
	return calls
}

// takeBack puts the calls that a worker has not taken at the front of their channel again.
func (w *Worker) takeBack(ch *channel, taken int) {
	delete(w.calls.byNumber, ch.number)
	done := ch.sent[:taken]
	left := ch.sent[taken:]
	w.take(&done)
	for _, c := range left {
		w.moveCall(c, 0, 0, nil)
	}
	ch.sent = nil
	if len(left) > 0 {
		ch.queued = slices.Concat(left, ch.queued)
	}
}

// routeCalls moves into channels the calls of this tick that cannot simply run here on the next.
func (w *Worker) routeCalls() {
	if len(w.peers) == 0 && w.isSettled() && len(w.calls.channels) == 0 {
		return
	}
	w.calls.queued = slices.DeleteFunc(w.calls.queued, func(c *call) bool {
		target := w.entities[c.to]
		sender := w.entities[c.from]
		elsewhere := target == nil || target.handoverCandidate || sender != nil && sender.handoverCandidate || w.calls.byPair[c.pair()] != nil
		elsewhere = elsewhere || w.calls.recalls.concerns(c.from)
		if elsewhere {
			w.enqueue(c)
		}
		return elsewhere
	})
}

// awaitsAnswer reports whether any of an entity's calls are with another worker, or were with one that is lost.
func (e *Entity) awaitsAnswer() bool {
	return e.rare != nil && slices.ContainsFunc(e.rare.channels, func(ch *channel) bool {
		return ch.sent != nil || ch.recovering || ch.missed && ch.queued != nil
	})
}

// flushChannels delivers or fails the calls that it can. With send, it also sends those for other workers.
func (w *Worker) flushChannels(send bool) {
	w.calls.channels = slices.DeleteFunc(w.calls.channels, func(ch *channel) bool {
		w.checkHolder(ch)
		if ch.sent == nil && ch.queued != nil {
			w.flush(ch, send)
		}
		if ch.sent != nil || ch.queued != nil || ch.recovering {
			return false
		}
		delete(w.calls.byPair, ch.pair)
		if sender := w.entities[ch.from]; sender != nil && sender.rare != nil {
			sender.rare.channels = slices.DeleteFunc(sender.rare.channels, func(other *channel) bool { return other == ch })
		}
		return true
	})
}

// checkHolder deals with a batch that will never be answered.
func (w *Worker) checkHolder(ch *channel) {
	p := w.links[ch.at]
	switch {
	case ch.sent == nil:
	case p != nil && p.retired:
		w.takeBack(ch, 0)
	case w.view.Gone(ch.at):
		delete(w.calls.byNumber, ch.number)
		for _, c := range w.take(&ch.sent) {
			if c.id != 0 {
				ch.recovering = true
			} else {
				w.failCall(c, failureOf(ErrUnknown))
			}
		}
	}
	if ch.recovering && (w.isSettled() || w.stopping) {
		ch.recovering = false
	}
}

func (w *Worker) flush(ch *channel, send bool) {
	if ch.recovering || w.calls.recalls.awaits(ch.from) || w.halted() || ch.asking && !w.stopping {
		return
	}
	if ch.byKey() && !ch.doomed {
		ch.to = w.resolve(ch)
		if ch.to == 0 && !w.stopping {
			return
		}
		for _, c := range ch.queued {
			c.to = ch.to
		}
	}
	at := wire.Node(0)
	gone := true
	if !ch.doomed && ch.to != 0 {
		at, gone = w.locate(ch.to)
	}
	switch {
	case gone:
		w.flushToStored(ch)
	case at == w.config.ID:
		w.calls.soon(w.take(&ch.queued)...)
	case at != 0 && send && (ch.missed || !w.waitsToLeave(ch.from)):
		w.sendBatch(ch, w.links[at])
	}
}

// flushToStored deals with the calls for an entity that no worker has.
func (w *Worker) flushToStored(ch *channel) {
	if ch.unreadable {
		w.divertUnreadable(ch.reader, w.take(&ch.queued)...)
		return
	}
	// A transient sender, which a failure may be for, is never in the store.
	wanted := slices.ContainsFunc(ch.queued, func(c *call) bool { return c.failure == nil || c.kept || c.job != 0 })
	if wanted && !ch.doomed && ch.to != 0 && !w.stopping {
		w.fetch(ch)
		return
	}
	for _, c := range w.take(&ch.queued) {
		switch {
		case ch.doomed || !w.stopping:
			w.failCall(c, failureOf(ErrGone))
		case !c.kept:
			w.failCall(c, failureOf(ErrUnknown))
		default:
			// A worker that is stopping cannot ask the store. The call's entry stays there, for the next to deliver.
		}
	}
}

// sendBatch sends as many of a channel's calls as need not wait for their causes to be saved.
func (w *Worker) sendBatch(ch *channel, to *link) {
	count := slices.IndexFunc(ch.queued, func(c *call) bool { return w.linking.newsHeld || !w.mayShip(to, c.cause) })
	switch count {
	case 0:
		return
	case -1:
		ch.sent = ch.queued
		ch.queued = nil
	default:
		ch.sent = ch.queued[:count:count]
		ch.queued = ch.queued[count:]
	}
	var g *group
	for _, c := range ch.sent {
		g = w.moveCall(c, to.node, w.config.ID, g)
	}
	w.ship(to, g)
	w.calls.lastBatch++
	ch.at = to.node
	ch.number = w.calls.lastBatch
	w.calls.byNumber[ch.number] = ch
	b := wire.AppendUvarints(w.begin(to, opCalls), ch.number)
	to.out = w.appendCalls(b, ch.sent)
}

// waitsToLeave reports whether a sender is being kept here only by its calls. One that calls on every tick
// would never get away if it went on sending.
func (w *Worker) waitsToLeave(id wire.EntityID) bool {
	e := w.entities[id]
	if e == nil || !e.handoverCandidate || w.heldBack(e) || w.stopping {
		return false
	}
	if e.crewed && e.rare.crew != nil {
		return e.rare.crew.to != nil && e.rare.crew.to.open
	}
	to := w.destination(e)
	return to != nil && to.open
}

func (w *Worker) readBatch(l *link, r *wire.Reader) {
	b := batch{from: l, number: r.Uvarint(), calls: w.readCalls(r)}
	if len(b.calls) > 0 {
		w.calls.incoming = append(w.calls.incoming, b)
	}
}

// runBatch answers with how many calls it has taken, and whether their target is still here.
func (w *Worker) runBatch(b *batch) {
	id := b.calls[0].to
	taken := 0
	for _, c := range b.calls {
		target := w.Find(id)
		if target == nil || !w.runCall(target, c) {
			break
		}
		taken++
	}
	out := wire.AppendUvarints(w.begin(b.from, opAnswer), b.number, uint64(taken))
	b.from.out = wire.AppendBool(out, w.Find(id) != nil)
}

func (w *Worker) readAnswer(r *wire.Reader) {
	number := r.Uvarint()
	taken := r.Uvarint()
	there := r.Bool()
	ch := w.calls.byNumber[number]
	if ch == nil {
		return
	}
	ch.missed = taken < uint64(len(ch.sent))
	w.takeBack(ch, int(min(taken, uint64(len(ch.sent)))))
	if taken > 0 {
		ch.tries = 0
	}
	if ch.missed && !there {
		w.search(ch.to)
	}
}
