package session

import (
	"testing"

	"github.com/throng/throng/internal/connection"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/stream"
)

func (s *script) kick(p *player, reason string) {
	s.from(1, stream.Kick{Client: p.id, Reason: reason}.Append(nil))
}

func TestAGoodbyeEndsTheSessionAtOnce(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.table.Receive(s.now, ada.client, connection.AppendClose(nil, "bye"))
	s.step("ada <- goodbye: the client left", "worker 1 <- leave 9.1")
	Equal(t, "the session's client", s.table.Find(ada.id), nil)
	Equal(t, "the feed is released", ada.feed.released, true)
}

func TestASilentClientsSessionWaitsForTheResumeWindow(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.now += s.table.settings.ClientTimeout
	s.step("ada is cut off: timed out")
	Equal(t, "the feed is released", ada.feed.released, false)

	s.now += s.table.settings.ResumeWindow - stepTime
	s.step()
	s.step("worker 1 <- leave 9.1")
}

func TestWithNoResumeWindowALostConnectionEndsTheSession(t *testing.T) {
	s := newScript(t, here, 1)
	s.table.settings.ResumeWindow = 0
	s.playing("ada", 7).client.Lose()
	s.step("ada is cut off: lost its connection", "worker 1 <- leave 9.1")
}

func TestACloseBeatsAFailureInTheSameStep(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.client.Lose()
	ada.client.Close("shutting down")
	ada.client.Close("too late")
	s.step("ada <- goodbye: shutting down", "worker 1 <- leave 9.1")
}

func TestAKickedClientGetsItsLastMessagesAndIsNotObeyed(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.command(7, "cheat")
	s.skipStep()

	s.from(1, ada.result(0, stream.Refused, "caught"))
	s.kick(ada, "cheating")
	s.step("ada <- result 0 refused: caught")

	// These packets acknowledge the result.
	ada.command(7, "cheat again")
	ada.steer(0, "run")
	s.step("ada <- goodbye: cheating", `worker 1 <- leave 9.1 why="cheating"`)
}

func TestAKickedClientCannotStayByNotAcknowledging(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.kick(ada, "cheating")
	s.step()
	s.now += kickGrace
	s.step("ada <- goodbye: cheating", `worker 1 <- leave 9.1 why="cheating"`)
}

func TestAClientThatIsKickedWhileAwayIsToldWhenItResumes(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.client.Lose()
	s.skipStep()

	s.kick(ada, "cheating")
	s.hello("phone", ada.ticket)
	s.step("phone <- goodbye: cheating", `worker 1 <- leave 9.1 why="cheating"`)

	s.hello("laptop", ada.ticket)
	s.step("laptop <- goodbye: cheating")

	// The ending is forgotten once no client could still come back.
	s.now += s.table.settings.ResumeWindow + 2*s.table.settings.ClientTimeout
	for range forgetEndingsEvery {
		s.step()
	}
	_, remembered := s.table.Ended(ada.id)
	Equal(t, "the ending is remembered", remembered, false)
}

func TestASessionThatHasEndedForOneWorkerEndsForAll(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.playing("ada", 7)
	s.from(2, stream.AppendEnded(nil, ada.id, ""))
	s.step("ada is cut off: session ended", "worker 1 <- leave 9.1", "worker 2 <- leave 9.1")

	// What a worker says of the session afterwards is ignored.
	s.from(1, stream.AppendEnded(nil, ada.id, ""))
	s.from(1, ada.result(0, stream.Ran, ""))
	s.kick(ada, "late")
	s.step()
}

func TestTheOldestSessionEndsWhenTooManyAreAway(t *testing.T) {
	s := newScript(t, here, 1)
	s.table.settings.MaxClients = 1
	s.playing("ada", 7).client.Lose()
	s.skipStep()
	s.playing("bob", 8).client.Lose()
	s.step("bob is cut off: lost its connection")
	s.step("worker 1 <- leave 9.1")
}

func TestAClientThatFloodsIsClosed(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	for range byteBurst / packetCost {
		ada.send(nil)
	}
	Equal(t, "closing within the burst", ada.client.Closing(), false)
	ada.send(nil)
	s.step("ada <- goodbye: sending too fast: the limit is 1,024 packets or 256 KiB a second", "worker 1 <- leave 9.1")
}

func TestAClientIsClosedRatherThanMissAMessage(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.feed.full = true
	ada.command(20, "to nothing")
	s.step("ada <- goodbye: too far behind: events come faster than this connection carries them", "worker 1 <- leave 9.1")
}
