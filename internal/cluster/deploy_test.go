package cluster_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/admin"
)

const bots = 4

// bot is a player of the knights game. It numbers its marches, and checks each reply against all that it has done.
type bot struct {
	*client.Client
	t       *testing.T
	name    string
	session throng.Client
	avatar  throng.ID
	// sent and answered count the marches, and prayers the prayers that have been answered.
	sent, answered, prayers int
	last                    Marched
}

func (b *bot) march() {
	if b.sent-b.answered > 2 {
		return
	}
	b.sent++
	number := b.sent
	must(b.t, b.Command(b.avatar, March{number}, func(reply client.Payload, err error) {
		if b.t.Failed() {
			return // the test has ended, and is closing its clients
		}
		if err != nil {
			b.t.Fatalf("%s's march %d failed: %v", b.name, number, err)
		}
		b.answered++
		b.last = Marched{}
		must(b.t, reply.Decode(&b.last))
		if want := b.expectedReply(); !reflect.DeepEqual(b.last, want) {
			b.t.Fatalf("%s's march %d gave\n%+v, want\n%+v", b.name, number, b.last, want)
		}
	}))
}

// expectedReply is what the last reply must be, if each command, timer and migration has run once and in order.
func (b *bot) expectedReply() Marched {
	marches := b.answered
	want := Marched{Build: b.last.Build, Number: marches, Coins: marches, Milliseconds: (playedAtFirst + marches) * 1000}
	if want.Build != "knights-first" {
		want.Gems = b.prayers
	}
	for place := range bagSize {
		id := (marches+place)%bagSize + 1
		item := DyedItem{ID: id, Uses: (marches + bagSize - id) / bagSize}
		if want.Build == "knights-extended" {
			item.Colour = colourOf(id)
		}
		want.Bag = append(want.Bag, item)
	}
	want.Blessings = slices.Clone(b.last.Blessings)
	for i := range want.Blessings {
		want.Blessings[i] = i
	}
	return want
}

func (b *bot) pray() {
	must(b.t, b.Command(b.avatar, Pray{}, func(_ client.Payload, err error) {
		must(b.t, err)
		b.prayers++
	}))
}

func (b *bot) sees(field string, want int) bool {
	e := b.Avatar()
	return e != nil && e.ID() == b.avatar && fmt.Sprint(e.Field(field)) == fmt.Sprint(want)
}

func (b *bot) shrines() (ids []throng.ID) {
	for e := range b.Entities() {
		if e.Kind() == "Shrine" {
			ids = append(ids, e.ID())
		}
	}
	return ids
}

// party is a cluster of two workers and two gateways, and bots that march for as long as the test waits.
type party struct {
	*cluster.Cluster
	t       *testing.T
	bots    []*bot
	resting bool
}

