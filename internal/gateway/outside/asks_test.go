package outside

import (
	"testing"
	"time"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/stream"
)

// script runs the calls against two workers.
type script struct {
	*Asks
	Transcript
	t *testing.T
}

func newScript(t *testing.T) *script {
	workers := outbox.New()
	workers.SetView(View(1, 1, 2))
	workers.Add(1).Latest.Settled = 1
	workers.Add(2).Latest.Settled = 1
	return &script{Asks: New(workers, map[string]uint64{}), t: t}
}

func (s *script) ask(key string) (cancel func()) {
	cancel, err := s.Add(stream.Ask{Key: key}, func(m stream.Answer) { s.Addf("%s <- %s", key, m.Data) })
	Must(s.t, err)
	return cancel
}

// step sends what is due at a time, and compares all that has happened since the last step.
func (s *script) step(now time.Duration, want ...string) {
	s.t.Helper()
	s.Send(now)
	for _, box := range s.workers.All() {
		s.AddRecords(box.Worker, s.workers.Take(box.Worker))
	}
	Must(s.t, s.Check())
	s.Expect(s.t, want...)
}

func TestACallIsRepeatedUntilItIsAnswered(t *testing.T) {
	s := newScript(t)
	s.ask("gift")
	s.ask("ban")
	s.step(0, "worker 1 <- ask 2 ban", "worker 2 <- ask 1 gift")
	s.step(askAgain - 1)

	s.Answer(stream.Answer{Number: 1, Data: []byte("given")})
	s.Answer(stream.Answer{Number: 1, Data: []byte("given again")})
	s.step(askAgain, "gift <- given", "worker 1 <- ask 2 ban")

	s.workers.SetView(View(2, 2))
	s.step(2*askAgain, "worker 2 <- ask 2 ban")
}

func TestACancelledCallIsNeitherRepeatedNorAnswered(t *testing.T) {
	s := newScript(t)
	cancel := s.ask("gift")
	s.step(0, "worker 2 <- ask 1 gift")
	cancel()
	s.step(askAgain)
	s.Answer(stream.Answer{Number: 1})
	s.step(askAgain)
}

func TestCallsWaitWhileTheWorkersAreCongested(t *testing.T) {
	s := newScript(t)
	s.workers.SetCongested(true)
	s.ask("gift")
	s.step(0)
	s.workers.SetCongested(false)
	s.step(1, "worker 2 <- ask 1 gift")
}

func TestOnlySoManyCallsWait(t *testing.T) {
	s := newScript(t)
	for range maxWaiting {
		s.ask("gift")
	}
	_, err := s.Add(stream.Ask{}, nil)
	Equal(t, "the refusal", err, errTooMany)
	Equal(t, "the count of refusals", s.faults["too many outside calls"], 1)
	s.Answer(stream.Answer{Number: 1})
	s.ask("one more")
}

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	sound := func(t *testing.T) *script {
		s := newScript(t)
		s.ask("gift")
		s.ask("ban")
		return s
	}
	CheckFinds(t, sound, (*script).Check, map[string]func(*script){
		"call 1 follows call 1":      func(s *script) { s.waiting[1].Number = 1 },
		"the last number given is 1": func(s *script) { s.lastNumber-- },
	})
}
