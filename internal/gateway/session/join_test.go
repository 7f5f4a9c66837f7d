package session

import (
	"testing"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
)

func TestEveryWorkerHearsOfAJoinAndOneRunsTheHook(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.connect(stream.Identity{Name: "ada"})
	s.step()

	ada.say(protocol.AppendHello(nil, ""))
	s.step(
		"ada <- welcome 9.1",
		"worker 1 <- join 9.1 ada",
		"worker 1 <- memo 9.1",
		"worker 2 <- join 9.1 ada host",
		"worker 2 <- memo 9.1",
	)

	s.from(2, stream.AppendJoined(nil, ada.id))
	s.step(
		"worker 1 <- memo 9.1 greeted",
		"worker 2 <- memo 9.1 greeted",
	)

	ada.feed.owns = 7
	s.step(
		"ada <- avatar 7",
		"worker 1 <- memo 9.1 greeted avatar=7",
		"worker 2 <- memo 9.1 greeted avatar=7",
	)
}

func TestAnAccountsSessionsHaveOneHost(t *testing.T) {
	s := newScript(t, here, 1, 2, 3)
	first := s.helloAs(stream.Identity{Account: "ada"}, "")
	second := s.helloAs(stream.Identity{Account: "ada"}, "")
	Equal(t, "the second session's host", second.client.host, first.client.host)
}

func TestTheWorkersKeepASessionsSubscriptionsAndFocus(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	s.from(1, stream.Tie{Op: stream.OpSubscribe, Client: ada.id, ID: 30}.Append(nil))
	s.from(1, stream.Tie{Op: stream.OpSubscribe, Client: ada.id, ID: 20}.Append(nil))
	s.from(1, stream.Focus{Client: ada.id, Space: "cave", Points: []geom.Vec3{{}}}.Append(nil))
	s.step(
		"follow [30] in place of []",
		"follow [20 30] in place of [30]",
		"worker 1 <- memo 9.1 greeted avatar=7 subscriptions=[30]",
		"worker 1 <- memo 9.1 greeted avatar=7 subscriptions=[20 30]",
		"worker 1 <- memo 9.1 greeted avatar=7 subscriptions=[20 30] focus=cave",
	)

	s.table.Introduce(s.workers.Add(2))
	s.step(
		"worker 2 <- join 9.1 ada",
		"worker 2 <- memo 9.1 greeted avatar=7 subscriptions=[20 30] focus=cave",
		"worker 2 <- introduced up to 9.1",
	)

	ada.client.Leave()
	s.step(
		"ada <- goodbye: the client left",
		"follow [] in place of [20 30]",
		"worker 1 <- leave 9.1",
		"worker 2 <- leave 9.1",
	)
}

func TestAnotherWorkerRunsTheHookIfTheHostIsLost(t *testing.T) {
	s := newScript(t, here, 1, 2)
	s.hello("ada", "")
	s.skipStep()
	s.crash(1)
	s.step("worker 1 <- join 9.1 ada host", "worker 1 <- memo 9.1")
}

func TestOnlyASessionThatACrashLeavesWithNothingJoinsAgain(t *testing.T) {
	s := newScript(t, here, 1, 2)
	ada := s.playing("ada", 7)
	bob := s.playing("bob", 8)
	cy := s.playing("cy", 9)
	for _, p := range []*player{ada, bob, cy} {
		s.table.LostInCrash(p.id)
	}
	// Ada has nothing left, Bob still has his avatar, and an entity of Cy's is on its way.
	ada.feed.owns = 0
	cy.feed.owns = 0
	s.awaited = cy.id
	s.crash(1)
	s.step(
		"ada <- avatar 0",
		"cy <- avatar 0",
		"worker 1 <- memo 9.1 greeted",
		"worker 1 <- join 9.1 ada host",
		"worker 1 <- memo 9.1",
		"worker 1 <- memo 9.3 greeted",
	)
}

func TestATableRefusesConnectionsThatItCannotServe(t *testing.T) {
	s := newScript(t, here, 1)
	s.table.settings.MaxClients = 1
	ada := s.playing("ada", 7)
	_, err := s.table.Connect(s.now, stream.Identity{}, nil, nil)
	Equal(t, "when full", err, ErrFull)
	Equal(t, "when full, for a client that resumes", s.table.Admits(true), nil)

	ada.client.Lose()
	s.skipStep()
	Equal(t, "when its one client is away", s.table.Admits(false), nil)

	s.workers.SetCongested(true)
	Equal(t, "when congested", s.table.Admits(false), ErrNotReady)
	s.table.workers = outbox.New()
	Equal(t, "before the world has started", s.table.Admits(false), ErrNotReady)
	s.table.Drain()
	Equal(t, "when draining", s.table.Admits(false), ErrDraining)
}

func TestATokenBeginsOneSession(t *testing.T) {
	s := newScript(t, here, 1)
	s.helloAs(stream.Identity{Name: "ada", Once: "token", Expires: 2e9}, "")
	s.skipStep()
	Equal(t, "the token is spent", s.table.Spent("token"), true)

	s.helloAs(stream.Identity{Name: "bob", Once: "token", Expires: 2e9}, "")
	s.step("bob <- goodbye: the token has been used")
}

func TestAClientWithNoLoginCannotBeginASession(t *testing.T) {
	s := newScript(t, here, 1)
	s.helloAs(stream.Identity{Name: "ada", ResumeOnly: true}, "")
	s.step("ada <- goodbye: the session has ended, and a new one needs a new login")
}

func TestAClientMustSayHelloFirstAndOnlyOnce(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.playing("ada", 7)
	ada.say(protocol.AppendHello(nil, ""))
	bob := s.connect(stream.Identity{Name: "bob"})
	bob.command(0, "early")
	s.step(
		"ada <- goodbye: bad packet: message 1 is not expected",
		"bob <- goodbye: bad packet: message 2 is not expected",
		"worker 1 <- leave 9.1",
	)
}

func TestAClientThatNeverSaysHelloTimesOut(t *testing.T) {
	s := newScript(t, here, 1)
	ada := s.connect(stream.Identity{Name: "ada"})
	s.now += s.table.settings.ClientTimeout
	ada.send(nil)
	s.step("ada is cut off: timed out")
	Equal(t, "the clients", len(s.table.Clients()), 0)
}

func TestClientsAreToldWhereElseToResume(t *testing.T) {
	s := newScript(t, here, 1)
	s.playing("ada", 7)
	view := View(1, 1)
	view.Members = append(view.Members,
		directory.Member{Node: 7, Gateway: true, Public: "leaving", Leaving: true},
		directory.Member{Node: elsewhere, Gateway: true, Public: "elsewhere"},
		directory.Member{Node: here, Gateway: true, Public: "here"},
	)
	s.workers.SetView(view)
	s.table.UpdateOffers()
	s.step("ada <- resume at [elsewhere here]")

	s.table.UpdateOffers()
	s.step()

	s.table.Drain()
	s.step("ada <- move to [elsewhere]")
}
