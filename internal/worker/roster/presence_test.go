package roster_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

func TestTheLeaveHookRunsOnceAndBeforeTheEntitiesArePutAway(t *testing.T) {
	w := newWorld(t)
	w.joinAsGuest()
	w.Receive(8, stream.Leave{Client: c1})
	w.Tick(
		"c1's entities have no gateway",
		"OnLeave c1",
		"c1's entities are put away",
		"to 2: Segment 1.2 [entry1 ended]",
		"to 2: Farewell c1",
		"to store: partial; Segment 1.2 [entry1 ended]",
	)

	w.Receive(8, stream.Leave{Client: c1})
	w.Do(func() { w.roster.Dismiss(c1) })
	w.sweep()
	w.Tick()
}

func TestAPresenceSaysWhoIsOwedTheLeaveHook(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, w.host(c1, stream.Identity{Name: "Ada", Claims: "{}"}))
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1]")
	r := wire.NewReader(w.Stored(parttest.EntryID(1)).Data)
	w.Assert(r.Byte() == record.PresenceEntry, "the entry is a presence")
	w.Assert(record.ReadPresence(&r) == record.Presence{Client: c1, Name: "Ada", Claims: "{}"}, "the presence is c1's")
}

func TestEachJoinHookOfASessionIsOwedALeaveHook(t *testing.T) {
	w := newWorld(t)
	w.joinAsGuest()
	// A crash has left the client with no entity.
	w.Receive(8, w.host(c1, guest))
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.2 [entry2]")

	w.Receive(8, stream.Leave{Client: c1})
	w.Tick(
		"c1's entities have no gateway",
		"OnLeave c1",
		"OnLeave c1",
		"c1's entities are put away",
		"to 2: Segment 1.2 [entry2]",
		"to 2: Segment 1.3 [entry1 ended, entry2 ended]",
		"to 2: Farewell c1",
		"to 2: Farewell c1",
	)
}

// leaveWithHookOwedElsewhere ends a session that has entities here, and whose leave hook worker 2 owes.
func (w *world) leaveWithHookOwedElsewhere() {
	w.T.Helper()
	w.joinElsewhere(guest)
	w.owners[c1] = true
	w.Receive(8, stream.Leave{Client: c1})
	w.Tick("c1's entities have no gateway")
}

func TestEntitiesWaitForALeaveHookOnAnotherWorker(t *testing.T) {
	w := newWorld(t)
	w.leaveWithHookOwedElsewhere()
	w.Wait(3)
	w.Receive(2, peer.Farewell{Client: c1})
	w.Tick("c1's entities are put away")
}

func TestEntitiesWaitForThatLeaveHookForHalfASecondAtMost(t *testing.T) {
	w := newWorld(t)
	w.leaveWithHookOwedElsewhere()
	w.Wait(w.Clock.Ticks(500*time.Millisecond) - 2)
	w.sweep()
	w.Tick()
	w.sweep()
	w.Tick("c1's entities are put away")
}

func TestEntitiesDoNotWaitForThatLeaveHookInAStop(t *testing.T) {
	w := newWorld(t)
	w.leaveWithHookOwedElsewhere()
	w.Clock.Stop()
	w.sweep()
	w.Tick("c1's entities are put away")
}

// restorePresence has the next tick take up a leave hook that a lost worker owed for a client of ada's.
func (w *world) restorePresence(client wire.ClientID) {
	entry := saving.Entry{ID: record.EntryBit | 3<<wire.CountBits | 5, Generation: 1}
	w.Do(func() { w.roster.RestorePresence(entry, record.Presence{Client: client, Account: "ada"}) })
}

func TestASessionThatACrashHasEndedHasItsLeaveHookAfterTheRecovery(t *testing.T) {
	w := newWorld(t)
	w.Lose(2)
	w.restorePresence(c4)
	w.Tick("to store: whole")
	w.Reply(store.Reply{})
	w.Wait(3)

	w.Recover()
	w.Tick("OnLeave c4", "to 8: Ended c4", "to 9: Ended c4", "to store: partial; Segment 1.1 [entry5 ended]")
	w.Reply(store.Reply{})
	w.sweep()
	w.Wait(3)
}

func TestASessionThatOutlivesItsHostHasItsLeaveHookWhenItEnds(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.restorePresence(c1)
	w.Tick("to 2: Presence c1 of ada")
	w.Wait(3)
	w.Receive(8, stream.Leave{Client: c1})
	w.Tick(
		"OnLeave c1",
		"to 2: Segment 1.1 [entry5 ended]",
		"to 2: Farewell c1 of ada",
		"to store: partial; Segment 1.1 [entry5 ended]",
	)
}

func TestALoginWaitsForTheLeaveHookOfASessionThatACrashHasEnded(t *testing.T) {
	w := newWorld(t)
	w.Receive(2, peer.Presence{Client: c4, Account: "ada"})
	w.Receive(8, w.host(c1, ada))
	w.Tick("to 2: AskClear c1 of ada")
	w.Receive(2, peer.Clear{Client: c1})
	w.Wait(3)
	w.Receive(2, peer.Farewell{Client: c4, Account: "ada"})
	w.Tick("to store: partial; claim ada")
}
