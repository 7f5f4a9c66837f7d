package calls

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
)

// channel carries one sender's calls to one target that is, or lately was, on another worker or in the store.
//
// A channel has one batch out at a time, with one worker, which says how many of the calls it has taken. The sender
// does not change workers until it has that answer. So no call is ever sent to two places, and none needs a
// number to be run only once.
type channel struct {
	pair pair
	// to is the target's id. For a key, it is 0 until the store has said which entity has the key.
	to    wire.EntityID
	state channelState
	// place is the channel's among those of its sender, if the sender is here.
	place  int
	target targetState

	// queued are the calls that wait here, oldest first. sent is the batch that is out, with its worker and its number.
	queued, sent []*Call
	sentTo       wire.Node
	batch        uint64
	// missed keeps the sender here until its calls have caught their target, or the two could chase each other for ever.
	missed bool

	// lookups counts the times that the store has been asked since a call was last taken.
	lookups int
	// reader is a worker whose build can read an unreadable target, or nil.
	reader *mesh.Link
	// bequest is what the store has of the answers of the last entity with the channel's key.
	bequest []byte
}

// channelState is what a channel is waiting for.
type channelState uint8

const (
	// ready waits for nothing. The channel's calls go as soon as the finder knows where their target is.
	ready channelState = iota
	// askingStore waits to hear which entity has a key, or for a target that no worker has to be restored.
	// A worker that is stopping gets no answer, and so treats this state as ready.
	askingStore
	// awaitingAnswer has a batch out with another worker. The sender stays on this worker meanwhile.
	awaitingAnswer
	// awaitingRecovery has lost the worker that had its batch. The recovery returns any of those calls that have not run,
	// and later calls must not overtake them.
	awaitingRecovery
)

// channelEvent is what moves a channel from one state to another.
type channelEvent uint8

const (
	storeAsked channelEvent = iota
	storeAnswered
	batchSent
	// batchEnded is an answer, or the loss of a worker that had no saved call of the batch.
	batchEnded
	// batchLost is the loss of a worker that had saved calls.
	batchLost
	recoveryEnded
)

// after returns the state that follows an event. An event that does not apply to a state leaves it as it is.
func (s channelState) after(e channelEvent) channelState {
	switch {
	case s == ready && e == storeAsked:
		return askingStore
	case s == askingStore && e == storeAnswered:
		return ready
	case (s == ready || s == askingStore) && e == batchSent:
		return awaitingAnswer
	case s == awaitingAnswer && e == batchEnded:
		return ready
	case s == awaitingAnswer && e == batchLost:
		return awaitingRecovery
	case s == awaitingRecovery && e == recoveryEnded:
		return ready
	}
	return s
}

func (ch *channel) on(e channelEvent) { ch.state = ch.state.after(e) }

// targetState is what the store has said of a channel's target.
type targetState uint8

const (
	// presumed is a target that may exist.
	presumed targetState = iota
	// missing is one that does not exist, so the channel's calls fail.
	missing
	// unreadable is one that is stored in a form that this build cannot read.
	unreadable
)

func (ch *channel) noteMissing() {
	if ch.target == presumed {
		ch.target = missing
	}
}

func (ch *channel) noteUnreadable(reader *mesh.Link) {
	ch.target = unreadable
	ch.reader = reader
}

// hasCallsAway reports whether any of the channel's calls are with another worker, or were with one that is lost.
func (ch *channel) hasCallsAway() bool {
	return ch.state == awaitingAnswer || ch.state == awaitingRecovery
}

func (ch *channel) check() error {
	if (ch.state == awaitingAnswer) != (len(ch.sent) > 0) {
		return fmt.Errorf("its state is %d, and it has %d calls out", ch.state, len(ch.sent))
	}
	for _, c := range ch.queued {
		if c.entry.Done {
			return errors.New("it holds a call that has ended")
		}
	}
	return nil
}

// Sender is what an entity keeps for the router: its channels. The zero value has none.
type Sender struct{ channels []*channel }

func (s *Sender) add(ch *channel) {
	ch.place = len(s.channels)
	s.channels = append(s.channels, ch)
}

// remove does nothing if the channel was made before the entity last came to this worker.
func (s *Sender) remove(ch *channel) {
	last := len(s.channels) - 1
	if ch.place > last || s.channels[ch.place] != ch {
		return
	}
	s.channels[last].place = ch.place
	s.channels[ch.place] = s.channels[last]
	s.channels = slices.Delete(s.channels, last, last+1)
}

// AwaitsAnswer reports whether the entity must stay on this worker for the sake of its calls.
func (s *Sender) AwaitsAnswer() bool {
	return slices.ContainsFunc(s.channels, func(ch *channel) bool { return ch.hasCallsAway() || ch.missed && ch.queued != nil })
}

func (r *Router) channelFor(c *Call) *channel {
	pair := c.pair()
	if ch := r.byPair[pair]; ch != nil {
		return ch
	}
	ch := &channel{pair: pair, to: c.To}
	r.byPair[pair] = ch
	r.channels = append(r.channels, ch)
	if sender := r.world.Sender(c.From); sender != nil {
		sender.add(ch)
	}
	return ch
}

func (r *Router) channelsFrom(sender wire.EntityID) (channels []*channel) {
	for _, ch := range r.channels {
		if ch.pair.from == sender {
			channels = append(channels, ch)
		}
	}
	return channels
}

// unlist forgets a channel that has nothing left to do, except in the router's own list.
func (r *Router) unlist(ch *channel) {
	delete(r.byPair, ch.pair)
	if sender := r.world.Sender(ch.pair.from); sender != nil {
		sender.remove(ch)
	}
}

// Enqueue puts a call in its channel, wherever its target is. A call that has been postponed or restored may be older than
// the others there, and goes before them.
func (r *Router) Enqueue(c *Call) {
	ch := r.channelFor(c)
	at := len(ch.queued)
	for at > 0 && byAge(ch.queued[at-1], c) > 0 {
		at--
	}
	ch.queued = slices.Insert(ch.queued, at, c)
	r.waitingBytes += c.Size()
}

// takeQueued empties a channel's queue.
func (r *Router) takeQueued(ch *channel) []*Call {
	calls := ch.queued
	ch.queued = nil
	r.waitingBytes -= sizeOf(calls)
	return calls
}
