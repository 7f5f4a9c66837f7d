package calls

import (
	"testing"

	"github.com/throng/throng/internal/worker/parttest"
)

func TestTheStatesOfAChannel(t *testing.T) {
	type step struct {
		state channelState
		event channelEvent
	}
	// Any other event leaves a state as it is.
	changes := map[step]channelState{
		{ready, storeAsked}:               askingStore,
		{ready, batchSent}:                awaitingAnswer,
		{askingStore, storeAnswered}:      ready,
		{askingStore, batchSent}:          awaitingAnswer,
		{awaitingAnswer, batchEnded}:      ready,
		{awaitingAnswer, batchLost}:       awaitingRecovery,
		{awaitingRecovery, recoveryEnded}: ready,
	}
	for state := range awaitingRecovery + 1 {
		for event := range recoveryEnded + 1 {
			want, changed := changes[step{state, event}]
			if !changed {
				want = state
			}
			if got := state.after(event); got != want {
				t.Errorf("state %d and event %d lead to state %d, and should lead to %d", state, event, got, want)
			}
		}
	}
}

func TestCheckFindsChannelsThatHaveLostTrack(t *testing.T) {
	for says, corrupt := range map[string]func(*Router, *channel){
		"1 channels are listed for 0 pairs": func(r *Router, _ *channel) { clear(r.byPair) },
		"it has 0 calls out":                func(_ *Router, ch *channel) { ch.sent = nil },
		"it has 1 calls out":                func(_ *Router, ch *channel) { ch.state = ready },
		"it holds a call that has ended":    func(_ *Router, ch *channel) { ch.queued[0].entry.Done = true },
		"are counted":                       func(_ *Router, ch *channel) { ch.queued = append(ch.queued, ch.sent...) },
		"0 batches are out":                 func(r *Router, _ *channel) { clear(r.byBatch) },
	} {
		t.Run(says, func(t *testing.T) {
			w := parttest.New(t, parttest.Options{})
			ch := &channel{state: awaitingAnswer, queued: []*Call{{}}, sent: []*Call{{}}}
			r := &Router{
				channels:     []*channel{ch},
				byPair:       map[pair]*channel{ch.pair: ch},
				byBatch:      map[uint64]*channel{1: ch},
				waitingBytes: 2 * overhead,
			}
			w.Assert(r.Check() == nil, "the router begins sound")
			corrupt(r, ch)
			w.AssertBroken(r.Check(), says)
		})
	}
}
