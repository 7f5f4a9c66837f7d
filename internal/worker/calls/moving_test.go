package calls_test

import (
	"reflect"
	"testing"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// restore has the next tick take up the entries that a recovery has found.
func (w *world) restore(entries ...store.Record) {
	var found []*calls.Call
	for _, entry := range entries {
		r := wire.NewReader(entry.Data)
		w.Assert(r.Byte() == record.CallEntry, "the entry is a call")
		found = append(found, w.router.ReadEntry(&r, saving.Entry{ID: entry.ID, Generation: entry.Generation}))
		w.Assert(r.End() == nil, "the entry is sound")
	}
	w.Do(func() { w.router.Restore(found) })
}

// entryOf returns the entry that a lost worker has left for a call. The entry's count is the call's order.
func entryOf(c peer.Call) store.Record {
	id := record.EntryBit | 4<<wire.CountBits | wire.EntityID(c.Saved.Order)
	return store.Record{ID: id, Generation: 1, Data: c.Saved.Append([]byte{record.CallEntry})}
}

func TestUnsentCallsLeaveWithTheirSender(t *testing.T) {
	w := newWorld(t, 2, 3)
	sender := w.spawn(2)
	sender.mayLeave = true
	sender.waitsToLeave = true
	w.ghosts[7] = 2
	w.call(2, 7, "a", "b")
	w.Tick()
	w.Assert(!sender.sender.AwaitsAnswer(), "the sender is free to go")

	w.Do(func() {
		leaving, cause := w.router.Depart(&sender.sender, w.Mesh.Peer(3), sender.Cause)
		w.Groups.Ship(w.Mesh.Peer(3), cause)
		w.Note("e2 leaves with %s", parttest.DescribeCalls(calls.Pack(leaving)))
	})
	w.Tick(`e2 leaves with ["a" for e7 as entry1, "b" for e7 as entry2]`, "to 3: Segment 1.1 [e2, entry1 for 3, entry2 for 3]")
	w.Assert(w.router.Empty() && w.router.WaitingBytes() == 0, "nothing is left")
}

func TestACallForALocalTargetLeavesWithItsSenderToo(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7)
	w.entities[1].mayLeave = true
	w.call(1, 7, "a")
	w.Part.AfterNews = func() {
		leaving, _ := w.router.Depart(w.Sender(1), w.Mesh.Peer(2), nil)
		w.Note("e1 leaves with %s", parttest.DescribeCalls(calls.Pack(leaving)))
	}
	w.Tick(`e1 leaves with ["a" for e7]`)
}

func TestACallIsSentAfterATargetThatLeavesInTheSameTick(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7).mayLeave = true
	w.call(1, 7, "a")
	w.Part.AfterNews = func() {
		delete(w.entities, 7)
		w.finder.NoteSent(w.Mesh.Peer(2), 7, 1)
		w.router.FlushAll()
	}
	w.Tick(`to 2: Calls 1 ["a" for e7]`)
}

func TestASenderThatHasBroughtCallsStaysToSendThem(t *testing.T) {
	w := newWorld(t, 2)
	w.entities[1].waitsToLeave = true
	brought, err := w.router.Unpack([]peer.Call{w.remoteCall(1, 1, Greeting{"a"})})
	w.Assert(err == nil, "the calls are sound")
	w.router.Arrive(brought)
	w.Tick("to 2: Where e7, round 1")
	w.Assert(w.Sender(1).AwaitsAnswer(), "the sender stays")
	w.Receive(2, w.found(7, 1, 2))
	w.Tick(`to 2: Calls 1 ["a" for e7]`)
}

func TestRestoredCallsRunInTheOrderInWhichTheyWereMade(t *testing.T) {
	w := newWorld(t)
	w.spawn(7)
	// The sender changed workers, so its last call has a low order and a later tick.
	last := w.remoteCall(5, 1, Greeting{"c"})
	last.Saved.MadeAt = 1
	w.restore(entryOf(last), entryOf(w.remoteCall(5, 3, Greeting{"b"})), entryOf(w.remoteCall(5, 2, Greeting{"a"})))
	w.Tick()
	w.Tick(`e7 runs "a"`, `e7 runs "b"`, `e7 runs "c"`)
}

func TestARestoredCallGoesBackToTheWorkerThatSentIt(t *testing.T) {
	w := newWorld(t, 2, 3)
	c := w.remoteCall(5, 1, Greeting{"a"})
	c.Saved.SentBy = 3
	w.restore(entryOf(c))
	w.Tick("to 3: Segment 1.1 [entry1 for 3]", `to 3: CallsGiven ["a" for e7 as entry1]`)
	w.Assert(w.router.Empty(), "this worker is done with the call")
}

func TestAFailureThatItsSenderHasYetToHearOfSurvivesACrash(t *testing.T) {
	w := newWorld(t)
	w.spawn(2).postponed = true
	w.call(2, 7, "a")
	w.Tick()
	w.Saver.WantWhole()
	w.Tick("to store: whole; Segment 1.1 [e2, entry1]; look up e7")
	call := w.Stored(parttest.EntryID(1))
	w.replyWith(store.Found{})
	w.Saver.WantWhole()
	w.Tick("to store: whole; Segment 1.2 [entry1]")
	failure := w.Stored(parttest.EntryID(1))
	w.Assert(failure.Generation > call.Generation, "the failure outranks the call")

	restarted := newWorld(t)
	restarted.spawn(2)
	restarted.restore(failure)
	restarted.Tick()
	restarted.Tick(`e2 hears that "a" for e7 ` + isGone)
}