func startParty(t *testing.T, build string) *party {
	config := cluster.Config{Binary: os.Args[0], Args: []string{"--build", build}, Workers: 2, Gateways: 2, Data: t.TempDir(), Log: t.Output()}
	c, err := cluster.Start(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	p := &party{Cluster: c, t: t}
	for i := range bots {
		p.join(fmt.Sprint("bot", i), c.Live(cluster.Gateway)[i%2])
	}
	p.until("both workers have a share", func() bool {
		workers := p.stats().Workers
		return len(workers) == 2 && min(workers[0].Entities, workers[1].Entities) > bots
	})
	return p
}

func (p *party) join(name string, gateway *cluster.Process) {
	c, err := client.Dial(p.t.Context(), gateway.Listen, client.Options{Name: name, Account: name})
	must(p.t, err)
	p.t.Cleanup(func() { _ = c.Close() })
	p.until(name+" has an avatar", func() bool {
		must(p.t, c.Update(time.Now()))
		return c.Avatar() != nil
	})
	p.bots = append(p.bots, &bot{Client: c, t: p.t, name: name, session: c.ID(), avatar: c.Avatar().ID()})
}

// until plays until a condition holds. It fails the test as soon as a session ends.
func (p *party) until(what string, condition func() bool) {
	p.t.Helper()
	until(p.t, what, func() bool {
		for _, b := range p.bots {
			must(p.t, b.Update(time.Now()))
			if b.ID() != b.session {
				p.t.Fatalf("%s's session was %d, and is %d", b.name, b.session, b.ID())
			}
			if !p.resting {
				b.march()
			}
		}
		return condition()
	})
}

func (p *party) untilEachBot(what string, condition func(*bot) bool) {
	p.t.Helper()
	p.until("each bot "+what, func() bool {
		return !slices.ContainsFunc(p.bots, func(b *bot) bool { return !condition(b) })
	})
}

// during plays while some work is done.
func (p *party) during(work func() error) {
	p.t.Helper()
	done := make(chan error, 1)
	go func() { done <- work() }()
	p.until("the work is done", func() bool { return len(done) > 0 })
	must(p.t, <-done)
}

// play returns once each bot has marched some more times.
func (p *party) play() {
	const marches = 10
	p.t.Helper()
	goals := map[*bot]int{}
	for _, b := range p.bots {
		goals[b] = b.sent + marches
	}
	p.untilEachBot("has marched on", func(b *bot) bool { return b.answered >= goals[b] })
}

// roll replaces the processes of each role in turn. It starts a new one, and then stops an old one.
func (p *party) roll(build string, roles ...string) {
	p.t.Helper()
	p.Args = []string{"--build", build}
	for _, role := range roles {
		for _, old := range p.Live(role) {
			p.t.Logf("replacing %s %d with one of %s", role, old.PID, build)
			p.during(func() error { return p.Add(p.t.Context(), &cluster.Process{Role: role}) })
			p.play()
			p.during(old.Stop)
			p.play()
		}
	}
	p.untilEachBot("is answered by "+build, func(b *bot) bool { return b.last.Build == build })
}

// prayOnce has each bot use the patches' new command.
func (p *party) prayOnce() {
	p.t.Helper()
	want := p.bots[0].prayers + 1
	for _, b := range p.bots {
		b.pray()
	}
	p.untilEachBot("sees its new gem", func(b *bot) bool { return b.prayers == want && b.sees("Gems", want) })
}

// expectAllAnswered pauses the marching until each march is answered, and each bot sees its coins under some names.
func (p *party) expectAllAnswered(coinFields ...string) {
	p.t.Helper()
	p.resting = true
	p.untilEachBot("has all its answers", func(b *bot) bool { return b.answered == b.sent })
	for _, field := range coinFields {
		p.untilEachBot("sees its "+field, func(b *bot) bool { return b.sees(field, b.sent) })
	}
	p.resting = false
}

// expectShrines waits until the world has that many, and each bot sees them. It returns their ids.
func (p *party) expectShrines(count int) []throng.ID {
	p.t.Helper()
	p.untilEachBot(fmt.Sprint("sees ", count, " shrines"), func(b *bot) bool { return len(b.shrines()) == count })
	ids := p.bots[0].shrines()
	p.until(fmt.Sprint("the world has ", count, " shrines"), func() bool { return p.stats().Entities == rocks+bots+count })
	return ids
}

// awaitOverdueBlessings plays until the world's clock has passed the time of each blessing that is set.
func (p *party) awaitOverdueBlessings() {
	p.t.Helper()
	clock := p.bots[0]
	overdue := clock.TimeOf(clock.Tick()).Add(2 * blessingInterval)
	p.until("each blessing is overdue", func() bool { return clock.TimeOf(clock.Tick()).After(overdue) })
}

func (p *party) stats() (s admin.Stats) {
	must(p.t, p.Live(cluster.Worker)[0].Ask(p.t.Context(), "/api/stats", &s))
	return s
}

// runWorker plays while a worker that is expected to end runs.
func (p *party) runWorker(build string) (ended outcome) {
	p.t.Helper()
	p.during(func() error {
		ended = run(p.t, build, "worker", "--etcd", p.Etcd.URL, "--store", p.Store, "--secret-file", p.SecretFile, "--admin", anyPort)
		return nil
	})
	return ended
}

func TestAPatchWithAMigrationRollsOutWhileBotsPlay(t *testing.T) {
	t.Parallel()
	p := startParty(t, "knights-first")
	p.play()
	p.expectShrines(0)

	p.roll("knights-migrating", cluster.Worker, cluster.Gateway)
	p.prayOnce()
	p.expectAllAnswered("Gold", "Coins")
	p.expectShrines(1)

	p.runWorker("knights-first").expect(t, 1, "Knight.Played")
	p.play()
	p.expectAllAnswered("Gold")
}

func TestAPatchThatOnlyAddsIsRolledBackAndForwardWhileBotsPlay(t *testing.T) {
	t.Parallel()
	p := startParty(t, "knights-extended")
	p.prayOnce()
	p.untilEachBot("has been blessed", func(b *bot) bool { return len(b.last.Blessings) > 0 })
	shrines := p.expectShrines(1)

	p.roll("knights-first", cluster.Gateway, cluster.Worker)
	p.expectShrines(0)
	p.awaitOverdueBlessings()
	p.expectAllAnswered("Coins")

	p.roll("knights-extended", cluster.Worker, cluster.Gateway)
	p.untilEachBot("sees its old gem", func(b *bot) bool { return b.sees("Gems", 1) })
	p.prayOnce()
	blessings := map[*bot]int{}
	for _, b := range p.bots {
		blessings[b] = len(b.last.Blessings)
	}
	p.untilEachBot("is blessed again", func(b *bot) bool { return len(b.last.Blessings) > blessings[b] })
	if got := p.expectShrines(1); !slices.Equal(got, shrines) {
		t.Errorf("the shrines were %v, and are %v", shrines, got)
	}
	p.expectAllAnswered("Coins")
}

// A knight's overdue timer takes it to the patch's worker as soon as that joins, which may be before the gateways have
// introduced their clients to it. The bots have changed gateways by then, so their ids do not say where they are.
func TestAnAvatarThatMovesToAWorkerThatHasJustJoinedKeepsTakingCommands(t *testing.T) {
	t.Parallel()
	const attempts = 5
	p := startParty(t, "knights-extended")
	p.roll("knights-first", cluster.Gateway, cluster.Worker)
	p.Args = []string{"--build", "knights-extended"}
	for range attempts {
		p.awaitOverdueBlessings()
		newcomer := &cluster.Process{Role: cluster.Worker}
		p.during(func() error { return p.Add(t.Context(), newcomer) })
		p.play()
		p.during(newcomer.Stop)
	}
	p.expectAllAnswered("Coins")
}

func TestAWorkerWhoseUpgradeStepPanicsEndsAndTheBotsPlayOn(t *testing.T) {
	t.Parallel()
	p := startParty(t, "knights-first")
	p.runWorker("knights-panicking").expect(t, 1, stepName, "the rock is too heavy")
	p.play()
	p.until("the world has nothing of the step", func() bool { return p.stats().Entities == rocks+bots })
	p.expectAllAnswered("Coins")
}
