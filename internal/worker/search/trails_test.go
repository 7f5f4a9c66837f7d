package search_test

import (
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/search"
)

func TestATrailLastsUntilLongAfterTheEntityIsAccepted(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.handOver(3)
	w.Wait(2 * search.TrailTicks)
	w.Do(w.finder.Forget)
	w.locate()
	w.Tick("e7 is at 3")
	w.Assert(w.finder.AwaitsAcceptance(w.Mesh.Peer(3)), "worker 3 has yet to accept the entity")

	w.Receive(3, peer.Accepted{ID: sought, Generation: generation + 1})
	w.Wait(search.TrailTicks)
	w.Assert(!w.finder.AwaitsAcceptance(w.Mesh.Peer(3)), "worker 3 has accepted the entity")
	w.Do(w.finder.Forget)
	w.locate()
	w.Tick("e7 is at 3")

	w.Do(w.finder.Forget)
	w.beginSearch()
}

func TestATrailIsTimedByTheWorkerThatIsAhead(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.handOver(3)
	w.Receive(3, peer.Accepted{ID: sought, Generation: generation + 1, Tick: w.Clock.Tick + 100})
	w.Wait(search.TrailTicks + 99)
	w.Do(w.finder.Forget)
	w.locate()
	w.Tick("e7 is at 3")
}

func TestAnEntityThatComesBackLeavesNoTrail(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.handOver(3)
	w.finder.Arrived(sought)
	w.beginSearch()
}

func TestTheAcceptanceOfAnEarlierHandoverLeavesTheTrail(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.finder.NoteSent(w.Mesh.Peer(2), sought, 1)
	w.handOver(3)
	w.Receive(2, peer.Accepted{ID: sought, Generation: 1})
	w.Wait(2 * search.TrailTicks)
	w.Do(w.finder.Forget)
	w.locate()
	w.Tick("e7 is at 3")
}

func TestAGhostIsTrustedBeforeATrail(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.handOver(3)
	w.ghostHolder = 2
	w.locate()
	w.Tick("e7 is at 2")
}

func TestAHandoverReplacesWhatASearchHasFound(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.Receive(2, w.found(1, 2, 1))
	w.Tick()
	w.finder.Arrived(sought)
	w.handOver(3)
	w.locate()
	w.Tick("e7 is at 3")
}

func TestAnEntityThatThisWorkerHasSentIsNotGone(t *testing.T) {
	w := newWorld(t, 2)
	w.handOver(2)
	w.Do(func() { w.finder.Search(sought) })
	w.Tick("to 2: Where e7, round 1")
	w.Receive(2, w.nowhere(1))
	w.Tick("to 2: Where e7, round 2")
}

func TestATrailToALostWorkerExpires(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.handOver(3)
	lost := w.Mesh.Peer(3)
	w.Lose(3)
	w.Recover()
	w.Receive(2, peer.Where{ID: sought, Round: 1})
	w.Tick("to 2: Found e7, round 1: at 3, generation 5", "to store: whole")
	w.Assert(!w.finder.AwaitsAcceptance(lost), "nothing is awaited from the lost worker")

	w.Wait(search.TrailTicks + 1)
	w.finder.Forget()
	w.Receive(2, peer.Where{ID: sought, Round: 2})
	w.Tick("to 2: Found e7, round 2: nowhere, generation 0")
}

func TestAnEntityThatIsPutAwayIsHereUntilTheStoreHasIt(t *testing.T) {
	w := newWorld(t, 2)
	w.finder.NoteParked(sought, generation)
	w.Receive(2, peer.Where{ID: sought, Round: 1})
	w.Tick("to 2: Found e7, round 1: at 1, generation 5", "to store: partial")

	w.Reply(store.Reply{})
	w.Receive(2, peer.Where{ID: sought, Round: 2})
	w.Tick("to 2: Found e7, round 2: nowhere, generation 5")
}

func TestALateReplyDoesNotEndTheTrailOfAnEntityThatHasComeBack(t *testing.T) {
	w := newWorld(t, 2)
	w.finder.NoteParked(sought, generation)
	w.Tick("to store: partial")
	w.finder.NoteSent(w.Mesh.Peer(2), sought, generation+2)
	w.Reply(store.Reply{})
	w.locate()
	w.Tick("e7 is at 2")
}

func TestHandoversAreAcceptedAndCounted(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Do(func() { w.finder.Accept(w.Mesh.Peer(2), sought, generation) })
	w.Tick("to 2: Accepted e7, generation 4")
	w.handOver(3)
	sent, accepted := w.finder.Handovers()
	w.Assert(len(sent) == 1 && sent[3] == 1, "one entity was sent, to worker 3")
	w.Assert(len(accepted) == 1 && accepted[2] == 1, "one entity was accepted, from worker 2")
}

func TestCheckFindsAHandoverThatIsAcceptedTwice(t *testing.T) {
	w := newWorld(t, 2)
	w.handOver(2)
	accepted := peer.Accepted{ID: sought, Generation: generation + 1}
	w.Receive(2, accepted)
	w.Tick()
	w.finder.TakeAccepted(w.Mesh.Peer(2), accepted)
	w.AssertBroken(w.finder.Check(), "worker 2 has accepted more entities than it was sent")
}
