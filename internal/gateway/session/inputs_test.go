package session

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/protocol"
)

// steer sends a packet of inputs, numbered from first.
func (p *player) steer(first protocol.InputNumber, texts ...string) {
	var all []protocol.Input
	for _, text := range texts {
		all = append(all, protocol.Input{Message: Message(Steer, text)})
	}
	p.send(protocol.AppendInputs(nil, first, all))
}

func TestEachInputIsForwardedOnceAndNumberedWithoutGaps(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.steer(0, "a", "b")
	s.step(`worker 1 <- input 0 to 7 "a" resent`, `worker 1 <- input 1 to 7 "b"`)

	ada.steer(1, "b", "c")
	ada.steer(9, "j")
	s.step(`worker 1 <- input 2 to 7 "c"`, `worker 1 <- input 3 to 7 "j"`)

	next, due := ada.client.InputAck()
	Equal(t, "the next input that is wanted", next, 10)
	Equal(t, "an acknowledgement is due", due, true)
}

func TestInputsFollowTheAvatarToAnotherWorker(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.playing("ada", 7)
	ada.steer(0, "a", "b", "c")
	s.skipStep()

	s.table.ResendInputs(ada.id, 8, 2, 0) // 8 is not the avatar
	s.step()

	s.spawn(7, Walker, 2, ada.id)
	s.table.ResendInputs(ada.id, 7, 2, 1)
	ada.steer(3, "d")
	s.step(
		`worker 2 <- input 1 to 7 "b" resent`,
		`worker 2 <- input 2 to 7 "c" resent`,
		`worker 2 <- input 3 to 7 "d"`,
	)
}

func TestAnActionCannotStandAndAStandingInputCannotBeAnAction(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.send(protocol.AppendInputs(nil, 0, []protocol.Input{
		{Message: Message(Jump, "up"), Action: Message(Steer, "left")},
		{Message: Message(Steer, "left"), Action: Message(Jump, "up")},
	}))
	s.step(`worker 1 <- input 0 to 7 "" resent`, `worker 1 <- input 1 to 7 "left" action="up"`)
	Equal(t, "the refusals", s.table.config.Faults["input refused"], 2)
}

func TestInputsAreDroppedWhileTheWorkersAreCongested(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.workers.SetCongested(true)
	ada.steer(0, "a")
	s.step()

	s.workers.SetCongested(false)
	ada.steer(0, "a", "b")
	s.step(`worker 1 <- input 0 to 7 "b" resent`)
}

func TestInputsBeyondTheBurstAreDropped(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	for i := range protocol.InputNumber(inputBurst + 3) {
		ada.steer(i, "a")
	}
	Equal(t, "the inputs that were dropped", s.table.config.Faults["too many inputs"], 3)
}
