package calls_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// newWorldThatAsksStore returns a world of two workers, in which neither has e7. The store has been asked for e7, for e1's call "a".
func newWorldThatAsksStore(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, 2)
	w.call(1, 7, "a")
	w.Tick("to 2: Where e7, round 1")
	w.Receive(2, w.found(7, 1, 0))
	w.Tick("to store: partial; look up e7")
	return w
}

func TestAStoredTargetIsLoadedForItsCalls(t *testing.T) {
	w := newWorldThatAsksStore(t)
	w.call(1, 7, "b")
	w.Wait(3)
	w.replyWith(stored(7))
	w.Tick("e7 comes from the store", `e7 runs "a"`, `e7 runs "b"`)
}

func TestWhatTheStoreSaysOfATargetFailsItsCallToTheSender(t *testing.T) {
	for name, test := range map[string]struct {
		found      store.Found
		visitError error
		outcome    string
	}{
		"it has despawned":     {store.Found{}, nil, isGone},
		"its kind is dropped":  {stored(7), game.ErrGone, isGone},
		"it is set aside":      {store.Found{Aside: true}, nil, isUnreadable},
		"no build can read it": {stored(7), game.ErrUnreadable, isUnreadable},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorldThatAsksStore(t)
			w.visitError = test.visitError
			w.replyWith(test.found)
			w.Tick(`e1 hears that "a" for e7 ` + test.outcome)
			w.Assert(w.router.Empty() && w.Faults.Counts()["call refused"] == 1, "the call has failed once")
		})
	}
}

func TestACallForATargetThatAnotherBuildCanReadIsForwardedOnce(t *testing.T) {
	w := newWorldThatAsksStore(t)
	w.visitError = game.ErrUnreadable
	w.reader = w.Mesh.Peer(2)
	forwarded := w.remoteCall(1, 1, Greeting{"forwarded before"})
	forwarded.Forwarded = true
	forwarded.Saved.Tell = 1
	w.Receive(2, peer.CallsGiven{Calls: []peer.Call{forwarded}})
	w.replyWith(stored(7))
	w.Tick(`e1 hears that "forwarded before" for e7 `+isUnreadable, `to 2: CallsGiven ["a" for e7 (forwarded)]`)
}

func TestATargetThatStaysBusyIsAskedForWithPausesAndThenGivenUp(t *testing.T) {
	const lookUp = "to store: partial; look up e7"
	w := newWorld(t)
	w.call(1, 7, "a")
	w.Tick()
	w.Tick(lookUp)
	w.replyWith(store.Found{Busy: true})
	w.Tick(lookUp)
	for range 198 {
		w.replyWith(store.Found{Busy: true})
		w.Wait(saving.RetryTicks)
		w.Tick(lookUp)
	}
	w.replyWith(store.Found{Busy: true})
	w.Tick(`e1 hears that "a" for e7 ` + isGone)
}

func TestACallThatIsTakenEndsThePausesBetweenLookups(t *testing.T) {
	w := newWorldThatAsksStore(t)
	w.replyWith(store.Found{Busy: true})
	w.Tick("to store: partial; look up e7")
	w.replyWith(store.Found{Busy: true})
	w.ghosts[7] = 2
	w.call(1, 7, "b")
	w.Tick(`to 2: Calls 1 ["a" for e7, "b" for e7]`)

	w.Receive(2, peer.CallsAnswer{Number: 1, Taken: 1})
	w.Tick("to 2: Where e7, round 2")
	w.Receive(2, w.found(7, 2, 0))
	w.Tick("to store: partial; look up e7")
}

func TestAStoreThatIsAwayFailsNoCall(t *testing.T) {
	w := newWorldThatAsksStore(t)
	w.Skip(time.Hour)
	w.Wait(300)
}

func TestAFailureIsLoggedIfItsTransientSenderIsGone(t *testing.T) {
	w := newWorldThatAsksStore(t)
	delete(w.entities, 1)
	w.replyWith(store.Found{})
	w.Tick("to 2: Where e1, round 2")
	w.Receive(2, w.found(1, 2, 0))
	w.Tick("refusal: failure unhandled")
}

func TestASenderThatHasBeenStoredIsLoadedToHearOfAFailure(t *testing.T) {
	w := newWorld(t)
	w.spawn(2)
	w.call(2, 7, "a")
	w.Tick()
	w.Tick("to store: partial; look up e7")
	delete(w.entities, 2)
	w.replyWith(store.Found{})
	w.Tick("to store: partial; look up e2")
	w.replyWith(stored(2))
	w.Tick("e2 comes from the store", `e2 hears that "a" for e7 `+isGone)
}

