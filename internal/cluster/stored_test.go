package cluster_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/host/persist"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres/pgtest"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/survey"
)

// storedWorld is the place of a world: a folder, or else a PostgreSQL database.
type storedWorld struct {
	t         *testing.T
	data, url string
}

func inEachDatabase(t *testing.T, test func(*testing.T, storedWorld)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, storedWorld{t: t, data: t.TempDir()})
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, storedWorld{t: t, url: pgtest.New(t)})
	})
}

func (w storedWorld) args(name string) []string {
	if w.url != "" {
		return []string{name, "--json", "--store", w.url}
	}
	return []string{name, "--json", "--data", w.data}
}

func (w storedWorld) check(build string) outcome   { return run(w.t, build, w.args("check")...) }
func (w storedWorld) migrate(build string) outcome { return run(w.t, build, w.args("migrate")...) }

// rows returns all that the database holds.
func (w storedWorld) rows() []store.PlacedRow {
	url := w.url
	if url == "" {
		url = "sqlite:" + filepath.Join(w.data, sqlite.File)
	}
	db, err := persist.OpenDatabase(w.t.Context(), url)
	must(w.t, err)
	rows, err := db.Page(store.Place{}, "\xff", 1<<20)
	must(w.t, errors.Join(err, db.Close()))
	return rows
}

// runningWorld is serve on a folder, or else a worker and a gateway on PostgreSQL.
type runningWorld struct {
	t       *testing.T
	gateway *cluster.Process
	stop    func() error
	log     *jsonLog
	players []*client.Client
}

func (w storedWorld) start(build string) *runningWorld {
	r := &runningWorld{t: w.t, log: &jsonLog{echo: w.t.Output()}}
	args := []string{"--build", build, "--log-json"}
	if w.url == "" {
		p, err := cluster.Serve(w.t.Context(), os.Args[0], "serve", append(args, "--data", w.data), r.log)
		must(w.t, err)
		r.gateway = p
		r.stop = sync.OnceValue(p.Stop)
	} else {
		config := cluster.Config{Binary: os.Args[0], Args: args, Workers: 1, Gateways: 1, Data: w.t.TempDir(), Store: w.url, Log: r.log}
		c, err := cluster.Start(w.t.Context(), config)
		must(w.t, err)
		r.gateway = c.Live(cluster.Gateway)[0]
		r.stop = sync.OnceValue(c.Close)
	}
	w.t.Cleanup(func() { _ = r.stop() })
	return r
}

func (r *runningWorld) until(what string, condition func() bool) {
	r.t.Helper()
	until(r.t, what, func() bool {
		for _, player := range r.players {
			must(r.t, player.Update(time.Now()))
		}
		return condition()
	})
}

func (r *runningWorld) awaitEntities(count int) {
	r.t.Helper()
	r.until("the world has the right number of entities", func() bool {
		var s admin.Stats
		must(r.t, r.gateway.Ask(r.t.Context(), "/api/stats", &s))
		return s.Entities == count
	})
}

func (r *runningWorld) logInAccounts() {
	for _, account := range accounts {
		player, err := client.Dial(r.t.Context(), r.gateway.Listen, client.Options{Name: account, Account: account})
		must(r.t, err)
		r.t.Cleanup(func() { _ = player.Close() })
		r.players = append(r.players, player)
	}
}

func (r *runningWorld) logOutAccounts() {
	for _, player := range r.players {
		must(r.t, player.Close())
	}
	r.players = nil
}

// logLine has the keys that the tests read.
type logLine struct {
	survey.Report
	survey.Problem
	Msg    string
	Entity uint64
	Right  bool
	text   string
}

// jsonLog keeps the lines that processes log. Each write is one line.
type jsonLog struct {
	echo  io.Writer
	mu    sync.Mutex
	lines []logLine
}

func (l *jsonLog) Write(text []byte) (int, error) {
	line := logLine{text: string(text)}
	if json.Unmarshal(text, &line) == nil {
		l.mu.Lock()
		l.lines = append(l.lines, line)
		l.mu.Unlock()
	}
	if line.Msg == paidMessage {
		return len(text), nil
	}
	return l.echo.Write(text)
}

func (l *jsonLog) withMessage(message string) (lines []logLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.lines {
		if line.Msg == message {
			lines = append(lines, line)
		}
	}
	return lines
}

// startVault makes a world of the first build, whose accounts have logged in and out.
func (w storedWorld) startVault(v vault) *runningWorld {
	r := w.start(v.build)
	r.logInAccounts()
	r.awaitEntities(v.records())
	r.logOutAccounts()
	r.awaitEntities(v.live())
	return r
}

