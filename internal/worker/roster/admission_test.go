package roster_test

import (
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
)

const kickOfC1 = "to 8: Kick c1: the account has joined from somewhere else"

var busy = store.Reply{Claims: []store.Claim{{Busy: true}}}

func TestAGameWithNoHooksGivesAFocusAndSavesNothing(t *testing.T) {
	w := newWorld(t)
	w.noHooks = true
	w.Receive(8, w.host(c1, guest))
	w.Tick("to 8: Focus c1, points 1", "to 8: Joined c1")
	w.Receive(8, stream.Leave{Client: c1})
	w.Tick()
}

func TestAnAccountIsClearedThenClaimedThenGreeted(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, w.host(c1, ada))
	w.Tick("to 2: AskClear c1 of ada")
	w.Receive(2, peer.Clear{Client: c2})
	w.Wait(3)
	w.Receive(2, peer.Clear{Client: c1})
	w.Tick("to store: partial; claim ada")
	w.Reply(claimed())
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1, release ada]")

	w.Assert(w.roster.IsOnline("ada") && slices.Equal(w.roster.Accounts(), []string{"ada"}), "ada is online")
	w.Assert(w.roster.Player("ada") == 0, "there is no player until the gateway says that it has joined")
	w.Receive(8, greeted(c1, parttest.Self))
	w.Tick()
	w.Assert(w.roster.Player("ada") == c1, "c1 is ada's player")
}

func TestASecondLoginKicksTheFirstAndWaitsForItsLeaveHook(t *testing.T) {
	w := newWorld(t)
	w.claimForAda()
	w.Reply(claimed())
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1, release ada]")
	w.Reply(store.Reply{})

	w.Receive(9, w.host(c3, ada))
	w.Tick("to 2: AskClear c3 of ada", kickOfC1)
	w.Receive(2, peer.Clear{Client: c3})
	w.Wait(3)

	w.Receive(8, stream.Leave{Client: c1})
	w.Tick(
		"c1's entities have no gateway",
		"OnLeave c1",
		"c1's entities are put away",
		"to 2: Segment 1.2 [entry1 ended]",
		"to 2: Farewell c1 of ada",
		"to store: partial; Segment 1.2 [entry1 ended]; claim ada",
	)
	w.Reply(claimed(store.Record{ID: 7}))
	w.Tick("OnReturn c3", "to 2: Written 2", "to 9: Joined c3", "to store: partial; Segment 1.3 [entry2, release ada]")
}

// replaceAdaElsewhere has c3 join here, and end a session of ada's whose leave hook worker 2 owes.
func (w *world) replaceAdaElsewhere() {
	w.T.Helper()
	w.joinElsewhere(ada)
	w.Receive(9, w.host(c3, ada))
	w.Tick("to 2: AskClear c3 of ada", kickOfC1)
	w.Receive(2, peer.Clear{Client: c3})
	w.Receive(8, stream.Leave{Client: c1})
}

func TestASecondLoginWaitsForALeaveHookOnAnotherWorker(t *testing.T) {
	w := newWorld(t)
	w.replaceAdaElsewhere()
	w.Wait(3)
	w.Receive(2, peer.Farewell{Client: c1, Account: "ada"})
	w.Tick("to store: partial; claim ada")
}

func TestASecondLoginWaitsForThatLeaveHookForHalfASecondAtMost(t *testing.T) {
	w := newWorld(t)
	w.replaceAdaElsewhere()
	w.Wait(w.Clock.Ticks(500 * time.Millisecond))
	w.Tick("to store: partial; claim ada")
}

func TestASecondLoginIsKickedIfTheFirstStaysFor30Seconds(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.Receive(9, w.host(c3, ada))
	w.Tick("to 2: AskClear c3 of ada", kickOfC1)
	w.Receive(2, peer.Clear{Client: c3})
	w.Wait(w.Clock.Ticks(30 * time.Second))
	w.Tick("to 9: Kick c3: the account is in use")
	w.Tick()
}

func TestTheEarlierSessionIsKickedWhicheverIsHeardOfFirst(t *testing.T) {
	w := newWorld(t)
	earlier := w.join(c1, ada)
	w.Tick()
	w.Receive(9, w.join(c3, ada), greeted(c3, 2))
	w.Tick()
	w.Receive(8, earlier)
	w.Tick(kickOfC1)
	w.Assert(w.roster.Player("ada") == 0, "an account with two sessions has no player")
}

func TestASessionThatIsNotLetInYetKicksNobody(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.Receive(9, w.join(c3, ada))
	w.Tick()
	w.Receive(9, greeted(c3, 2))
	w.Tick(kickOfC1)
}

func TestAKickIsRepeatedIfTheEarlierSessionResumes(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.Receive(9, w.join(c3, ada), greeted(c3, 2))
	w.Tick(kickOfC1)
	w.Receive(9, resumeC1(2))
	w.Tick("to 8: Moved c1, term 2", "to 9: Adopted c1, avatar e7", "to 9: Kick c1: the account has joined from somewhere else")
}

func TestASessionThatIsReplacedDuringItsClaimHasNoJoinHook(t *testing.T) {
	w := newWorld(t)
	w.claimForAda()
	w.Receive(9, w.host(c3, ada))
	w.Tick("to 2: AskClear c3 of ada", kickOfC1)
	w.Reply(claimed())
	w.Tick("to store: partial; Segment 1.1 [release ada]")
}

