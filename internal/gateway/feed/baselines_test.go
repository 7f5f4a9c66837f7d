package feed

import (
	"testing"

	"pgregory.net/rapid"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// In these transcripts, a move is "from" the baseline that it was coded against.

// lossSteps is more Steps than a connection takes to give a packet up for lost.
const lossSteps = 90

func TestAnUpdateIsCodedAgainstTheNewestThatWasAcknowledged(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.apply(Move(2, 11))
	s.step("move 2 from 10 to 11")

	s.mute = true
	s.apply(Move(2, 12))
	s.step("move 2 from 11 to 12")
	s.apply(Move(2, 13))
	s.step("move 2 from 11 to 13")

	s.mute = false
	s.step()
	s.apply(Move(2, 14))
	s.step("move 2 from 13 to 14")
}

func TestEachSlotHasItsOwnBaseline(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.hold(3, 20)
	s.apply(Move(2, 11), Move(3, 21))
	s.step("move 2 from 10 to 11", "move 3 from 20 to 21")
	s.apply(Move(2, 12))
	s.step("move 2 from 11 to 12")
	s.apply(Move(2, 13), Move(3, 22))
	s.step("move 2 from 12 to 13", "move 3 from 21 to 22")
}

func TestALostUpdateIsSentAgain(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.losing = true
	s.apply(Move(2, 11))
	s.step()

	s.losing = false
	s.eventually(lossSteps, "move 2 from 10 to 11")
	Equal(t, "the packets that were lost", s.lane.totals.Lost, 1)
}

func TestALostUpdateIsNotSentAgainOnceANewerHasArrived(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.losing = true
	s.apply(Move(2, 11))
	s.step()

	s.losing = false
	s.apply(Move(2, 12))
	s.step("move 2 from 10 to 12")
	s.idle(lossSteps)
}

func TestALatePacketDoesNotTakeABaselineBack(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.hold(3, 20)
	s.clockStopped = true
	s.losing = true
	s.apply(Move(2, 11), Move(3, 21))
	s.step()

	s.losing = false
	s.apply(Move(2, 12))
	s.step("move 2 from 10 to 12")
	s.step()
	s.far.Send(s.lastLost)
	s.step("move 2 from 10 to 11", "move 3 from 20 to 21")

	s.apply(Move(2, 13), Move(3, 22))
	s.step("move 2 from 12 to 13", "move 3 from 21 to 22")
}

func TestALatePacketIsNoBaselineForTheNextEntityInItsSlot(t *testing.T) {
	s := newScript(t)
	s.apply(s.spawn(3, 5000))
	s.hold(2, 10)
	s.clockStopped = true
	s.losing = true
	s.apply(Move(2, 11))
	s.step()

	s.losing = false
	s.apply(stream.AppendDrop(nil, 2))
	s.step("leave 2")
	s.feed.SetSubscriptions([]wire.EntityID{3})
	s.step(`enter 3 at 5000 in slot 1 ["name" "score"]`)

	s.far.Send(s.lastLost)
	s.idle(2)
	i := s.feed.slotOf(s.ref(3))
	Equal(t, "the baseline", s.feed.baseline(i), s.replica.Frame().Motions[s.ref(3)].Tick)
}

func TestAnUpdateThatOvertakesItsEnterIsNoBaseline(t *testing.T) {
	s := newScript(t)
	s.losing = true
	s.apply(s.spawn(2, 10))
	s.step()

	s.losing = false
	s.apply(Move(2, 11))
	s.step("an update for the empty slot 1")
	s.eventually(lossSteps, `enter 2 at 10 in slot 1 ["name" "score"]`, "move 2 from 10 to 11")
}

// The far end also checks that it has the baseline of every update.
func TestTheClientEndsWithEveryLatestPoseWhateverIsLost(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newScript(t)
		at := map[wire.EntityID]int32{2: 0, 3: 0}
		s.hold(2, 0)
		s.hold(3, 0)
		for range 20 {
			s.losing = rapid.Bool().Draw(r, "losing")
			s.mute = rapid.Bool().Draw(r, "mute")
			id := wire.EntityID(rapid.IntRange(2, 3).Draw(r, "mover"))
			at[id]++
			s.apply(Move(id, at[id]))
			s.run()
		}
		s.losing = false
		s.mute = false
		for range lossSteps {
			s.run()
		}
		for _, e := range s.far.slots {
			latest := s.replica.Frame().Motions[s.ref(e.id)].Tick
			if got := e.poses[latest].Position[pose.X]; got != at[e.id] {
				r.Fatalf("the client has %d at %d, and it is at %d", e.id, got, at[e.id])
			}
		}
	})
}
