package worker

import (
	"errors"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// channel carries one sender's calls to one target that is, or was lately, on another worker.
//
// It has one batch out at a time, with one worker, which says that it ran or that it missed. The sender
// does not change workers until it has that answer. So no call is ever sent to two places, and none needs a
// number to be run only once.
type channel struct {
	pair         pair
	from, to     wire.EntityID
	queued, sent []call
	at           wire.Node // where sent went
	number       uint64
	// missed keeps the sender here until its calls have caught their target, or the two could chase each other for ever.
	missed bool
	// The store is asked about a key, or about a target that no worker has. doomed says that there is no such entity.
	asking, doomed bool
	tries          int
}

// batch is calls that another worker has sent here.
type batch struct {
	from   *link
	number uint64
	calls  []call
}

func (w *Worker) enqueue(c call) {
	pair := c.pair()
	ch := w.calls.byPair[pair]
	if ch == nil {
		ch = &channel{pair: pair, from: c.from, to: c.to}
		w.calls.byPair[pair], w.calls.channels = ch, append(w.calls.channels, ch)
		if sender := w.entities[c.from]; sender != nil {
			sender.more().channels = append(sender.more().channels, ch)
		}
	}
	ch.queued = append(ch.queued, c)
	w.calls.channelBytes += c.size()
}

// take empties one of a channel's lists.
func (w *Worker) take(list *[]call) []call {
	calls := *list
	for i := range calls {
		w.calls.channelBytes -= calls[i].size()
	}
	*list = nil
	return calls
}

// routeCalls moves into channels the calls of this tick that cannot simply run here on the next.
func (w *Worker) routeCalls() {
	w.calls.queued = slices.DeleteFunc(w.calls.queued, func(c call) bool {
		target, sender := w.entities[c.to], w.entities[c.from]
		elsewhere := target == nil || target.restless || sender != nil && sender.restless || w.calls.byPair[c.pair()] != nil
		if elsewhere {
			w.enqueue(c)
		}
		return elsewhere
	})
}

// awaitsAnswer reports whether any of an entity's calls are with another worker.
func (e *Entity) awaitsAnswer() bool {
	return e.rare != nil && slices.ContainsFunc(e.rare.channels, func(ch *channel) bool { return ch.sent != nil || ch.missed && ch.queued != nil })
}

// flushChannels sends what can be sent. Calls for entities here, and failures, go onto local.
func (w *Worker) flushChannels(local *[]call) {
	w.calls.channels = slices.DeleteFunc(w.calls.channels, func(ch *channel) bool {
		if w.flush(ch, local); ch.sent != nil || ch.queued != nil {
			return false
		}
		delete(w.calls.byPair, ch.pair)
		if sender := w.entities[ch.from]; sender != nil && sender.rare != nil {
			sender.rare.channels = slices.DeleteFunc(sender.rare.channels, func(other *channel) bool { return other == ch })
		}
		return true
	})
}

func (w *Worker) flush(ch *channel, local *[]call) {
	if p := w.links[ch.at]; ch.sent != nil && p != nil && p.retired {
		delete(w.calls.byNumber, ch.number)
		ch.queued, ch.sent = append(ch.sent, ch.queued...), nil
	}
	if ch.sent != nil && w.view.Gone(ch.at) {
		delete(w.calls.byNumber, ch.number)
		for _, c := range w.take(&ch.sent) {
			w.failCall(local, c, ErrUnknown)
		}
	}
	if ch.sent != nil || ch.queued == nil || ch.asking && !w.stopping {
		return
	}
	if ch.pair.to.Name != (store.Name{}) && !ch.doomed {
		if ch.to = w.resolve(ch); ch.to == 0 && !w.stopping {
			return
		}
		for i := range ch.queued {
			ch.queued[i].to = ch.to
		}
	}
	at, gone := wire.Node(0), true
	if !ch.doomed && ch.to != 0 {
		at, gone = w.locate(ch.to)
	}
	// News of a failure is not worth loading an entity for.
	switch wanted := slices.ContainsFunc(ch.queued, func(c call) bool { return c.cause == nil }); {
	case gone && wanted && !ch.doomed && ch.to != 0 && !w.stopping:
		w.fetch(ch)
	case gone:
		cause := ErrGone
		if w.stopping && !ch.doomed {
			cause = ErrUnknown // it cannot ask the store
		}
		for _, c := range w.take(&ch.queued) {
			w.failCall(local, c, cause)
		}
	case at == w.config.ID:
		*local = append(*local, w.take(&ch.queued)...)
	case at != 0 && (ch.missed || !w.waitsToLeave(ch.from)):
		w.calls.lastBatch++
		ch.sent, ch.queued, ch.at, ch.number = ch.queued, nil, at, w.calls.lastBatch
		w.calls.byNumber[ch.number] = ch
		p := w.links[at]
		p.out = wire.AppendUvarints(wire.AppendID(wire.AppendID(w.begin(p, opCalls), ch.from), ch.to), ch.number, uint64(len(ch.sent)))
		for i := range ch.sent {
			p.out = ch.sent[i].append(p.out)
		}
	}
}

// waitsToLeave reports whether a sender is being kept here only by its calls. One that calls on every tick
// would never get away if it went on sending.
func (w *Worker) waitsToLeave(id wire.EntityID) bool {
	e := w.entities[id]
	return e != nil && e.restless && !w.heldBack(e) && !w.stopping
}

func (w *Worker) readBatch(l *link, r *wire.Reader) {
	from, to, b := r.EntityID(), r.EntityID(), batch{from: l, number: r.Uvarint()}
	for range r.Items() {
		b.calls = append(b.calls, readCall(r, from, to))
	}
	if len(b.calls) > 0 {
		w.calls.incoming = append(w.calls.incoming, b)
	}
}

// runBatch answers with a cause, or none, for each call; or with no list if the target is not here.
func (w *Worker) runBatch(b *batch) {
	var causes []byte
	if target := w.Find(b.calls[0].to); target != nil {
		for i := range b.calls {
			err := ErrGone
			if target.life <= alive {
				err = w.runCall(target, &b.calls[i])
			}
			causes = appendCause(causes, err)
		}
	}
	b.from.out = wire.AppendBlob(wire.AppendUvarints(w.begin(b.from, opAnswer), b.number), causes)
}

func (w *Worker) readAnswer(r *wire.Reader) {
	number, causes := r.Uvarint(), wire.NewReader(r.Blob())
	ch := w.calls.byNumber[number]
	if delete(w.calls.byNumber, number); ch == nil {
		return
	}
	if ch.missed = causes.Len() == 0; ch.missed {
		ch.queued, ch.sent = append(ch.sent, ch.queued...), nil
		w.search(ch.to)
		return
	}
	ch.tries = 0
	var unrun []call
	for _, c := range w.take(&ch.sent) {
		if cause := readCause(&causes); errors.Is(cause, ErrGone) && ch.pair.to.Name != (store.Name{}) {
			// The key may have passed to another.
			delete(w.names, ch.pair.to.Name)
			unrun = append(unrun, c)
			w.calls.channelBytes += c.size()
		} else if cause != nil {
			w.failCall(&w.calls.due, c, cause)
		}
	}
	if unrun != nil {
		ch.queued = append(unrun, ch.queued...)
	}
}