func TestAStopLeavesASavedCallForTheNextStartAndFailsAnUnsavedOne(t *testing.T) {
	w := newWorld(t)
	w.spawn(2)
	w.call(1, 7, "unsaved")
	w.call(2, 7, "saved")
	w.Tick()
	w.Clock.Stop()
	w.Tick("to store: whole; Segment 1.1 [e2, entry1]")
	w.Reply(store.Reply{})
	w.Tick(`e1 hears that "unsaved" for e7 ` + isUnknown)
	w.Assert(w.router.Empty() && w.Saver.Idle(), "the worker is ready to exit")
}

func TestAStopDoesNotWaitForALookup(t *testing.T) {
	w := newWorld(t)
	w.call(1, 7, "a")
	w.Tick()
	w.Tick("to store: partial; look up e7")
	w.Clock.Stop()
	w.Tick(`e1 hears that "a" for e7 ` + isUnknown)
}

func TestAHaltedWorkerSendsNoCall(t *testing.T) {
	w := newWorldWithBatchOut(t)
	w.Clock.Stop()
	w.Skip(time.Second)
	w.Receive(2, peer.CallsAnswer{Number: 1, TargetIsHere: true})
	w.Wait(3)
}

// newWorldWithKey returns a world of one worker, which has learnt that e7 has the key "red" of a Guild.
func newWorldWithKey(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.spawn(7)
	w.callKey(1, red("Guild"), "a")
	w.Tick()
	w.Tick("to store: partial; look up Guild red")
	w.replyWith(store.Found{ID: 7, Busy: true})
	w.Tick(`e7 runs "a"`)
	return w
}

func TestTheStoreIsAskedAboutAKeyOnceAMinute(t *testing.T) {
	w := newWorldWithKey(t)
	w.Skip(59 * time.Second)
	w.router.ForgetKeys()
	w.callKey(1, red("Guild"), "b")
	w.Wait(2)
	w.Tick(`e7 runs "b"`)

	w.Skip(time.Second)
	w.router.ForgetKeys()
	w.callKey(1, red("Guild"), "c")
	w.Tick()
	w.Tick("to store: partial; look up Guild red")
}

func TestAKeyIsAskedAboutAgainOnceItsEntityIsGone(t *testing.T) {
	w := newWorldWithKey(t)
	delete(w.entities, 7)
	w.spawn(6)
	w.callKey(1, red("Guild"), "b")
	w.Tick()
	w.Tick("to store: partial; look up e7")
	w.replyWith(store.Found{})
	w.Tick("to store: partial; look up Guild red")
	w.replyWith(store.Found{ID: 6, Busy: true})
	w.Tick(`e6 runs "b"`)
}

func TestACallOnAFreeKeyFailsIfItsKindIsNotCreated(t *testing.T) {
	w := newWorld(t, 2)
	w.callKey(1, red("Guild"), "a")
	w.Tick("to store: partial; look up Guild red")
	w.replyWith(store.Found{})
	w.Tick(`e1 hears that "a" for e0 ` + isGone)
}

func TestAnEntityIsMadeForAKeyTogetherWithTheCallThatMakesIt(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(2)
	w.callKey(2, red("Party"), "a")
	w.callKey(2, red("Party"), "b")
	w.Tick("to store: partial; Segment 1.1 [e2, entry1, entry2]; look up Party red or make e9")
	w.replyWith(stored(9))
	w.Tick("e9 comes from the store", `e9 runs "a"`, `e9 runs "b"`)
}

func TestACallOnAKeyGoesToTheWorkerThatHasItsEntity(t *testing.T) {
	w := newWorld(t, 2)
	w.ghosts[7] = 2
	w.callKey(1, red("Party"), "a")
	w.Tick("to store: partial; look up Party red or make e9")
	w.replyWith(store.Found{ID: 7, Busy: true})
	w.Tick(`to 2: Calls 1 ["a" for e7]`)
}

func TestACallOnAKeyOfAnUnknownKindIsUnreadable(t *testing.T) {
	w := newWorld(t, 2)
	w.callKey(1, red("Clan"), "a")
	w.Tick()
	w.Tick(`e1 hears that "a" for e0 ` + isUnreadable)
}
