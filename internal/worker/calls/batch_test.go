package calls_test

import (
	"strings"
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
)

// newWorldWithBatchOut returns a world of three workers, in which e1's calls "a" and "b" for e7 are with worker 2.
func newWorldWithBatchOut(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, 2, 3)
	w.ghosts[7] = 2
	w.call(1, 7, "a", "b")
	w.Tick(`to 2: Calls 1 ["a" for e7, "b" for e7]`)
	return w
}

func TestAChannelHasOneBatchOutAtATime(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.call(1, 7, "c")
	w.Tick()
	w.call(1, 7, "d")
	w.Wait(3)
	w.Assert(w.router.AwaitsAnswers() && w.Sender(1).AwaitsAnswer(), "the sender must stay for the answer")

	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 2, TargetIsHere: true})
	w.Tick(`to 2: Calls 2 ["c" for e7, "d" for e7]`)
	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 2, TargetIsHere: true})
	w.Tick()
	w.Assert(w.router.AwaitsAnswers(), "the answer to an earlier batch ends nothing")

	w.Receive(2, peer.CallsAnswer{Number: 2, Taken: 2, TargetIsHere: true})
	w.Tick()
	w.Assert(w.router.Empty() && !w.router.AwaitsAnswers() && !w.Sender(1).AwaitsAnswer(), "nothing is left")
}

func TestOtherPairsDoNotWaitForABatch(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.spawn(2).Transient = true
	w.ghosts[6] = 2
	w.call(2, 7, "another sender")
	w.call(1, 6, "another target")
	w.Tick(`to 2: Calls 2 ["another sender" for e7]`, `to 2: Calls 3 ["another target" for e6]`)
}

func TestAMissBeginsASearchAndTheRestGoFirst(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.call(1, 7, "c")
	w.Tick()
	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 1})
	w.Tick("to 2: Where e7, round 1", "to 3: Where e7, round 1")
	w.Assert(w.Sender(1).AwaitsAnswer(), "the sender stays until its calls have caught their target")

	w.Receive(3, w.found(7, 1, 3))
	w.Tick(`to 3: Calls 2 ["b" for e7, "c" for e7]`)
}

func TestCallsThatATargetCouldNotTakeYetAreSentAgainWithNoSearch(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 1, TargetIsHere: true})
	w.Tick(`to 2: Calls 2 ["b" for e7]`)
}

func TestALocalCallDoesNotOvertakeABatch(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.spawn(7)
	w.call(1, 7, "c")
	w.Wait(3)
	w.Receive(2, peer.CallsAnswer{Number: 1})
	w.Tick(`e7 runs "a"`, `e7 runs "b"`, `e7 runs "c"`, "to 2: Where e7, round 1", "to 3: Where e7, round 1")
}

func TestABatchIsAnsweredWithHowManyCallsRan(t *testing.T) {
	w := newWorld(t, 2)
	a := w.remoteCall(5, 1, Greeting{"a"})
	b := w.remoteCall(5, 2, Greeting{"b"})
	c := w.remoteCall(5, 3, Greeting{"c"})
	w.Receive(2, peer.Calls{Number: 1, Calls: []peer.Call{a, b, c}})
	w.Tick("to 2: CallsAnswer 1: taken 0")

	target := w.spawn(7)
	target.postponedAt = "b"
	w.Receive(2, peer.Calls{Number: 2, Calls: []peer.Call{a, b, c}})
	w.Tick(`e7 runs "a"`, "to 2: CallsAnswer 2: taken 1, target is here")

	// The rest are the other worker's to send again.
	target.postponedAt = ""
	w.Tick()
	w.Receive(2, peer.Calls{Number: 3, Calls: []peer.Call{b, c}})
	w.Tick(`e7 runs "b"`, `e7 runs "c"`, "to 2: CallsAnswer 3: taken 2, target is here")
}

func TestADamagedBatchIsAnError(t *testing.T) {
	w := newWorld(t, 2)
	c := w.remoteCall(5, 1, Greeting{"abc"})
	c.Saved.Message.Data = c.Saved.Message.Data[:2]
	w.Assert(w.router.TakeCalls(w.Mesh.Peer(2), peer.Calls{Number: 1, Calls: []peer.Call{c}}) != nil, "the batch is refused")
	w.Tick()
}

func TestCausesGoAheadOfACall(t *testing.T) {
	w := newWorld(t, 2)
	w.ghosts[7] = 2
	w.spawn(2).State = "paid"
	w.call(2, 7, "gold")
	w.Tick(`to 2: Segment 1.1 [e2 "paid", entry1 for 2]`, `to 2: Calls 1 ["gold" for e7 as entry1]`)

	// After a miss, the store must hear that this worker answers for the call again.
	w.Receive(2, peer.CallsAnswer{Number: 1})
	w.Saver.WantWhole()
	w.Tick("to 2: Where e7, round 1", `to store: whole; Segment 1.1 [e2 "paid", entry1 for 2]; Segment 1.2 [entry1]`)
}

