package cluster_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/lab/proxy"
	"github.com/throng/throng/internal/store/postgres/pgtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a cluster, and a player who hops about in it for as long as the test waits.
type rig struct {
	*testing.T
	*cluster.Cluster
	player *client.Client
	avatar throng.ID
	// sent counts the hops, and ran those that each build ran.
	sent, answered int
	ran            [3]int
	last           Hopped
	careless       bool // commands may be lost
}

func start(t *testing.T, config cluster.Config) *rig {
	config.Binary = os.Args[0]
	config.Log = cmp.Or(config.Log, t.Output())
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	c, err := cluster.Start(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	r := &rig{T: t, Cluster: c}
	r.player, err = client.Dial(t.Context(), c.Live(cluster.Gateway)[0].Listen, client.Options{Name: "Ada", Account: "ada"})
	must(t, err)
	t.Cleanup(func() { _ = r.player.Close() })
	r.until("there is an avatar", func() bool { return r.player.Avatar() != nil })
	r.avatar = r.player.Avatar().ID()
	return r
}

func (r *rig) until(what string, so func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !so(); <-time.After(5 * time.Millisecond) {
		must(r.T, r.player.Update(time.Now()))
		if time.Now().After(deadline) {
			r.Fatal("it never came to be that", what)
		}
	}
}

func (r *rig) hop() {
	if r.sent-r.answered > 2 {
		return
	}
	err := r.player.Command(r.avatar, Hop{float64(r.sent*7%16)*64 + 32}, func(reply client.Payload, err error) {
		before := r.last
		r.answered++
		if err == nil {
			must(r.T, reply.Decode(&r.last))
			r.ran[r.last.Build]++
		}
		if !r.careless && (err != nil || r.last.Gold != before.Gold+1 || r.last.Build == 2 && len(r.last.Title) != r.ran[2]) {
			r.Errorf("after %+v came %+v, with %v; the builds have run %v", before, r.last, err, r.ran)
		}
	})
	if err == nil {
		r.sent++
	} else if !r.careless {
		r.Error(err)
	}
}

// during hops while something is done.
func (r *rig) during(work func() error) {
	r.Helper()
	done := make(chan error, 1)
	go func() { done <- work() }()
	r.until("the work is done", func() bool { r.hop(); return len(done) > 0 })
	must(r.T, <-done)
}

func (r *rig) stats() (s admin.Stats) {
	live := r.Live(cluster.Worker)
	must(r.T, live[len(live)-1].Ask(r.Context(), "/api/stats", &s))
	return s
}

func (r *rig) awaitShares() {
	r.Helper()
	r.until("both workers have a share", func() bool {
		s := r.stats()
		return len(s.Workers) == 2 && s.Entities == rocks+1 && !slices.ContainsFunc(s.Workers, func(w admin.WorkerStats) bool { return w.Entities < 4 })
	})
}

func (r *rig) awaitSight(field string, want any) {
	r.Helper()
	r.until(fmt.Sprint("the client sees ", field, " as ", want), func() bool {
		e := r.player.Avatar()
		return e != nil && e.ID() == r.avatar && fmt.Sprint(e.Field(field)) == fmt.Sprint(want)
	})
}

func (r *rig) rest() {
	r.Helper()
	r.until("all hops are answered", func() bool { return r.answered == r.sent })
	r.awaitSight("Gold", r.last.Gold)
}

func TestARollOutOfAnAddedFieldLosesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, cluster.Config{Workers: 2, Gateways: 2})
	session := r.player.ID()
	r.Args = []string{"--build", "2"}
	restart := func(p *cluster.Process) {
		r.during(func() error { return errors.Join(p.Stop(), r.Add(t.Context(), p.Successor())) })
	}
	mingle := func() {
		before := r.ran
		r.until("both builds have had the hero", func() bool { r.hop(); return r.ran[1] > before[1]+10 && r.ran[2] > before[2]+10 })
		r.rest()
	}
	old := r.Live(cluster.Worker, cluster.Gateway)
	restart(old[0])
	r.awaitShares()
	mingle()
	restart(old[2])
	restart(old[3])
	mingle()
	restart(old[1])
	r.hop()
	r.rest()
	r.awaitSight("Title", r.last.Title)
	if r.player.ID() != session || r.player.Stats().Reconnects < 2 || r.stats().Entities != rocks+1 {
		t.Errorf("the session went from %d to %d, in %d moves, and the world is %+v", session, r.player.ID(), r.player.Stats().Reconnects, r.stats())
	}
}

