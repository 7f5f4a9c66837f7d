package saving_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker/parttest"
)

func TestAWholeCheckpointIsCutOnceInEachPeriod(t *testing.T) {
	w := world{parttest.New(t, parttest.Options{CheckpointInterval: time.Second})}
	w.Assert(w.Saver.WholeAt() == 61, "the checkpoint of tick 1 is followed by one on tick 61")
	w.Saver.Encode(entity(1, "encoded early"))
	w.change(entity(2, "left for the cut"))
	w.Wait(58)
	w.Tick(`to store: whole; log [e1 "encoded early", e2 "left for the cut"]`)

	w.Reply(store.Reply{})
	w.change(entity(2, "changed again"))
	w.Wait(59)
	w.Tick(`to store: whole; log [e2 "changed again"]`)
}

func TestAPartialCheckpointHasOnlyWhatIsAwaited(t *testing.T) {
	w := newWorld(t)
	w.Saver.Encode(entity(1, ""))
	w.change(entity(2, ""))
	w.link(entity(3, ""), entity(4, ""))
	w.save(entity(5, ""))
	w.Tick("to store: partial; Segment 1.1 [e5]")

	w.Reply(store.Reply{})
	w.Tick("e5 is durable")
	w.Saver.WantWhole()
	w.Tick("to store: whole; Segment 1.2 [e3, e4]; log [e1, e2]")
	w.Reply(store.Reply{})
	w.Wait(3)
}

func TestOneRequestIsOutAtATime(t *testing.T) {
	w := newWorld(t)
	w.save(entity(1, ""))
	w.Tick("to store: partial; Segment 1.1 [e1]")
	first := w.Request

	w.save(entity(2, ""))
	w.Wait(3)
	w.save(entity(3, ""))
	w.Wait(3)

	w.Reply(store.Reply{})
	w.Tick("e1 is durable", "to store: partial; Segment 1.2 [e2, e3]")
	w.Assert(w.Request.Number == first.Number+1, "the requests are numbered in order")
	w.Reply(store.Reply{})
	w.Tick("e2 is durable", "e3 is durable")
}

func TestWhatIsEncodedWhileARequestIsOutLeavesThatRequestAlone(t *testing.T) {
	w := newWorld(t)
	for range 3 {
		w.change(entity(1, "old"))
		w.Saver.WantWhole()
		w.Tick(`to store: whole; log [e1 "old"]`)
		sent := string(w.Request.Log)
		w.Saver.Encode(entity(1, "new"))
		w.Assert(string(w.Request.Log) == sent, "the driver can repeat the request as it was")

		w.Reply(store.Reply{})
		w.Saver.WantWhole()
		w.Tick(`to store: whole; log [e1 "new"]`)
		w.Reply(store.Reply{})
	}
}

func TestWhatIsDurableIsTheStateAtTheEndOfTheTick(t *testing.T) {
	w := newWorld(t)
	e := entity(1, "before")
	w.Do(func() {
		w.save(e)
		e.State = "after"
	})
	w.Tick(`to store: partial; Segment 1.1 [e1 "after"]`)
}

func TestASaveThatFollowsAReplyWaitsForTheNextReply(t *testing.T) {
	w := newWorld(t)
	w.Saver.WhenDurable(func() { w.save(entity(1, "")) })
	w.Tick("to store: partial")
	w.Reply(store.Reply{})
	w.Tick("to store: partial; Segment 1.1 [e1]")
	w.Reply(store.Reply{})
	w.Tick("e1 is durable")
}

func TestTheNextRequestHasEachEntitysLatestHandover(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Saver.LogHandover(entity(1, "").Record(2))
	w.Saver.LogHandover(entity(2, "").Record(2))
	w.Tick()
	w.Saver.LogHandover(entity(1, "").Record(3))
	w.Groups.Hurry()
	w.Tick("to store: partial; log [e1 for 3, e2 for 2]")

	w.Reply(store.Reply{})
	w.Saver.LogHandover(entity(2, "").Record(3))
	w.change(entity(2, ""))
	w.Saver.WantWhole()
	w.Tick("to store: whole; log [e2, e2 for 3]")
}

func TestAStoppingWorkerSavesAtOnceAndIsThenIdle(t *testing.T) {
	for name, test := range map[string]struct {
		dirty   func(world)
		request string
	}{
		"a changed entity":  {func(w world) { w.change(entity(1, "")) }, "whole; log [e1]"},
		"an encoded entity": {func(w world) { w.Saver.Encode(entity(1, "")) }, "whole; log [e1]"},
		"a handover":        {func(w world) { w.Saver.LogHandover(entity(1, "").Record(2)) }, "whole; log [e1 for 2]"},
		"an open group":     {func(w world) { w.link(entity(1, "")) }, "whole; Segment 1.1 [e1]"},
		"a hurry":           {func(w world) { w.Groups.Hurry() }, "whole"},
		"another worker's segment": {
			func(w world) { w.Groups.TakeSegment(w.Mesh.Peer(2), segmentOf2(1, entity(1, ""))) },
			"whole; Segment 2.1 [e1]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2)
			w.Assert(w.Saver.Idle(), "a saver with nothing to save is idle")
			test.dirty(w)
			w.Assert(!w.Saver.Idle(), "the saver has something to save")

			w.Clock.Stop()
			w.Tick("to store: " + test.request)
			w.Assert(!w.Saver.Idle(), "the saver waits for its reply")
			w.Reply(store.Reply{})
			w.Tick()
			w.Assert(w.Saver.Idle(), "everything is saved")
		})
	}
}

func TestARecoveryIsAskedForUntilTheStoreGivesIt(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Lose(2)
	w.Archive.Recovering = true
	w.Tick("to store: whole; recover membership 2 of [1 3]")
	w.Reply(store.Reply{})
	w.Tick("membership 2 is not recovered yet", "to store: partial; recover membership 2 of [1 3]")

	// The answer is to the membership that was asked about, though another has come since.
	w.Lose(3)
	w.Reply(store.Reply{Recovered: &store.Recovered{}})
	w.Tick("membership 2 is recovered", "to store: whole")
}

func TestARequestSaysWhoAsksAndWhatItKnows(t *testing.T) {
	w := newWorld(t)
	w.Groups.Hurry()
	w.Tick("to store: partial")
	w.Reply(store.Reply{Layouts: map[uint64][]byte{1: nil, 2: nil}})
	w.Groups.Hurry()
	w.Tick("to store: partial")
	r := w.Request
	if r.Worker != parttest.Self || r.Tick != w.Clock.Tick || r.Membership != 1 || !r.Seated || r.Layouts != 2 {
		t.Errorf("the request is %+v", r)
	}
}

func TestCheckFindsASaverThatHasLostTrack(t *testing.T) {
	w := newWorld(t)
	w.Groups.Hurry()
	w.Tick("to store: partial")
	w.Saver.DropRequest()
	w.AssertBroken(w.Saver.Check(), "does not match its request")

	w = newWorld(t)
	w.save(entity(1, ""))
	w.Saver.AskWithoutRequest()
	w.AssertBroken(w.Saver.Check(), "no request is out")

	w = newWorld(t)
	w.Saver.LogHandover(entity(1, "").Record(2))
	w.Saver.ForgetHandoverIndexes()
	w.Saver.LogHandover(entity(1, "").Record(3))
	w.AssertBroken(w.Saver.Check(), "two handovers")
}
