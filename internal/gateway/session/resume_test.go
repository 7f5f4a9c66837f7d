package session

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// playingElsewhere returns a client of another gateway of the same world. Its session is 8.1.
func playingElsewhere(t *testing.T) *player { return newScript(t, elsewhere, 1).playing("ada", 7) }

func TestASessionResumesOnTheSameGatewayUnderAHigherTerm(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.client.Lose()
	s.step("ada is cut off: lost its connection")

	phone := s.hello("phone", ada.ticket)
	s.step(
		"phone <- avatar 7",
		"phone <- welcome back 9.1",
		"worker 1 <- join 9.1 ada term=100/9",
	)

	// The term rises even within one tick, and a connection that is still open is closed.
	s.hello("laptop", phone.ticket)
	s.step(
		"laptop <- avatar 7",
		"laptop <- welcome back 9.1",
		"phone <- goodbye: the session has resumed on another connection",
		"worker 1 <- join 9.1 ada term=100/10",
	)
	Equal(t, "the clients", len(s.table.Clients()), 1)
}

func TestASessionFromAnotherGatewayIsWelcomedOnceEveryWorkerHasAnswered(t *testing.T) {
	old := playingElsewhere(t)
	s := newScript(t, here, 1, 2)
	s.hello("ada", old.ticket)
	s.step(
		"worker 1 <- join 8.1 ada term=100/9 asks",
		"worker 2 <- join 8.1 ada term=100/9 asks",
	)

	s.spawn(7, Walker, 1, old.id)
	memo := &stream.Memo{Client: old.id, Avatar: 7, Greeted: true, Subscriptions: []wire.EntityID{20}}
	s.from(1, stream.AppendAdopted(nil, old.id, memo))
	s.step()

	s.from(2, stream.AppendAdopted(nil, old.id, &stream.Memo{}))
	s.step(
		"follow [20] in place of []",
		"ada <- welcome back 8.1",
		"ada <- avatar 7",
		"worker 1 <- memo 8.1 greeted avatar=7 subscriptions=[20]",
		"worker 2 <- memo 8.1 greeted avatar=7 subscriptions=[20]",
	)
}

func TestAnAdoptionWaitsForANewWorkerAndNotForALostOne(t *testing.T) {
	old := playingElsewhere(t)
	s := newScript(t, here, 1)
	s.hello("ada", old.ticket)
	s.skipStep()

	s.workers.SetView(View(2, 1, 2))
	s.table.Introduce(s.workers.Add(2))
	s.from(1, stream.AppendAdopted(nil, old.id, &stream.Memo{Client: old.id, Greeted: true}))
	s.step("worker 2 <- join 8.1 ada term=100/9 asks", "worker 2 <- introduced up to 9.0")

	s.crash(1)
	s.step("ada <- welcome back 8.1")
}

func TestAnAdoptedSessionJoinsAgainIfItsAvatarNeverComes(t *testing.T) {
	old := playingElsewhere(t)
	s := newScript(t, here, 1)
	ada := s.hello("ada", old.ticket)
	s.from(1, stream.AppendAdopted(nil, old.id, &stream.Memo{Client: old.id, Avatar: 7, Greeted: true}))
	s.skipStep()

	// A command for the avatar is not refused while the avatar may yet come.
	ada.command(7, "wave")
	s.step()

	s.now += avatarPatience
	s.step(
		"ada <- result 0 refused: the entity is gone",
		"worker 1 <- join 8.1 ada term=100/9 host",
		"worker 1 <- memo 8.1",
	)
}

func TestATicketThatNoWorkerKnowsBeginsANewSession(t *testing.T) {
	old := playingElsewhere(t)
	s := newScript(t, here, 1)
	s.hello("ada", old.ticket)
	s.skipStep()
	s.from(1, stream.AppendAdopted(nil, old.id, &stream.Memo{}))
	s.step(
		"ada <- welcome 9.1",
		"worker 1 <- leave 8.1",
		"worker 1 <- join 9.1 ada host",
		"worker 1 <- memo 9.1",
	)
}

func TestATicketThatIsNotTheClientsOwnBeginsANewSession(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.helloAs(stream.Identity{Name: "bob", Account: "bob"}, ada.ticket)
	s.step("bob <- welcome 9.2", "worker 1 <- join 9.2 bob host", "worker 1 <- memo 9.2")

	otherWorld := newScript(t, here, 1)
	otherWorld.table.config.Secret = []byte("another secret")
	s.hello("cy", otherWorld.playing("cy", 7).ticket)
	s.step("cy <- welcome 9.3", "worker 1 <- join 9.3 cy host", "worker 1 <- memo 9.3")
}

func TestASessionGoesToTheGatewayWithTheHigherTerm(t *testing.T) {
	s := newScript(t, here, 1)
	ticket := s.playing("ada", 7).ticket
	ada := s.hello("ada", ticket)
	s.skipStep()

	s.from(1, stream.Moved{Client: ada.id, Term: Term(99, elsewhere)}.Append(nil))
	s.step()

	s.from(1, stream.Moved{Client: ada.id, Term: Term(101, elsewhere)}.Append(nil))
	s.step("ada is cut off: moved to another gateway", "worker 1 <- leave 9.1 moved")
	_, ended := s.table.Ended(ada.id)
	Equal(t, "the session has ended", ended, false)
	Equal(t, "the clients", len(s.table.Clients()), 0)
}
