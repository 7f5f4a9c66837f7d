package admin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

type fakeWorker struct{ report WorkerReport }

func (w fakeWorker) Report() WorkerReport                   { return w.report }
func (fakeWorker) Entities(context.Context) []wire.EntityID { return []wire.EntityID{9, 7} }
func (fakeWorker) Unready() error                           { return errors.New("it is joining") }

// fakeGateway has a real core, which is never stepped.
type fakeGateway struct{ core *gateway.Gateway }

func (g fakeGateway) Use(use func(*gateway.Gateway)) { use(g.core) }
func (fakeGateway) Place() (wire.Node, int)          { return 1, 0 }
func (fakeGateway) Busy() time.Duration              { return time.Second }
func (fakeGateway) Unready() error                   { return nil }

// fakeCluster has two gateways and a worker. It notes what they are asked, and refuses one of those requests.
type fakeCluster struct {
	asked  []string
	refuse string
}

func (*fakeCluster) Members() []directory.Member {
	return []directory.Member{{Node: 1, Link: "a", Gateway: true}, {Node: 2, Link: "b"}, {Node: 3, Link: "c", Gateway: true}}
}

func (c *fakeCluster) Ask(_ context.Context, m directory.Member, _, path string, _ []byte) (int, []byte, error) {
	c.asked = append(c.asked, m.Link+path)
	if m.Link+path == c.refuse {
		return http.StatusBadRequest, []byte(`{"error": "no"}`), nil
	}
	return http.StatusOK, []byte("{}"), nil
}

func (*fakeCluster) Get(context.Context, directory.Member, string, any) error {
	return errors.New("it does not answer")
}

func (*fakeCluster) LinkBreaks() uint64 { return 0 }

// workerProcess returns the admin of a process that has one worker, with five entities.
func workerProcess(t *testing.T) *Server {
	game := worker.DefinitionOf(throng.NewGame("test"))
	if err := game.Check(); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	report := WorkerReport{ID: 2, Tick: 40}
	report.Stats.Entities = 5
	return &Server{game: game, log: log, faults: faultlog.New(log), storeFailure: func() string { return "" }, workers: []Worker{fakeWorker{report}}}
}

func wholeWorld(t *testing.T) *Server {
	s := workerProcess(t)
	s.gateway = fakeGateway{gateway.New(gateway.Config{ID: 1, Schema: &s.game.Schema, Build: s.game.Build(), Settings: s.game.Settings})}
	return s
}

func expect(t *testing.T, s *Server, method, path, body string, status int, says string) {
	t.Helper()
	answer := httptest.NewRecorder()
	s.routes(NewPhases()).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	if answer.Code != status || !strings.Contains(answer.Body.String(), says) {
		t.Errorf("%s %s: got %d and %s, want %d and %s", method, path, answer.Code, answer.Body, status, says)
	}
}

func TestTheRoutesSayWhatTheWorkersAndTheGatewayReport(t *testing.T) {
	s := wholeWorld(t)
	s.faults.Warn("store slow", "")
	expect(t, s, "GET", "/readyz", "", 200, "ready")
	expect(t, s, "GET", "/api/world", "", 200, `"clients":0,"entities":5`)
	expect(t, s, "GET", "/api/stats", "", 200, `"ticks":40,"worker_ns":0,"gateway_ns":1000000000`)
	expect(t, s, "GET", "/api/entities", "", 200, `{"2":[7,9]}`)
	expect(t, s, "GET", "/metrics", "", 200, `throng_faults_total{reason="store slow"} 1`)
	expect(t, s, "GET", "/api/explain?client=ada", "", 404, "no client has")
	expect(t, workerProcess(t), "GET", "/readyz", "", 503, "it is joining")
}

func TestAChangeOfSettingsIsMadeWholeOrNotAtAll(t *testing.T) {
	s := wholeWorld(t)
	expect(t, s, "PATCH", "/api/settings", "observer.full_rate_cap=7\ntick_rate=30", 400, "tick_rate cannot change")
	expect(t, s, "PATCH", "/api/settings?check", "observer.full_rate_cap=7", 200, `"observer.full_rate_cap":24`)
	expect(t, s, "PATCH", "/api/settings", "observer.full_rate_cap=7", 200, `"observer.full_rate_cap":7`)
	expect(t, s, "GET", "/api/settings", "", 200, `"observer.full_rate_cap":7`)
}

func TestEveryGatewayChecksAChangeBeforeAnyMakesIt(t *testing.T) {
	s := workerProcess(t)
	all := []string{"a/api/settings?check", "c/api/settings?check", "a/api/settings", "c/api/settings"}
	for _, c := range []struct {
		refuse        string
		status, asked int
	}{{status: 200, asked: 4}, {refuse: all[1], status: 400, asked: 2}} {
		cluster := &fakeCluster{refuse: c.refuse}
		s.cluster = cluster
		expect(t, s, "PATCH", "/api/settings", "observer.full_rate_cap=7", c.status, "")
		if !slices.Equal(cluster.asked, all[:c.asked]) {
			t.Errorf("it asked %q", cluster.asked)
		}
	}
	expect(t, s, "GET", "/api/stats", "", 200, `"silent":["1","2","3"]`)
}

func TestWhoGetsPastTheGuard(t *testing.T) {
	const token = "sixteen letters!"
	for _, c := range []struct {
		token, path, header, value string
		status                     int
	}{
		{path: "/api/stats", status: 200},
		{path: "/api/stats", header: "Via", value: "a proxy", status: 403},
		{path: "/api/stats", header: "Sec-Fetch-Site", value: "cross-site", status: 403},
		{token: token, path: "/readyz", status: 200},
		{token: token, path: "/api/stats", status: 401},
		{token: token, path: "/api/stats", header: "Authorization", value: "Bearer another", status: 401},
		{token: token, path: "/api/stats", header: "Authorization", value: "Bearer " + token, status: 200},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost"+c.path, nil)
		request.Header.Set(c.header, c.value)
		answer := httptest.NewRecorder()
		guard(c.token, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(answer, request)
		if answer.Code != c.status {
			t.Errorf("%+v: got %d", c, answer.Code)
		}
	}
}

func TestASampleIsOfOneTickOfTheBusiestWorker(t *testing.T) {
	before := Stats{Ticks: 100, BytesSent: 1000, Workers: []WorkerStats{{}, {}}}
	after := Stats{Ticks: 150, BytesSent: 3000, Clients: 2, GatewayTime: time.Second / 2, Workers: []WorkerStats{{Busy: time.Second / 4}, {Busy: time.Second / 8}}}
	if got := sampleBetween(before, after, time.Second, 50); got != (sample{WorkerMs: 5, GatewayMs: 10, Kbit: 16, Clients: 2}) {
		t.Errorf("got %+v", got)
	}
}
