package roster_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
)

func TestTheGatewayWithTheHighestTermHasASession(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(guest)
	w.owners[c1] = true
	w.Receive(9, resumeC1(2))
	w.Tick("c1's entities go to gateway 9", "to 8: Moved c1, term 2", "to 9: Adopted c1, avatar e7")

	w.Receive(8, resumeC1(2))
	w.Tick("to 8: Moved c1, term 2")
	w.Receive(8, resumeC1(3))
	w.Tick("c1's entities go to gateway 8", "to 8: Adopted c1, avatar e7", "to 9: Moved c1, term 3")
}

func TestAGatewayThatHasLostASessionHasNoSayInIt(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(guest)
	w.Receive(9, resumeC1(2))
	w.Tick("to 8: Moved c1, term 2", "to 9: Adopted c1, avatar e7")
	w.Receive(8, &stream.Memo{Client: c1, Avatar: 5}, stream.Leave{Client: c1})
	w.Tick()
	s := w.roster.Session(c1)
	w.Assert(s != nil && s.Gateway().Node == 9 && s.Avatar() == 7, "the session is as it was, on gateway 9")
}

func TestASessionThatHasEndedCannotBeResumed(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(guest)
	w.Receive(8, stream.Leave{Client: c1, Why: "cheating"})
	w.Receive(9, resumeC1(2))
	w.Tick("to 9: Ended c1: cheating")

	// The reason is forgotten in time, and the end is not.
	w.Skip(time.Minute)
	w.sweep()
	w.Tick()
	w.Receive(9, resumeC1(3))
	w.Tick("to 9: Ended c1")
}

func TestAResumeRepeatsTheNewsOfTheJoinHookAndNotTheHook(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, w.host(c1, guest), &stream.Memo{Client: c1, Host: parttest.Self})
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1]")
	w.Receive(9, resumeC1(2))
	w.Tick("c1's entities go to gateway 9", "to 8: Moved c1, term 2", "to 9: Adopted c1", "to 9: Joined c1")
}

func TestAResumeThatOutrunsTheFirstJoinIsHostedOnce(t *testing.T) {
	w := newWorld(t)
	w.Receive(9, resumeC1(2))
	w.Tick("to 9: Adopted c1")
	w.Receive(9, &stream.Memo{Client: c1, Host: parttest.Self})
	w.Tick("OnJoin c1", "to 9: Joined c1", "to store: partial; Segment 1.1 [entry1]")
	w.Receive(8, w.host(c1, guest))
	w.Tick("to 8: Moved c1, term 2")
}

func TestTheSessionsOfALostGatewayWaitToBeResumed(t *testing.T) {
	w := newWorld(t)
	w.joinAsGuest()
	w.Receive(9, w.join(c3, guest))
	w.Lose(8)
	w.Tick("c1's entities have no gateway", "to 2: Roster 2")
	w.Assert(w.roster.HasOrphans() && w.roster.Home(c1) == nil, "c1 has no gateway")
	w.Assert(!w.roster.HasLeft(c1), "c1 may come back")

	// What the game does meanwhile is kept for the next gateway.
	w.roster.SetFocus(w.roster.Session(c1), stream.Focus{Client: c1, Space: "cellar"})
	w.roster.NoteTie(w.roster.Session(c1), stream.Tie{Op: stream.OpControl, Client: c1, ID: 5})
	w.Receive(9, resumeC1(2))
	w.Tick("c1's entities go to gateway 9", "to 9: Adopted c1, avatar e5, in cellar", "to 9: Joined c1")

	w.Skip(time.Minute)
	w.sweep()
	w.Tick()
	w.Assert(!w.roster.HasOrphans() && w.roster.Session(c1) != nil, "c1 has resumed for good")
}