func (w storedWorld) storeVault(v vault) { must(w.t, w.startVault(v).stop()) }

// expectMigratedOnce runs the build that has no migrations, and checks the values of each chest and each timer.
func (w storedWorld) expectMigratedOnce(v vault) {
	w.t.Helper()
	r := w.start("vault-finished")
	r.logInAccounts()
	r.until("each timer has fired", func() bool { return len(r.log.withMessage(paidMessage)) >= v.payouts() })
	r.logOutAccounts()
	must(w.t, r.stop())
	paid := map[uint64]bool{}
	for _, line := range r.log.withMessage(paidMessage) {
		if !line.Right || paid[line.Entity] {
			w.t.Fatalf("this payout is wrong, or is the entity's second: %s", line.text)
		}
		paid[line.Entity] = true
	}
	if len(paid) != v.payouts() {
		w.t.Errorf("%d entities were paid, want %d", len(paid), v.payouts())
	}
}

// carriedProblems are those that the later builds always have.
var carriedProblems = []survey.Problem{
	{Kind: "Barrel", Count: barrels, Cure: `throng.Drop(game, "Barrel")`},
	{Kind: "Sign", Field: "Text", Count: signs, Cure: `throng.Drop(game, "Sign.Text")`},
}

// laterReport is what a later build that can read everything says, while some records are still to be migrated.
func (v vault) laterReport(migrated int) survey.Report {
	return survey.Report{Records: v.records(), Migrated: migrated, Carried: barrels + signs, Problems: carriedProblems}
}

// unreadableReport is what the build with no migrations says of a world that has not been migrated.
func (v vault) unreadableReport() survey.Report {
	return survey.Report{Records: v.records(), Carried: barrels + signs + clocks, Unreadable: v.chests(), Problems: []survey.Problem{
		carriedProblems[0],
		{Kind: "Chest", Field: "Weight", Count: v.chests(), Cure: "migration"},
		{Kind: "Payout", Field: "Amount", Count: clocks, Cure: "migration"},
		carriedProblems[1],
	}}
}

// expectReport compares two reports. A wanted cure need only be a part of the cure.
func expectReport(t *testing.T, got, want survey.Report) {
	t.Helper()
	sameProblems := slices.EqualFunc(got.Problems, want.Problems, func(got, want survey.Problem) bool {
		return got.Kind == want.Kind && got.Field == want.Field && got.Count == want.Count && strings.Contains(got.Cure, want.Cure)
	})
	sameCounts := got.Records == want.Records && got.Migrated == want.Migrated && got.Carried == want.Carried && got.Unreadable == want.Unreadable
	if !sameProblems || !sameCounts {
		t.Errorf("the report is\n%+v, want\n%+v", got, want)
	}
}

func expectRewritten(t *testing.T, result survey.Result, want int) {
	t.Helper()
	if result.Rewritten != want {
		t.Errorf("%d records were rewritten, want %d", result.Rewritten, want)
	}
}

func TestCheckCountsWhatEachBuildWouldDoAndChangesNoRow(t *testing.T) {
	t.Parallel()
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		v := smallVault
		w.storeVault(v)
		before := w.rows()
		expectReport(t, w.check(v.build).report(t, 0).Report, survey.Report{Records: v.records()})
		expectReport(t, w.check("vault-migrating").report(t, 0).Report, v.laterReport(v.payouts()))
		expectReport(t, w.check("vault-finished").report(t, 1).Report, v.unreadableReport())
		if after := w.rows(); len(before) == 0 || !reflect.DeepEqual(before, after) {
			t.Errorf("the rows were\n%v, and are\n%v", before, after)
		}
	})
}

func TestCheckAndMigrateExitWithTwoIfThereIsNoWorld(t *testing.T) {
	t.Parallel()
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		w.check("vault-migrating").expect(t, 2, "no world")
		w.migrate("vault-migrating").expect(t, 2, "no world")
		if w.url != "" {
			if rows := w.rows(); len(rows) > 0 {
				t.Errorf("the database has gained %v", rows)
			}
			return
		}
		files, err := os.ReadDir(w.data)
		must(t, err)
		if len(files) > 0 {
			t.Errorf("the folder has gained %v", files)
		}
	})
}

