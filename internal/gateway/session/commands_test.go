package session

import (
	"testing"
	"time"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

func (p *player) command(target wire.EntityID, text string) {
	p.say(append(wire.AppendID([]byte{protocol.MsgCommand}, target), Message(0, text)...))
}

// result returns a worker's answer to one of the player's commands.
func (p *player) result(number uint64, outcome stream.Outcome, data string) []byte {
	return stream.Result{Client: p.id, Number: number, Outcome: outcome, Data: []byte(data)}.Append(nil)
}

func TestCommandsGoOutOneBatchAtATime(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.playing("ada", 7)
	s.spawn(8, Walker, 2, ada.id)
	ada.command(7, "a")
	ada.command(7, "b")
	ada.command(7, "c")
	ada.command(8, "d")
	s.step(`worker 1 <- command 0 to 7 "a" first`)

	s.from(1, ada.result(0, stream.Ran, "A"))
	s.step(
		"ada <- result 0 ran: A",
		`worker 1 <- command 1 to 7 "b" first`,
		`worker 1 <- command 2 to 7 "c"`,
	)

	s.from(1, ada.result(1, stream.Refused, "no"))
	s.step("ada <- result 1 refused: no")

	s.from(1, ada.result(2, stream.Ran, "C"))
	s.step("ada <- result 2 ran: C", `worker 2 <- command 3 to 8 "d" first`)
}

func TestACommandThatMissesFollowsItsTarget(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.playing("ada", 7)
	ada.command(7, "a")
	s.skipStep()

	s.spawn(7, Walker, 2, ada.id)
	s.from(1, ada.result(0, stream.Missed, ""))
	s.step(`worker 2 <- command 0 to 7 "a" first`)

	s.from(1, ada.result(0, stream.Ran, "from the wrong worker"))
	s.from(2, ada.result(0, stream.Ran, "A"))
	s.step("ada <- result 0 ran: A")
}

func TestACommandThatIsWithALostWorkerIsNotRepeated(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.playing("ada", 7)
	ada.command(7, "a")
	ada.command(7, "b")
	s.skipStep()

	s.spawn(7, Walker, 2, ada.id)
	s.crash(2)
	s.step("ada <- result 0 unknown: a worker was lost", `worker 2 <- command 1 to 7 "b" first`)
}

func TestACommandForTheSessionWaitsForTheJoinHook(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.hello("ada", "")
	s.skipStep()
	ada.command(0, "a")
	s.step()

	s.from(1, stream.AppendJoined(nil, ada.id))
	s.step("worker 1 <- memo 9.1 greeted", `worker 1 <- command 0 to 0 "a" first`)
}

func TestARefusalDoesNotShowThatAnEntityExists(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.spawn(21, Radio, 1, 0)
	s.spawn(22, Walker, 1, 0)
	s.spawn(23, Radio, 1, 0)
	ada.feed.holds = []wire.EntityID{22, 23}
	ada.command(20, "to nothing")
	ada.command(21, "to an entity that is not held")
	ada.command(22, "to an entity that is held")
	ada.command(23, "to an open entity that is held")
	s.step(
		"ada <- result 0 refused: the entity is gone",
		"ada <- result 1 refused: the entity is gone",
		"ada <- result 2 refused: the entity is not yours",
		`worker 1 <- command 3 to 23 "to an open entity that is held" first`,
	)
}

func TestABadValueIsRefusedAndBadBytesEndTheConnection(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.command(7, "\xff")
	s.step("ada <- result 0 refused: a string is not UTF-8")

	ada.say(append(wire.AppendID([]byte{protocol.MsgCommand}, wire.EntityID(7)), Message(1, "there is no command 1")...))
	s.skipStep()
	Equal(t, "the clients that broke the protocol", s.table.config.Faults["client broke the protocol"], 1)
}

func TestCommandsBeyondTheRateAreRefused(t *testing.T) {
	s := newScript(t, here, 1)
	s.table.settings.CommandsPerSecond = 1
	ada := s.playing("ada", 7)
	ada.command(7, "a")
	ada.command(7, "b")
	s.step("ada <- result 1 refused: too many commands a second", `worker 1 <- command 0 to 7 "a" first`)

	s.now += time.Second
	s.from(1, ada.result(0, stream.Ran, "A"))
	ada.command(7, "c")
	s.step("ada <- result 0 ran: A", `worker 1 <- command 2 to 7 "c" first`)
}

func TestANewConnectionHearsOnlyOfItsOwnCommands(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.command(7, "old")
	phone := s.hello("phone", ada.ticket)
	s.skipStep()

	phone.command(7, "new")
	s.from(1, ada.result(0, stream.Ran, "OLD"))
	s.step(`worker 1 <- command 1 to 7 "new" first`)

	s.from(1, ada.result(1, stream.Ran, "NEW"))
	s.step("phone <- result 0 ran: NEW")
}
