package search_test

import (
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/search"
)

func TestNobodyIsAskedForAnEntityThatIsHereOrHasAGhost(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.status = search.Live
	w.locate()
	w.Tick("e7 is at 1")

	w.status = search.Parking
	w.locate()
	w.Tick("e7 is not found yet")

	w.status = search.Absent
	w.ghostHolder = 3
	w.locate()
	w.Tick("e7 is at 3")
}

func TestAGhostFromARetiredWorkerIsNotTrusted(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.ghostHolder = 3
	w.Receive(3, peer.Retired{})
	w.beginSearch()
}

func TestASearchEndsWithTheWorkerThatHasTheEntity(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.locate()
	w.Tick("e7 is not found yet")

	w.Receive(3, w.found(1, 3, 1))
	w.locate()
	w.Tick("e7 is at 3")

	// The other answer comes late, and changes nothing.
	w.Receive(2, w.nowhere(1))
	w.locate()
	w.Tick("e7 is at 3")
}

func TestAResultIsTrustedForSixtyTicks(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.Receive(3, w.found(1, 3, 1))
	w.Wait(60)
	w.locate()
	w.Tick("e7 is at 3")
	w.locate()
	w.Tick("e7 is not found yet", "to 2: Where e7, round 2", "to 3: Where e7, round 2")
}

func TestAnEntityIsGoneOnlyWhenAllHaveAnswered(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.Receive(2, w.nowhere(1))
	w.locate()
	w.Tick("e7 is not found yet")

	w.Receive(3, w.nowhere(1))
	w.locate()
	w.Tick("e7 is gone")

	// The entity may come back from the store, so that result is soon dropped.
	w.Tick()
	w.locate()
	w.Tick("e7 is not found yet", "to 2: Where e7, round 2", "to 3: Where e7, round 2")
}

func TestAnswersThatProveNothingBeginAnotherRound(t *testing.T) {
	sentTo := func(at wire.Node) func(*peer.Found) {
		return func(m *peer.Found) {
			m.At = at
			m.Generation = 1
		}
	}
	for name, spoil := range map[string]func(*peer.Found){
		"the worker is not settled":         func(m *peer.Found) { m.Settled = 0 },
		"the answers are too far apart":     func(m *peer.Found) { m.Tick += search.TrailTicks / 2 },
		"the entity is on its way to 2":     sentTo(2),
		"the entity is on its way here":     sentTo(1),
		"the worker is far behind the rest": func(m *peer.Found) { m.Tick -= search.TrailTicks / 2 },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2, 3)
			w.beginSearch()
			spoilt := w.nowhere(1)
			spoil(&spoilt)
			w.Receive(2, w.nowhere(1))
			w.Receive(3, spoilt)
			w.locate()
			w.Tick("e7 is not found yet", "to 2: Where e7, round 2", "to 3: Where e7, round 2")
		})
	}
}

func TestTheTrailOfTheHighestGenerationCounts(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	// The entity went from worker 3 to worker 2, and despawned there.
	w.Receive(2, w.found(1, 0, 3))
	w.Receive(3, w.found(1, 2, 2))
	w.locate()
	w.Tick("e7 is gone")
}

func TestALossOfWorkersBeginsEachSearchAgainAndNothingIsGoneUntilTheRecovery(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.Lose(3)
	w.locate()
	w.Tick("e7 is not found yet", "to 2: Where e7, round 2", "to store: whole")

	w.Receive(2, w.nowhere(1))
	w.Tick()

	// This worker was not settled when it began round 2.
	w.Recover()
	w.Receive(2, w.nowhere(2))
	w.Tick("to 2: Where e7, round 3")

	// A trail to the lost worker leads nowhere now.
	w.Receive(2, w.found(3, 3, 1))
	w.locate()
	w.Tick("e7 is gone")
}

func TestALossOfWorkersDropsWhatSearchesHaveFound(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.Receive(2, w.found(1, 2, 1))
	w.Tick()
	w.Lose(3)
	w.locate()
	w.Tick("e7 is not found yet", "to 2: Where e7, round 2", "to store: whole")
}

func TestAWorkerAloneNeedsOnlyToBeSettled(t *testing.T) {
	w := newWorld(t, 2)
	w.Lose(2)
	w.locate()
	w.Tick("e7 is not found yet", "to store: whole")
	w.Recover()
	w.locate()
	w.Tick("e7 is gone")
}

func TestAnArrivalEndsTheSearch(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.Assert(w.finder.Arrived(sought), "the entity was sought")
	w.Assert(!w.finder.Arrived(sought), "the search is over")

	w.Receive(2, w.found(1, 1, 1))
	w.Receive(3, w.nowhere(1))
	w.Tick()
}

func TestASearchProvesNothingOfAnEntityThatEndsHereInTheSameTick(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.beginSearch()
	w.justEnded = true
	w.Receive(2, w.nowhere(1))
	w.Receive(3, w.nowhere(1))
	w.Tick()
	w.justEnded = false
	w.locate()
	w.Tick("e7 is not found yet", "to 2: Where e7, round 2", "to 3: Where e7, round 2")
}

func TestAWorkerThatIsAskedKeepsTheEntityForTheCaller(t *testing.T) {
	w := newWorld(t, 2)
	w.status = search.Live
	w.Receive(2, peer.Where{ID: sought, Round: 5})
	w.Tick("e7 is kept for a caller", "to 2: Found e7, round 5: at 1, generation 4")
	w.Tick()
}

func TestAnAnswerSaysWhetherTheWorkerIsSettled(t *testing.T) {
	w := newWorld(t, 2, 3)
	w.Lose(3)
	w.Receive(2, peer.Where{ID: sought, Round: 1})
	w.Tick("to 2: Found e7, round 1: nowhere, generation 0, unsettled", "to store: whole")

	// News of a recovery counts from the tick after it has come.
	w.Reply(store.Reply{})
	w.Receive(2, peer.Recovered{Membership: 2}, peer.Where{ID: sought, Round: 2})
	w.Tick("to 2: Found e7, round 2: nowhere, generation 0, unsettled")
	w.Receive(2, peer.Where{ID: sought, Round: 3})
	w.Tick("to 2: Found e7, round 3: nowhere, generation 0")
}

func TestTheTombstoneGoesAheadOfTheAnswerThatAnEntityIsNowhere(t *testing.T) {
	w := newWorld(t, 2)
	w.Groups.LogTombstone(sought, generation)
	w.finder.NoteEnded(sought, generation)
	w.Receive(2, peer.Where{ID: sought, Round: 1})
	w.Tick("to 2: Segment 1.1 [e7 ended]", "to 2: Found e7, round 1: nowhere, generation 5")
}

func TestCheckFindsASearchThatCannotEnd(t *testing.T) {
	for _, by := range []int{-2, 1} {
		w := newWorld(t, 2, 3)
		w.beginSearch()
		w.finder.MiscountAnswers(sought, by)
		w.AssertBroken(w.finder.Check(), "the search for entity 7 waits for")
	}
}