func TestMigrateCoversLiveEntitiesAccountsAndTimers(t *testing.T) {
	t.Parallel()
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		v := smallVault
		w.storeVault(v)
		expectReport(t, w.migrate("vault-finished").report(t, 1).Report, v.unreadableReport())

		first := w.migrate("vault-migrating").report(t, 0)
		expectReport(t, first.Report, v.laterReport(v.payouts()))
		if first.Rewritten < v.payouts() {
			t.Errorf("%d records were rewritten, and %d needed it", first.Rewritten, v.payouts())
		}
		second := w.migrate("vault-migrating").report(t, 0)
		expectReport(t, second.Report, v.laterReport(0))
		expectRewritten(t, second, 0)

		expectReport(t, w.check("vault-finished").report(t, 0).Report, v.laterReport(0))
		w.expectMigratedOnce(v)
	})
}

// killMigrate kills a migrate once it has got through some of the chests that are left.
func (w storedWorld) killMigrate() {
	w.t.Helper()
	cmd := command(w.t.Context(), "vault-stalling", w.args("migrate")...)
	log, err := cmd.StderrPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		if bytes.Contains(lines.Bytes(), []byte(stalledMessage)) {
			must(w.t, cmd.Process.Kill())
			_ = cmd.Wait() // it was killed
			return
		}
		w.t.Log(lines.Text())
	}
	w.t.Fatalf("migrate ended before it could be killed: %v", cmd.Wait())
}

func TestMigrateThatIsKilledAndRunAgainMigratesEachValueOnce(t *testing.T) {
	t.Parallel()
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		v := largeVault
		w.storeVault(v)
		left := v.payouts()
		for _, where := range []string{"the live entities", "the accounts"} {
			w.killMigrate()
			report := w.check("vault-migrating").report(t, 0).Report
			if report.Migrated == 0 || report.Migrated >= left {
				t.Fatalf("%d records were left before the kill among %s, and %d are now", left, where, report.Migrated)
			}
			left = report.Migrated
			expectReport(t, report, v.laterReport(left))
		}
		if inAccounts := v.records() - v.live(); left >= inAccounts {
			t.Errorf("%d records are left, so no kill came among the %d of the accounts", left, inAccounts)
		}

		last := w.migrate("vault-migrating").report(t, 0)
		expectReport(t, last.Report, v.laterReport(left))
		expectRewritten(t, last, left)
		expectReport(t, w.check("vault-finished").report(t, 0).Report, v.laterReport(0))
		w.expectMigratedOnce(v)
	})
}

func TestMigrateIsRefusedWhileAnotherBuildRuns(t *testing.T) {
	t.Parallel()
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		v := idleVault
		r := w.startVault(v)
		w.migrate("vault-migrating").expect(t, 1, "another build is running")
		must(t, r.stop())
		expectReport(t, w.check("vault-migrating").report(t, 0).Report, v.laterReport(v.payouts()))
	})
}

func TestMigrateFinishesAMigrationWhileItsOwnBuildRuns(t *testing.T) {
	t.Parallel()
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		v := idleVault
		w.storeVault(v)
		r := w.start("vault-migrating")
		w.migrate("vault-migrating").report(t, 0)
		must(t, r.stop())
		expectReport(t, w.check("vault-finished").report(t, 0).Report, v.laterReport(0))
	})
}

func TestAServerLogsWhatCheckReports(t *testing.T) {
	t.Parallel()
	const countsMessage = "checked the stored records"
	const problemMessage = "this build cannot use all that is stored"
	inEachDatabase(t, func(t *testing.T, w storedWorld) {
		v := idleVault
		w.storeVault(v)
		want := w.check("vault-migrating").report(t, 0).Report
		expectReport(t, want, v.laterReport(v.payouts()))

		r := w.start("vault-migrating")
		r.until("the counts are logged", func() bool { return len(r.log.withMessage(countsMessage)) > 0 })
		must(t, r.stop())
		logged := r.log.withMessage(countsMessage)[0].Report
		for _, line := range r.log.withMessage(problemMessage) {
			logged.Problems = append(logged.Problems, line.Problem)
		}
		expectReport(t, logged, want)
	})
}

func TestAnUpgradeStepThatPanicsEndsTheServerAndKeepsNothing(t *testing.T) {
	t.Parallel()
	v := idleVault
	w := storedWorld{t: t, data: t.TempDir()}
	w.storeVault(v)
	ended := run(t, "vault-panicking", "serve", "--data", w.data, "--listen", anyPort, "--admin", anyPort)
	ended.expect(t, 1, stepName, "the rock is too heavy")
	expectReport(t, w.check(v.build).report(t, 0).Report, survey.Report{Records: v.records()})

	r := w.start("vault-mended")
	r.awaitEntities(v.live() + 1)
	must(t, r.stop())
	expectReport(t, w.check(v.build).report(t, 0).Report, survey.Report{Records: v.records() + 1})
}