func TestAWorkerClearsAnAccountAfterItHasPutTheEarlierSessionAway(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.owners[c1] = true
	w.Receive(2, peer.AskClear{Account: "ada", Client: c3, Joined: w.Clock.Tick}, peer.AskClear{Account: "bob", Client: c2})
	w.Tick("to 2: Clear c2")
	w.Wait(3)

	w.Receive(2, peer.Farewell{Client: c1, Account: "ada"})
	w.Receive(8, stream.Leave{Client: c1})
	w.Do(func() { w.Groups.LogTombstone(7, 1) })
	w.Tick("c1's entities have no gateway", "c1's entities are put away", "to 2: Segment 1.1 [e7 ended]", "to 2: Clear c3")
}

func TestASessionDoesNotHoldUpItsOwnClearance(t *testing.T) {
	w := newWorld(t)
	m := w.join(c1, ada)
	w.Receive(8, m)
	w.Tick()
	w.Receive(2, peer.AskClear{Account: "ada", Client: c1, Joined: m.Tick})
	w.Tick("to 2: Clear c1")
}

func TestALoginWaitsForTheRecoveryOfALostWorkerAndNotForItsAnswer(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, w.host(c1, ada))
	w.Tick("to 2: AskClear c1 of ada")
	w.Lose(2)
	w.Tick("to store: whole")
	w.Reply(store.Reply{})
	w.Wait(3)
	w.Recover()
	w.Tick("to store: partial; claim ada")
}

func TestNoLoginIsGivenUpDuringARecovery(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.Receive(9, w.host(c3, ada))
	w.Tick("to 2: AskClear c3 of ada", kickOfC1)
	w.Lose(2)
	w.Skip(time.Minute)
	w.Tick("to store: whole")
	w.Recover()
	w.Tick("to 9: Kick c3: the account is in use")
}

func TestABusyAccountIsClaimedAgainFor30Seconds(t *testing.T) {
	w := newWorld(t)
	w.claimForAda()
	w.Reply(busy)
	w.Wait(saving.RetryTicks)
	w.Tick("to store: partial; claim ada")
	w.Skip(30 * time.Second)
	w.Reply(busy)
	w.Tick("to 8: Kick c1: the account is in use")
	w.Wait(2 * saving.RetryTicks)
}

func TestAClientThatLeavesDuringItsClaimHasNoHooks(t *testing.T) {
	w := newWorld(t)
	w.claimForAda()
	w.Receive(8, stream.Leave{Client: c1})
	w.Tick()
	w.Reply(claimed())
	w.Tick("to store: partial; Segment 1.1 [release ada]")
}

func TestABusyAccountIsNotClaimedAgainForAClientThatHasLeft(t *testing.T) {
	w := newWorld(t)
	w.claimForAda()
	w.Receive(8, stream.Leave{Client: c1})
	w.Tick()
	w.Reply(busy)
	w.Wait(2 * saving.RetryTicks)
}

func TestAClientThatLeavesBeforeItIsClearedClaimsNothing(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, w.host(c1, ada), stream.Leave{Client: c1})
	w.Tick("to 2: AskClear c1 of ada")
	w.Receive(2, peer.Clear{Client: c1})
	w.Tick()
	w.Assert(!w.roster.IsOnline("ada") && len(w.roster.Accounts()) == 0, "ada is offline")
}

func TestAnAccountIsHeldUntilItsPostponedJoinHookHasRun(t *testing.T) {
	w := newWorld(t)
	w.joinIsPostponed = true
	w.claimForAda()
	w.Reply(claimed())
	w.Wait(3)
	w.Do(w.postponedJoin)
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1, release ada]")
}

func TestAnUnreadableAccountIsKickedAndReleased(t *testing.T) {
	w := newWorld(t)
	w.unreadable = true
	w.claimForAda()
	w.Reply(claimed(store.Record{ID: 7}))
	w.Tick("to 8: Kick c1: "+roster.UnreadableReason, "to store: partial; Segment 1.1 [release ada]")
}

func TestAPanicKeepsOutANewPlayerAndNotOneThatReturns(t *testing.T) {
	w := newWorld(t)
	w.joinPanics = true
	w.Receive(8, w.host(c2, guest))
	w.Tick("OnJoin c2", "to 8: Kick c2: the server could not let you in")

	w.claimForAda()
	w.Reply(claimed(store.Record{ID: 7}))
	w.Tick("OnReturn c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1, release ada]")
}

func TestAOneUseTokenBeginsOneSession(t *testing.T) {
	w := newWorld(t)
	invited := stream.Identity{Once: "t1"}
	w.Receive(8, w.host(c1, invited))
	w.Tick("to store: partial; spend t1")
	w.Receive(8, w.host(c2, invited))
	w.Tick("to 8: Kick c2: the token has been used")
	w.Reply(store.Reply{Spent: []bool{true}})
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1]")
}

func TestATokenThatTheStoreHasSeenKicksItsOwnSessionOnly(t *testing.T) {
	w := newWorld(t)
	w.joinElsewhere(ada)
	w.Receive(9, w.host(c3, stream.Identity{Account: "ada", Once: "t1"}), &stream.Memo{Client: c3, Host: parttest.Self})
	w.Tick("to store: partial; spend t1")
	w.Reply(store.Reply{Spent: []bool{false}})
	w.Tick("to 9: Kick c3: the token has been used")
}

func TestATokenThatWasSpentOnAnotherWorkerIsRefusedAtOnce(t *testing.T) {
	w := newWorld(t)
	invited := stream.Identity{Once: "t1"}
	w.joinElsewhere(invited)
	w.Receive(8, w.host(c2, invited))
	w.Tick("to 8: Kick c2: the token has been used")
}
