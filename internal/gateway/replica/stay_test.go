package replica

import (
	"fmt"
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

func handed(to wire.Node, generation wire.Generation) []byte {
	return stream.Handed{ID: 7, To: to, Generation: generation, NextInput: 40}.Append(nil)
}

func shout(text string) []byte { return stream.Event{ID: 7, Message: Message(0, text)}.Append(nil) }

func TestAnEntityStandsStillBetweenTwoStays(t *testing.T) {
	s := withWalker(t)
	s.from(1, Move(7, 1), handed(2, 1))
	s.step("7 is on worker 2, and wants input 40", "7 at 1: moved")

	s.from(1, Move(7, 99))
	s.from(2, Move(7, 99))
	s.step()

	s.from(2, s.stay(1, 1, 2))
	s.step("7 is on worker 2, and wants input 0", "7 at 2: moved")
}

func TestAStayThatIsEarlyWaitsForTheOneBefore(t *testing.T) {
	s := withWalker(t)
	s.from(2, s.stay(1, 1, 2), shout("second"))
	s.step()
	Equal(t, "client 5 has a waiting stay", s.HasWaitingStay(5), true)
	Equal(t, "client 6 has a waiting stay", s.HasWaitingStay(6), false)

	s.from(1, shout("first"), handed(2, 1))
	s.step(
		"7 is on worker 2, and wants input 40",
		"7 is on worker 2, and wants input 0",
		"7 at 2: moved",
		"7 emits first",
		"7 emits second",
	)
	Equal(t, "client 5 has a waiting stay", s.HasWaitingStay(5), false)
}

// The entity goes from worker 1 to 2, to 3, and back to 2.
func TestStaysAreAppliedByGenerationInWhateverOrderStreamsCome(t *testing.T) {
	for _, order := range [][]wire.Node{{1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			s := withWalker(t)
			streams := map[wire.Node][][]byte{
				1: {shout("a"), handed(2, 1)},
				2: {s.stay(1, 1, 1), shout("b"), handed(3, 2), s.stay(3, 3, 3), shout("d")},
				3: {s.stay(2, 2, 2), shout("c"), handed(2, 3)},
			}
			for _, worker := range order {
				s.from(worker, streams[worker]...)
			}
			s.Skip()
			s.step("7 at 3: moved", "7 emits a", "7 emits b", "7 emits c", "7 emits d")
			Equal(t, "the worker", s.entity(7).Worker, 2)
		})
	}
}

func TestAStayOfAnOlderGenerationIsThrownAway(t *testing.T) {
	s := newScript(t)
	s.from(1, s.stay(0, 4, 0))
	s.skipStep()
	s.from(2, s.stay(0, 3, 99), Move(7, 99))
	s.step("client 5 loses an entity")
	Equal(t, "the worker", s.entity(7).Worker, 1)
}

func TestAStayStopsWaitingForOneThatNeverComes(t *testing.T) {
	s := newScript(t)
	s.from(2, s.stay(1, 1, 2))
	s.wait(StayPatience)
	s.step()

	s.wait(1)
	s.step("client 5 gains 7", "7 is on worker 2, and wants input 0")
	s.step("7 at 2: moved changed")
}

func TestAnEntityWhoseNextStayNeverComesIsDropped(t *testing.T) {
	s := withWalker(t)
	s.from(1, handed(2, 1))
	s.skipStep()
	s.wait(StayPatience)
	s.step()
	s.wait(1)
	s.step("7 at 0: gone")
}

func TestClientsHearThatAnEntityLeftBeforeItIsBack(t *testing.T) {
	s := withWalker(t)
	s.from(1, stream.AppendDrop(nil, 7), s.stay(0, 0, 50))
	s.step("7 at 0: gone", "client 5 gains 7", "7 is on worker 1")
	s.step("7 at 50: moved changed")
}

func TestALostWorkersEntityIsRestoredWithoutABreak(t *testing.T) {
	s := withWalker(t)
	s.SetView(View(2, 2, 3))
	s.step()

	s.from(2, s.stay(0, 1, 1))
	s.DropOrphans()
	s.step("7 is on worker 2", "7 at 1: moved")
}

func TestALostWorkersEntityGoesIfTheRecoveryEndsWithoutIt(t *testing.T) {
	s := withWalker(t)
	s.SetView(View(2, 2, 3))
	s.DropOrphans()
	s.step("client 5 loses an entity", "7 at 0: gone")
}

func TestAnEntityThatIsRestoredForAnotherOwnerLeavesFirst(t *testing.T) {
	s := withWalker(t)
	s.SetView(View(2, 2, 3))
	m := Snapshot(7, s.tick, 1)
	m.Owner = 6
	m.Generation = 1
	s.from(2, m.Append(nil))
	s.step("client 5 loses an entity", "7 at 0: gone", "client 6 gains 7", "7 is on worker 2")
}