func TestAWorldCopiedToPostgresOutlivesAWorkerAndAGatewayKilledAtOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.New(t)
	r := start(t, cluster.Config{Workers: 1, Gateways: 1})
	r.until("there is gold", func() bool { r.hop(); return r.last.Gold > 5 })
	r.rest()
	copyWorld := func() string {
		out, _ := exec.Command(os.Args[0], "copy", "--data", r.Data, "--store", url).CombinedOutput()
		return string(out)
	}
	running := copyWorld()
	must(t, errors.Join(r.player.Close(), r.Close()))
	first := copyWorld()
	second := copyWorld()
	if !strings.Contains(running, "another server") || !strings.HasPrefix(first, "rows") || !strings.Contains(second, "holds a world already") {
		t.Fatalf("copying gave %q while it ran, then %q, and then %q", running, first, second)
	}

	avatar := r.avatar
	gold := r.last.Gold
	r = start(t, cluster.Config{Workers: 2, Gateways: 2, Store: url})
	r.awaitSight("Gold", gold)
	if r.avatar != avatar {
		t.Errorf("the avatar was %d, and is %d", avatar, r.avatar)
	}
	r.awaitShares()
	session := r.player.ID()
	r.Live(cluster.Gateway)[0].Kill()
	r.Live(cluster.Worker)[0].Kill()
	r.careless = true
	r.until("it plays again", func() bool { r.hop(); return r.last.Gold > gold+5 })
	r.rest()
	if r.player.ID() != session || r.stats().Entities != rocks+1 {
		t.Errorf("the session went from %d to %d, and the world is %+v", session, r.player.ID(), r.stats())
	}
}

func TestAWorkerThatHangsEndsAndTheWorldGoesOn(t *testing.T) {
	t.Parallel()
	r := start(t, cluster.Config{Workers: 2, Gateways: 1, WorkerArgs: []string{"--hung-after", "3s"}})
	r.awaitShares()
	r.careless = true
	must(t, r.player.Command(r.avatar, Hop{-1}, nil))
	r.until("it plays again", func() bool { r.hop(); return r.last.Gold > 5 })
	r.rest()
	if len(r.Live(cluster.Worker)) != 1 || r.stats().Entities != rocks+1 {
		t.Errorf("the world is %+v", r.stats())
	}
}

func TestAClusterWaitsForItsStoreToStart(t *testing.T) {
	t.Parallel()
	u, err := url.Parse(pgtest.New(t))
	must(t, err)
	between, err := proxy.New(u.Host)
	must(t, err)
	t.Cleanup(between.Close)
	between.Cut(true)
	u.Host = between.Address()
	start(t, cluster.Config{Workers: 1, Gateways: 1, Store: u.String(), Log: onLine(func(line []byte) {
		if bytes.Contains(line, []byte("cannot start yet")) {
			between.Cut(false)
		}
	})})
}

type onLine func([]byte)

func (f onLine) Write(line []byte) (int, error) { f(line); return len(line), nil }

func TestAGatewayThatWasGivenUpJoinsAgain(t *testing.T) {
	t.Parallel()
	r := start(t, cluster.Config{Workers: 1, Gateways: 1})
	gateway := r.Live(cluster.Gateway)[0]
	session := r.player.ID()
	if err := gateway.Freeze(); errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	r.until("it is given up", func() bool { s := r.stats(); return len(s.Gateways)+len(s.Silent) == 0 })
	must(t, gateway.Thaw())
	r.careless = true
	r.until("it plays again", func() bool { r.hop(); return r.last.Gold > 5 })
	r.rest()
	if r.player.ID() != session {
		t.Error("the session was lost")
	}
}

func TestProcessesThatDoNotBelongAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	r := start(t, cluster.Config{Workers: 1, Gateways: 1, Args: []string{"--build", "rich"}})
	r.last.Gold = fortune
	r.until("the hero is saved", func() bool {
		return run(t, "rich", "check", "--json", "--data", r.Data).report(t, 0).Records == rocks+1
	})
	other := "sqlite:" + filepath.Join(t.TempDir(), "other.db")
	for _, c := range []struct {
		secret, want string
		code         int
		args         []string
	}{
		{"", "THRONG_SECRET", 2, nil},
		{"hunter2", "needs 26 or more", 2, nil},
		{strings.Repeat("x", 32), "another secret", 1, nil},
		{"file", `the game "heroes"`, 1, []string{"--build", "another"}},
		{"file", `the game "heroes"`, 1, []string{"--build", "another", "--store", other + "2"}},
		{"file", "another store", 1, []string{"--store", other}},
		{"file", "Hero.Gold", 1, []string{"--build", "retyped"}},
		{"file", fmt.Sprintf("could not read the live entity %d: Hero.Gold", r.avatar), 1, []string{"--build", "narrowed"}},
		{"file", "differs from this one in tick_rate", 1, []string{"--set", "tick_rate=30"}},
		{"file", "check --etcd and --etcd-prefix", 1, []string{"--etcd-prefix", "/other/"}},
		{"file", "the store must be", 2, []string{"--store", "mysql://u:hunter2@h"}},
		{"file", "--etcd: ", 2, []string{"--etcd", "u:hunter2@h"}},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"worker", "--etcd", r.Etcd.URL, "--store", r.Store}, c.args...)...)
		cmd.Env = append(os.Environ(), "THRONG_SECRET="+c.secret)
		if c.secret == "file" {
			cmd.Args = append(cmd.Args, "--secret-file", r.SecretFile)
		}
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.code || !bytes.Contains(out, []byte(c.want)) || bytes.Contains(out, []byte("hunter2")) {
			t.Errorf("%v exited with %d: %s", c, cmd.ProcessState.ExitCode(), out)
		}
		r.hop()
		r.rest()
	}
}

