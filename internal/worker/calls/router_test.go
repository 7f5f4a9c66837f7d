package calls_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/peer"
)

func TestLocalCallsRunOnTheNextTickAndInOrder(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7)
	w.call(1, 7, "a", "b")
	w.Tick()
	w.Assert(!w.router.Empty(), "the calls are on their way")
	w.call(1, 7, "c")
	w.Tick(`e7 runs "a"`, `e7 runs "b"`)
	w.Tick(`e7 runs "c"`)
	w.Tick()
	w.Assert(w.router.Empty(), "no call is left")
}

func TestAPostponedCallHoldsBackOnlyTheLaterCallsOfItsPair(t *testing.T) {
	w := newWorld(t)
	w.spawn(2)
	target := w.spawn(7)
	target.postponedAt = "a"
	w.call(1, 7, "a", "b")
	w.call(2, 7, "from another")
	w.Tick()
	w.call(1, 7, "c")
	w.Tick(`e7 runs "from another"`)
	target.postponedAt = ""
	w.Tick(`e7 runs "a"`, `e7 runs "b"`, `e7 runs "c"`)
}

func TestACallIsSavedWithItsSenderAndItsTombstoneWithItsTarget(t *testing.T) {
	w := newWorld(t)
	w.spawn(2)
	w.spawn(7)
	w.call(2, 7, "a")
	w.Saver.WantWhole()
	w.Tick("to store: whole; Segment 1.1 [e2, entry1]")
	w.Reply(store.Reply{})
	w.Saver.WantWhole()
	w.Tick(`e7 runs "a"`, "to store: whole; Segment 1.2 [entry1 ended, e7]")
}

func TestACallThatRunsBeforeACheckpointIsNeverWritten(t *testing.T) {
	w := newWorld(t)
	w.spawn(2)
	w.spawn(7)
	w.call(2, 7, "a")
	w.Tick()
	w.Saver.WantWhole()
	w.Tick(`e7 runs "a"`, "to store: whole; Segment 1.1 [e2, e7]")
}

func TestTheMessageOfASaveRunsOnceItIsDurable(t *testing.T) {
	w := newWorld(t)
	e := w.spawn(2)
	w.Do(func() {
		c := w.commit(2, game.Target{ID: 2}, "receipt")
		w.Groups.LinkToWorld(e.Cause)
		w.router.AfterSave(c)
	})
	w.Tick("to store: partial; Segment 1.1 [e2, entry1]")
	w.Wait(3)
	w.Assert(w.router.WaitingBytes() > 0, "the message counts while it waits")
	w.Reply(store.Reply{})
	w.Tick(`e2 runs "receipt"`)
	w.Assert(w.router.WaitingBytes() == 0, "the message counts no longer")
}

func TestCallsTakeUpRoomUntilAnotherWorkerHasTakenThem(t *testing.T) {
	w := newWorld(t, 2)
	w.ghosts[7] = 2
	w.Assert(w.router.HasRoom(calls.MaxBytes) && !w.router.HasRoom(calls.MaxBytes+1), "there is room for 64 MiB and no more")
	w.call(1, 7, strings.Repeat("x", 100<<10))
	w.Do(func() { w.Assert(!w.router.HasRoom(calls.MaxBytes-100<<10), "a call counts from when it is made") })
	w.Tick("to 2: Calls 1 [(100 KiB) for e7]")
	w.Tick()
	w.Assert(w.router.HasRoom(calls.MaxBytes-101<<10) && !w.router.HasRoom(calls.MaxBytes-100<<10), "the call counts once while it is out")

	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 1, TargetIsHere: true})
	w.Tick()
	w.Assert(w.router.HasRoom(calls.MaxBytes), "all the room is free again")
}

func TestAFailureThatNoEntityHearsOfIsReported(t *testing.T) {
	for name, test := range map[string]struct {
		cause       error
		transaction bool
		lines       []string
		counted     string
	}{
		"a mishap":      {cause: game.ErrGone, lines: []string{"refusal: call refused"}, counted: "call refused"},
		"a mistake":     {cause: errors.New("no handler"), lines: []string{"mistake: call refused"}, counted: "call refused"},
		"a known panic": {cause: game.ErrPanicked, counted: "call refused"},
		"a transaction": {cause: errors.New("too poor"), transaction: true, lines: []string{"refusal: transaction failed"}, counted: "transaction failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c := w.commit(1, game.Target{ID: 7}, "a")
			c.Tell = 0
			c.Transaction = test.transaction
			w.router.Fail(c, test.cause)
			w.Tick(test.lines...)
			w.Assert(c.Needless() && w.Faults.Counts()[test.counted] == 1, "the call has ended, and is counted once")
		})
	}
}

func TestCheckFindsABatchThatIsLeftUnanswered(t *testing.T) {
	w := newWorld(t, 2)
	err := w.router.TakeCalls(w.Mesh.Peer(2), peer.Calls{Number: 1, Calls: []peer.Call{w.remoteCall(5, 1, Greeting{"a"})}})
	w.Assert(err == nil, "the batch is sound")
	w.AssertBroken(w.router.Check(), "left unanswered")
}
