package saving_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

func TestEachWorkerIsSentASegmentOnceAndToldWhenItIsWritten(t *testing.T) {
	w := newWorld(t, 2, 3)
	first := w.link(entity(1, ""), entity(2, ""))
	w.ship(2, first)
	w.Tick("to 2: Segment 1.1 [e1, e2]")
	w.ship(2, first)
	w.Tick()

	// A later segment may depend on all before it.
	second := w.link(entity(3, ""))
	w.ship(2, second)
	w.ship(3, second)
	w.Tick("to 2: Segment 1.2 [e3]", "to 3: Segment 1.1 [e1, e2]", "to 3: Segment 1.2 [e3]")

	w.Groups.Hurry()
	w.Tick("to store: partial; Segment 1.1 [e1, e2]; Segment 1.2 [e3]")
	w.Reply(store.Reply{})
	w.Tick("to 2: Written 2", "to 3: Written 2")
}

func TestWhatIsDurableIsNotShipped(t *testing.T) {
	w := newWorld(t, 2)
	e := entity(1, "")
	w.save(e)
	w.Tick("to store: partial; Segment 1.1 [e1]")
	w.Reply(store.Reply{})
	w.ship(2, e.Cause)
	w.Tick("e1 is durable")
}

func TestAnotherWorkersSegmentIsPassedOnAndWrittenBeforeItsEffects(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Receive(2, segmentOf2(1, entity(7, "paid")))
	w.Tick()
	e := entity(1, "was paid")
	g := w.Link(e, w.Groups.Received())
	w.ship(2, g)
	w.ship(3, g)
	w.Tick(
		`to 2: Segment 1.1 [e1 "was paid"]`,
		`to 3: Segment 2.1 [e7 "paid"]`,
		`to 3: Segment 1.1 [e1 "was paid"]`,
	)
	w.Groups.Hurry()
	w.Tick(`to store: partial; Segment 2.1 [e7 "paid"]; Segment 1.1 [e1 "was paid"]`)
}

func TestASegmentThatItsWorkerHasWrittenIsForgotten(t *testing.T) {
	w := newWorld(t, 2)
	w.Receive(2, segmentOf2(1, entity(7, "")), segmentOf2(2, entity(8, "")), peer.Written{Number: 1})
	w.Groups.Hurry()
	w.Tick("to store: partial; Segment 2.2 [e8]")
}

func TestALostWorkersSegmentsAreStillWritten(t *testing.T) {
	w := newWorld(t, 2)
	w.Receive(2, segmentOf2(1, entity(7, "")))
	w.Tick()
	w.Lose(2)
	w.Tick("to store: whole; Segment 2.1 [e7]")
}

func TestNobodyIsToldOfASegmentThatOnlyALostWorkerWasSent(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.ship(3, w.link(entity(1, "")))
	w.Tick("to 3: Segment 1.1 [e1]")
	w.Lose(3)
	w.Tick("to store: whole; Segment 1.1 [e1]")
	w.Reply(store.Reply{})
	w.Tick()
}

func TestSegmentsOfOver64KiBHurryACheckpoint(t *testing.T) {
	w := newWorld(t, 2)
	w.Receive(2, segmentOf2(1, largeEntity(7, 60)))
	w.Tick()
	w.Receive(2, segmentOf2(2, largeEntity(8, 5)))
	w.Tick("to store: partial; Segment 2.1 [e7 (60 KiB)]; Segment 2.2 [e8 (5 KiB)]")
}

// newWorldThatOwes returns a world in which worker 3 lacks over 256 KiB of causes, and a request for those is out.
func newWorldThatOwes(t *testing.T) world {
	w := newWorld(t, 2, 3)
	w.Receive(2, segmentOf2(1, largeEntity(7, 257)))
	w.Tick("to store: partial; Segment 2.1 [e7 (257 KiB)]")
	return w
}

func TestLargeCausesWaitForACheckpoint(t *testing.T) {
	w := newWorldThatOwes(t)
	g := w.link(entity(1, ""))
	w.ship(3, g)
	w.Tick("must wait")

	w.Reply(store.Reply{})
	w.Tick("to store: partial; Segment 1.1 [e1]")
	w.Reply(store.Reply{})
	w.ship(3, g)
	w.Tick()
}

func TestALargeGroupWaitsWithoutBeingEncoded(t *testing.T) {
	w := newWorld(t, 2)
	w.Groups.Hurry()
	w.Tick("to store: partial")
	var g *saving.Group
	for id := range wire.EntityID(3000) {
		g = w.Link(entity(id+1, ""), g)
	}
	w.ship(2, g)
	w.Tick("must wait")
}

func TestLargeCausesWaitForHalfASecondInARowAtMost(t *testing.T) {
	w := newWorldThatOwes(t)
	g := w.Groups.Received()
	w.ship(3, g)
	w.Tick("must wait")
	w.Tick()

	for range w.Clock.Ticks(500 * time.Millisecond) {
		w.ship(3, g)
		w.Tick("must wait")
	}
	w.ship(3, g)
	w.Tick("to 3: Segment 2.1 [e7 (257 KiB)]")
}

func TestBeyond64MiBOfSegmentsWhatHasCausesWaitsForTheStore(t *testing.T) {
	w := newWorld(t, 2)
	w.Groups.Hurry()
	w.Tick("to store: partial")
	w.Groups.TakeSegment(w.Mesh.Peer(2), peer.Segment{Segment: &store.Segment{Origin: 2, Number: 1, Log: make([]byte, 64<<20+1)}})
	g := w.link(entity(1, ""))
	for range 60 {
		w.ship(2, g)
		w.ship(2, g)
		w.ship(2, nil)
		w.Tick("must wait", "must wait")
	}
	w.Assert(w.Faults.Counts()["waiting for the store"] == 60, "each tick of the wait is counted once")

	w.Receive(2, peer.Written{Number: 1})
	w.ship(2, g)
	w.Tick("to 2: Segment 1.1 [e1]")
}

func TestNewsFollowsTheChangesOfItsTick(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Groups.AnnounceToAll(peer.Recovered{Membership: 1})
	w.Groups.NoteStarted()
	w.Tick(
		"to 2: Segment 1.1 [started]",
		"to 2: Recovered 1",
		"to 3: Segment 1.1 [started]",
		"to 3: Recovered 1",
	)
	w.Assert(!w.Groups.HasNews(), "the news has gone")
}

func TestAllNewsIsHeldWhileAnyWorkerLacksLargeCauses(t *testing.T) {
	w := newWorldThatOwes(t)
	w.Groups.NoteStarted()
	w.Tick()
	w.Assert(!w.Groups.NewsHeld(), "nothing is held while there is no news")

	w.Groups.Announce(w.Mesh.Peer(2), peer.Recovered{Membership: 1})
	w.Wait(3)
	w.Assert(w.Groups.NewsHeld(), "the news is held")

	w.Reply(store.Reply{})
	w.Tick("to 2: Segment 1.1 [started]", "to 2: Recovered 1", "to store: partial; Segment 1.1 [started]")
	w.Assert(!w.Groups.NewsHeld(), "the news is held no longer")
}

func TestNewsForALostWorkerIsDropped(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Groups.NoteStarted()
	w.Groups.Announce(w.Mesh.Peer(3), peer.Recovered{Membership: 1})
	w.Lose(3)
	w.Tick("to store: whole; Segment 1.1 [started]")

	// No worker has the segment, so none is told that it is written.
	w.Reply(store.Reply{})
	w.Tick()
}