// segmentWith returns worker 2's first segment, which has its entity e5 in some state.
func segmentWith(state string) peer.Segment {
	e := parttest.Entity{ID: 5, State: state}
	return peer.Segment{Segment: &store.Segment{Origin: 2, Number: 1, Log: e.AppendRecord(nil, nil)}}
}

func TestWhatACallDoesDependsOnTheSegmentsThatCameBeforeIt(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.spawn(7).Transient = true
	w.ghosts[6] = 3
	w.Receive(2, segmentWith("paid"), peer.Calls{Number: 1, Calls: []peer.Call{w.remoteCall(5, 1, Greeting{"gold"})}})
	w.call(7, 6, "thanks")
	w.Tick(
		`e7 runs "gold"`,
		"to 2: CallsAnswer 1: taken 1, target is here",
		`to 3: Segment 2.1 [e5 "paid"]`,
		`to 3: Calls 1 ["thanks" for e6]`,
	)
}

// newWorldThatOwes returns a world in which worker 3 has e7 and lacks over 256 KiB of causes. A request for those is out.
func newWorldThatOwes(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, 2, 3)
	w.ghosts[7] = 3
	w.Receive(2, segmentWith(strings.Repeat("x", 257<<10)))
	w.Tick("to store: partial; Segment 2.1 [e5 (257 KiB)]")
	return w
}

func TestABatchEndsAtTheFirstCallWhoseCausesMustWait(t *testing.T) {
	w := newWorldThatOwes(t)
	w.call(1, 7, "a")
	w.Do(func() { w.Link(&w.entities[1].Entity, w.Groups.Received()) })
	w.call(1, 7, "b")
	w.Tick(`to 3: Calls 1 ["a" for e7]`)
	w.Receive(3, peer.CallsAnswer{Number: 1, Taken: 1, TargetIsHere: true})
	w.Wait(3)
	w.Reply(store.Reply{})
	w.Tick(`to 3: Calls 2 ["b" for e7]`, "to store: partial")
}

func TestNoCallOvertakesNewsThatIsHeld(t *testing.T) {
	w := newWorldThatOwes(t)
	w.Groups.NoteStarted()
	w.Groups.Announce(w.Mesh.Peer(3), peer.Recovered{Membership: 1})
	w.call(1, 7, "a")
	w.Wait(3)
	w.Reply(store.Reply{})
	w.Tick("to 3: Segment 1.1 [started]", "to 3: Recovered 1", `to 3: Calls 1 ["a" for e7]`, "to store: partial; Segment 1.1 [started]")
}

func TestABatchThatARetiredWorkerHasNotAnsweredGoesElsewhere(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.Receive(2, peer.Retired{})
	w.ghosts[7] = 3
	w.Tick(`to 3: Calls 2 ["a" for e7, "b" for e7]`)
}

func TestUnsavedCallsThatWereWithALostWorkerFailAndAreNotTriedAgain(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.Lose(2)
	w.ghosts[7] = 3
	w.call(1, 7, "c")
	w.Tick(
		`e1 hears that "a" for e7 `+isUnknown,
		`e1 hears that "b" for e7 `+isUnknown,
		`to 3: Calls 2 ["c" for e7]`,
		"to store: whole",
	)
	w.Receive(3, peer.CallsAnswer{Number: 2, Taken: 1, TargetIsHere: true})
	w.Tick()
	w.Assert(w.router.Empty() && w.router.WaitingBytes() == 0, "nothing is left")
}

func TestLaterCallsWaitForTheSavedCallsThatWereWithALostWorker(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.spawn(2)
	w.ghosts[7] = 2
	w.call(2, 7, "a")
	w.Tick("to 2: Segment 1.1 [e2, entry1 for 2]", `to 2: Calls 1 ["a" for e7 as entry1]`)

	w.Lose(2)
	w.ghosts[7] = 3
	w.call(2, 7, "b")
	w.Tick("to store: whole; Segment 1.1 [e2, entry1 for 2]; Segment 1.2 [e2, entry2]")
	w.Reply(store.Reply{})
	w.Wait(3)
	w.Assert(w.Sender(2).AwaitsAnswer(), "the sender stays for the recovery")

	w.restore(w.Stored(parttest.EntryID(1)))
	w.Tick()
	w.Recover()
	w.Tick("to 3: Segment 1.3 [entry1 for 3, entry2 for 3]", `to 3: Calls 2 ["a" for e7 as entry1, "b" for e7 as entry2]`)
}

func TestAStopDoesNotWaitForTheRecoveryOfABatch(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(2)
	w.ghosts[7] = 2
	w.call(2, 7, "a")
	w.Tick("to 2: Segment 1.1 [e2, entry1 for 2]", `to 2: Calls 1 ["a" for e7 as entry1]`)
	w.Lose(2)
	w.Clock.Stop()
	w.Tick("to store: whole; Segment 1.1 [e2, entry1 for 2]")
	w.Assert(w.router.Empty(), "the call is left for the next start")
}