func (r *rig) call(p *cluster.Process, method, path, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(r.Context(), method, "http://"+p.Admin+path, strings.NewReader(body))
	must(r.T, err)
	response, err := http.DefaultClient.Do(request)
	must(r.T, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	must(r.T, err)
	return response.StatusCode, string(text)
}

func TestAnyAdminAddressSpeaksForTheWholeCluster(t *testing.T) {
	t.Parallel()
	r := start(t, cluster.Config{Workers: 2, Gateways: 2})
	r.awaitShares()
	// Entities are counted on each tick, and cells less often.
	r.until("both workers have counted their cells", func() bool {
		w := r.stats().Workers
		return len(w) == 2 && min(w[0].Cells, w[1].Cells) > 0 && w[0].Cells+w[1].Cells == 16
	})
	worker := r.Live(cluster.Worker)[1]
	gateways := r.Live(cluster.Gateway)
	expect := func(p *cluster.Process, method, path, body string, status int, wants ...string) {
		t.Helper()
		got, answer := r.call(p, method, path, body)
		if got != status || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(answer, want) }) {
			t.Errorf("%s %s gave %d %s, not %d with %q", method, path, got, answer, status, wants)
		}
	}
	for _, p := range []*cluster.Process{worker, gateways[1]} {
		expect(p, "GET", "/readyz", "", 200)
		expect(p, "GET", "/api/world", "", 200, `"clients":1,"entities":65`)
		expect(p, "GET", "/api/inspect", "", 200, `"name":"Ada"`, `"kind":"Rock"`, `"x":0,"z":0`, `"x":15,"z":0`, "observer.full_rate_cap")
		expect(p, "GET", "/api/explain?client=Ada", "", 200, `"held":true`)
		expect(p, "GET", "/api/explain?client=Bob", "", 404, "Bob")
	}
	expect(worker, "PATCH", "/api/settings", "observer.full_rate_cap=7", 200)
	expect(worker, "PATCH", "/api/settings", "observer.full_rate_cap=8\ntick_rate=30", 400, "tick_rate")
	for _, p := range append(gateways, worker) {
		expect(p, "GET", "/api/settings", "", 200, `"observer.full_rate_cap":7`)
	}

	// The docs list every metric, and no other.
	must(t, r.player.Command(1, Hop{}, func(client.Payload, error) { r.answered++ }))
	r.until("a fault is counted", func() bool { return r.answered > 0 })
	_, ofWorker := r.call(worker, "GET", "/metrics", "")
	_, ofGateway := r.call(gateways[0], "GET", "/metrics", "")
	docs, err := os.ReadFile("../../docs/operations.md")
	must(t, err)
	var served, listed []string
	for line := range strings.Lines(ofWorker + ofGateway) {
		if words := strings.Fields(line); words[1] == "TYPE" && strings.HasPrefix(words[2], "throng_") {
			served = append(served, words[2])
		}
	}
	for word := range strings.SplitSeq(string(docs), "`") {
		if strings.HasPrefix(word, "throng_") && word != "throng_migrations" {
			listed = append(listed, word)
		}
	}
	slices.Sort(served)
	slices.Sort(listed)
	if !slices.Equal(slices.Compact(served), slices.Compact(listed)) || !strings.Contains(ofWorker, `phase="publish"`) {
		t.Errorf("the metrics are %v, and the docs have %v", served, listed)
	}

	r.Etcd.Stop()
	r.until("the worker is not ready", func() bool { status, _ := r.call(worker, "GET", "/readyz", ""); return status == 503 })
	expect(worker, "GET", "/healthz", "", 200)
	r.answered = 0
	r.during(r.Etcd.Start)
	r.rest()
	if r.player.Stats().Reconnects > 0 {
		t.Error("the client was cut off")
	}
}