func TestAnOrphanEndsWithTheResumeWindow(t *testing.T) {
	w := newWorld(t)
	w.joinAsGuest()
	w.Receive(8, stream.Leave{Client: c1, Moved: true})
	w.Tick("c1's entities have no gateway")
	w.Wait(w.Clock.Ticks(w.Clock.Settings.ResumeWindow) - 2)
	w.sweep()
	w.Tick()

	w.sweep()
	w.Tick(
		"OnLeave c1",
		"c1's entities are put away",
		"to 2: Segment 1.2 [entry1 ended]",
		"to 2: Farewell c1",
		"to store: partial; Segment 1.2 [entry1 ended]",
	)
	w.Receive(9, resumeC1(2))
	w.Tick("to 9: Ended c1")
}

// orphanC1 leaves c1 with no gateway, and the whole resume window of 1,800 ticks before it.
func (w *world) orphanC1() {
	w.T.Helper()
	w.joinElsewhere(guest)
	w.Receive(8, stream.Leave{Client: c1, Moved: true})
	w.Tick()
}

func TestAnOrphanThatIsKickedEndsOnEveryWorker(t *testing.T) {
	w := newWorld(t)
	w.orphanC1()
	w.Do(func() { w.roster.Kick(w.roster.Session(c1), "cheating") })
	w.sweep()
	w.Tick("to 2: Orphan c1, term 1, 0 ticks left")
	w.Receive(9, resumeC1(2))
	w.Tick("to 9: Ended c1: cheating")
}

func TestOnlyANewWorkerIsToldOfOrphans(t *testing.T) {
	w := newWorld(t)
	w.orphanC1()
	w.AddWorkers(10)
	w.Tick("to 2: Roster 2", "to 10: Orphan c1, term 1, 1799 ticks left", "to 10: Roster 2", "to store: whole")
}

// orphan returns another worker's word that c1, in its first term, has no gateway.
func (w *world) orphan(ticksLeft wire.Tick) peer.Orphan {
	return peer.Orphan{Until: w.Clock.Tick + ticksLeft, Join: stream.Join{Client: c1, Term: 1}, Memo: *greeted(c1, 2)}
}

func TestAnOrphanThatAnotherWorkerTellsOfCanBeResumed(t *testing.T) {
	w := newWorld(t)
	w.Receive(2, w.orphan(100))
	w.Receive(9, resumeC1(2))
	w.Tick("to 9: Adopted c1, avatar e7")

	// The same word, coming late, is of an earlier term.
	w.Receive(2, w.orphan(100))
	w.Tick()
	w.Assert(!w.roster.HasOrphans(), "c1 is still on gateway 9")
}

func TestAnOrphanEndsAtTheEarliestTimeThatAnyWorkerHas(t *testing.T) {
	w := newWorld(t)
	w.orphanC1()
	w.Receive(2, w.orphan(1), w.orphan(100))
	w.sweep()
	w.Tick()
	w.Assert(w.roster.HasLeft(c1), "c1 has left")

	w.Receive(2, w.orphan(100))
	w.Tick()
	w.Assert(w.roster.Session(c1) == nil, "a client that has left is not brought back")
}

func TestAnUnknownClientHasLeftOnlyOnceEveryNodeHasToldAll(t *testing.T) {
	type word struct {
		from   wire.Node
		record peer.Record
	}
	words := []word{{8, introduced(c1)}, {9, introduced(0)}, {2, peer.Roster{Version: 1}}}
	for last := range words {
		w := newUninformedWorld(t)
		w.owners[c1] = true
		w.owners[c2] = true // gateway 8 may yet tell of this one
		for i, word := range words {
			if i != last {
				w.Receive(word.from, word.record)
			}
		}
		w.sweep()
		w.Tick()

		w.Receive(words[last].from, words[last].record)
		w.sweep()
		w.Tick("c1's entities have no gateway", "c1's entities are put away", "to 8: Ended c1", "to 9: Ended c1")
	}
}

func TestTheFirstEntityThatIsOfferedIsTheAvatar(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, w.join(c1, guest))
	w.Tick()
	s := w.roster.Session(c1)
	s.OfferAvatar(5)
	s.OfferAvatar(6)
	w.Assert(s.Avatar() == 5, "e5 is the avatar")
}
