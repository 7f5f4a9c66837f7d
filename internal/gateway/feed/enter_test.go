package feed

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

func shout(id wire.EntityID, text string) []byte {
	return stream.Event{ID: id, Message: Message(0, text)}.Append(nil)
}

func TestEntitiesInRangeEnterNearestFirstWithoutTheirOwnersFields(t *testing.T) {
	s := newScript(t)
	s.apply(s.spawn(2, 120), s.spawn(3, 121), s.spawn(4, 10))
	s.step(
		`enter 4 at 10 in slot 1 ["name" "score"]`,
		`enter 2 at 120 in slot 2 ["name" "score"]`,
	)

	s.apply(Set(avatar, Secret, "mine"), Set(4, Secret, "theirs"), Set(4, Name, "Bob"), Set(3, Name, "Cy"))
	s.step("set 1 Secret=mine", "set 4 Name=Bob")
}

func TestAnEntityEntersThenEmitsAndThenLeaves(t *testing.T) {
	s := newScript(t)
	s.apply(s.spawn(2, 10), shout(2, "bang"), stream.AppendDrop(nil, 2))
	s.step(`enter 2 at 10 in slot 1 ["name" "score"]`, "event 2 bang", "leave 2")
}

func TestAnEntitysLastValuesComeBeforeItsLeave(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.apply(Set(2, Name, "slain"), stream.AppendDrop(nil, 2))
	s.step("set 2 Name=slain", "leave 2")
	Equal(t, "the entities that are held", s.feed.Held(), 1)
}

func TestNoticesKeepTheirPlaceAmongEvents(t *testing.T) {
	s := newScript(t)
	s.apply(s.spawn(2, 500), shout(avatar, "first"), shout(2, "too far to hear"))
	s.feed.Tell(append([]byte{protocol.MsgNotice}, Message(0, "second")...))
	s.apply(shout(avatar, "third"))
	s.step("event 1 first", "notice second", "event 1 third")
}

func TestAnEntityThatWalksOutOfRangeLingersAndThenLeaves(t *testing.T) {
	s := newScript(t)
	s.hold(2, 110)
	s.apply(Move(2, 200))
	s.step("move 2 from 110 to 200")

	rules := s.lane.settings
	s.idle(int(rules.Ticks(rules.Interest.Linger)))
	s.eventually(2*rules.Observer.RescheduleTicks, "leave 2")
}

func TestASubscriptionHoldsAnEntityWhereverItIs(t *testing.T) {
	s := newScript(t)
	s.apply(s.spawn(2, 5000))
	s.step()
	s.feed.SetSubscriptions([]wire.EntityID{2})
	s.step(`enter 2 at 5000 in slot 1 ["name" "score"]`)
	Equal(t, "2 is held", s.feed.Holds(2), true)
}

func TestASlotIsGivenAgainOnlyOnceItsLeaveHasArrived(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	s.mute = true
	s.apply(stream.AppendDrop(nil, 2))
	s.step("leave 2")

	s.mute = false
	s.apply(s.spawn(3, 10))
	s.step(`enter 3 at 10 in slot 2 ["name" "score"]`)
	s.apply(s.spawn(4, 10))
	s.step(`enter 4 at 10 in slot 1 ["name" "score"]`)
}

func TestAnEntityThatBecomesTheClientsOwnEntersAgainWithItsOwnersFields(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	m := Snapshot(2, s.tick, 10)
	m.Owner = client
	s.apply(m.Append(nil))
	s.feed.GainFromOther(s.ref(2))
	s.step("leave 2", `enter 2 at 10 in slot 2 ["name" "secret" "score"]`)
}

func TestEveryEntityEntersAgainOnANewConnection(t *testing.T) {
	s := newScript(t)
	s.hold(2, 10)
	old := s.feed
	old.Suspend()
	s.connect(old.config)
	s.feed.TakeOver(old)
	s.step(
		`enter 1 at 0 in slot 0 ["name" "secret" "score"]`,
		`enter 2 at 10 in slot 1 ["name" "score"]`,
	)
	Equal(t, "the old feed has an entity", old.OwnsAny(), false)
}

func TestAClientVisitsOnlyTheEventsOfWhatItHolds(t *testing.T) {
	for _, strangers := range []wire.EntityID{10, 1000} {
		s := newScript(t)
		for id := range strangers {
			s.apply(s.spawn(10+id, 5000))
		}
		s.hold(2, 10)
		for id := range strangers {
			s.apply(shout(10+id, "unheard"))
		}
		s.apply(shout(2, "first"), shout(avatar, "second"), shout(2, "third"))
		s.step("event 2 first", "event 1 second", "event 2 third")
		Equal(t, "the events that were visited", len(s.lane.heard.sorted), 3)
	}
}