func TestARestoredTransactionBeginsAgain(t *testing.T) {
	w := newWorld(t)
	c := w.remoteCall(5, 1, Trade{"swap"})
	c.Saved.Transaction = true
	w.restore(entryOf(c))
	w.Tick(`transaction "swap" begins`)
}

func TestARestoredTransactionGoesToABuildThatHasItsHandler(t *testing.T) {
	w := newWorld(t, 2)
	c := w.remoteCall(5, 1, Novelty{"swap"})
	c.Saved.Transaction = true
	w.restore(entryOf(c))
	w.Tick("refusal: message carried")

	next := newSpec()
	next.Register(game.Call, reflect.TypeFor[Novelty](), nil).Unbound = true
	w.Mesh.Meet(2, w.builds.Meet(next.Build()))
	w.Do(w.router.RetryCarried)
	w.Tick("to 2: Segment 1.1 [entry1 for 2]", `to 2: CallsGiven ["swap" for e7 as entry1 (forwarded)]`)
}

func TestARestoredCallThatTheGameHasDroppedIsEnded(t *testing.T) {
	w := newWorld(t)
	w.spawn(7)
	w.restore(entryOf(w.remoteCall(5, 1, Relic{"old"})))
	w.Saver.WantWhole()
	w.Tick("to store: whole; Segment 1.1 [entry1 ended]")
	w.Tick()
}

func TestACallThatNoBuildCanRunIsCarriedUntilOneCan(t *testing.T) {
	w := newWorld(t, 2)
	w.ghosts[7] = 2
	w.restore(entryOf(w.remoteCall(5, 1, Novelty{"new"})))
	w.Saver.WantWhole()
	w.Tick("refusal: message carried", "to store: whole; Segment 1.1 [entry1]")
	w.Reply(store.Reply{})
	w.Do(w.router.RetryCarried)
	w.Tick()

	w.meetNextBuild(2)
	w.Do(w.router.RetryCarried)
	w.Tick("to 2: Segment 1.2 [entry1 for 2]", `to 2: Calls 1 ["new" for e7 as entry1]`)
}

func TestACallThatItsTargetsBuildCannotReadIsCarriedOnlyIfItIsSaved(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7)
	unsaved := w.remoteCall(1, 1, Novelty{"unsaved"})
	unsaved.Saved.Tell = 1
	saved := w.remoteCall(1, 2, Novelty{"saved"})
	saved.Kept = true
	w.Receive(2, peer.Calls{Number: 1, Calls: []peer.Call{unsaved, saved}})
	w.ghosts[1] = 2
	delete(w.entities, 1)
	w.Tick("refusal: message carried", "to 2: CallsAnswer 1: taken 2, target is here", `to 2: Calls 1 ["unsaved" for e1 (failed)]`)
	w.Assert(w.Faults.Counts()["call carried"] == 1, "one call is carried")
}

func TestASenderThatWasStoredRecallsItsEarlierCallsFirst(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7)
	w.Do(func() { w.router.Recall(1, w.Sender(1), 2) })
	w.call(1, 7, "later")
	w.Tick("to 2: Recall e1")
	w.Wait(3)
	w.Assert(w.router.AwaitsRecall(1), "the recall is out")

	w.Receive(2, peer.CallsGiven{Calls: []peer.Call{w.remoteCall(1, 9, Greeting{"earlier"})}}, peer.Recalled{Sender: 1})
	w.Tick(`e7 runs "earlier"`, `e7 runs "later"`)
}

func TestARecallIsAnsweredOnceNoneOfItsCallsAreAway(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.call(1, 7, "c")
	w.Tick()
	delete(w.entities, 1)
	w.Receive(3, peer.Recall{Sender: 1})
	w.Wait(3)
	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 1, TargetIsHere: true})
	w.Tick(`to 3: CallsGiven ["b" for e7, "c" for e7]`, "to 3: Recalled e1")
	w.Assert(w.router.Empty(), "this worker is done with the calls")
}

func TestARecallThatThisWorkerIsMakingTooIsAnsweredAfterIt(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.spawn(2)
	w.Do(func() { w.router.Recall(2, w.Sender(2), 2) })
	w.call(2, 7, "a")
	w.Tick("to 2: Recall e2")
	delete(w.entities, 2)
	w.ghosts[7] = 2
	w.Receive(3, peer.Recall{Sender: 2})
	w.Wait(3)
	w.Receive(2, peer.Recalled{Sender: 2})
	w.Tick("to 3: Segment 1.1 [e2, entry1 for 3]", `to 3: CallsGiven ["a" for e7 as entry1]`, "to 3: Recalled e2")
}

func TestASenderThatComesBackToTheSameWorkerHasItsChannelsAgain(t *testing.T) {
	w := newWorldWithBatchOut(t)
	back := w.spawn(1)
	w.Do(func() { w.router.Recall(1, &back.sender, parttest.Self) })
	w.Tick()
	w.Assert(back.sender.AwaitsAnswer(), "the sender must stay for the answer to its earlier batch")
}

func TestARecallOfALostWorkersCallsEndsWithTheRecovery(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7)
	w.Do(func() { w.router.Recall(1, w.Sender(1), 2) })
	w.call(1, 7, "a")
	w.Tick("to 2: Recall e1")
	w.Lose(2)
	w.Tick("to store: whole")
	w.Wait(3)
	w.Recover()
	w.Tick()
	w.Tick(`e7 runs "a"`)
}
