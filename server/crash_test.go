package server_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/server"
)

type Saver struct {
	throng.Entity
	Count int `net:"owner"`
	Saved int `net:"owner"`
}

type (
	Deposit struct{}
	Receipt struct{ Count int }
)

const walkers = 2000

// TestMain lets the tests run this binary as a game's server: the town, with savers for players.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_SERVER") == "" {
		os.Exit(m.Run())
	}
	game := town.New(walkers)
	throng.Register[Saver](game, throng.Kind{})
	throng.OnCommand(game, func(s *Saver, _ *throng.Tick, _ Deposit) error {
		s.Count++
		s.Teleport(s.Rand().InDisc(200))
		return s.Save(Receipt{s.Count})
	})
	throng.OnCall(game, func(s *Saver, _ *throng.Tick, r Receipt) { s.Saved = max(s.Saved, r.Count) })
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Saver{}) })
	if os.Getenv(breakStart) != "" {
		game.OnStart(brokenStart)
	}
	server.Main(game)
}

func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), "RUN_AS_SERVER=1")
	return cmd
}

func serveArgs(data string) []string {
	return []string{"serve", "--workers", "4", "--data", data, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--json"}
}

type process struct {
	*exec.Cmd
	Listen, Admin string
	log           bytes.Buffer
}

func serve(t *testing.T, data string) *process {
	p := &process{Cmd: command(t, serveArgs(data)...)}
	p.Stderr = &p.log
	stdout, err := p.StdoutPipe()
	must(t, errors.Join(err, p.Start()))
	if err := json.NewDecoder(bufio.NewReader(stdout)).Decode(p); err != nil {
		t.Fatalf("it did not start: %v: %s", p.Wait(), &p.log)
	}
	return p
}

func (p *process) kill(t *testing.T) string {
	must(t, p.Process.Kill())
	_ = p.Wait()
	return p.log.String()
}

func (p *process) world(t *testing.T) (w struct {
	Entities, Clients int
	Workers           []struct{ Entities, Cells int }
}) {
	response, err := http.Get("http://" + p.Admin + "/api/world")
	must(t, err)
	body, err := io.ReadAll(response.Body)
	must(t, errors.Join(err, response.Body.Close(), json.Unmarshal(body, &w)))
	return w
}

func saver(t *testing.T, p *process) (*client.Client, func() Saver) {
	c := dial(t, p.Listen, client.Options{Name: "Ada", Account: "ada"})
	must(t, until(t, func() bool { return c.Avatar() != nil }, c))
	return c, func() (s Saver) {
		must(t, c.Avatar().Decode(&s))
		return s
	}
}

func TestKillingTheServerLosesNoAcknowledgedSave(t *testing.T) {
	data := t.TempDir()
	acknowledged := 0
	var id throng.ID
	// The first kills fall in the middle of starting up.
	for _, after := range []time.Duration{20, 60, 120} {
		cmd := command(t, serveArgs(data)...)
		must(t, cmd.Start())
		<-time.After(after * time.Millisecond)
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	for round := range 8 {
		p := serve(t, data)
		c, state := saver(t, p)
		if round > 0 && c.Avatar().ID() != id || state().Count < acknowledged {
			t.Fatalf("round %d: %d were acknowledged to entity %d, and entity %d has %d", round, acknowledged, id, c.Avatar().ID(), state().Count)
		}
		id = c.Avatar().ID()
		must(t, until(t, func() bool { return p.world(t).Entities == walkers+town.Fixtures+1 }, c))
		more := acknowledged + 1 + rand.IntN(120)
		must(t, until(t, func() bool {
			_ = c.Command(id, Deposit{}, nil)
			return state().Saved >= more
		}, c))
		acknowledged = state().Saved
		if log := p.kill(t); strings.Contains(log, "ERROR") || round > 0 && !strings.Contains(log, "resumed the world") {
			t.Errorf("round %d logged: %s", round, log)
		}
	}
}

func TestASecondServerIsRefusedAndABackupOpens(t *testing.T) {
	data := t.TempDir()
	restored := t.TempDir()
	p := serve(t, data)
	if said, err := command(t, serveArgs(data)...).CombinedOutput(); err == nil || !bytes.Contains(said, []byte("another server is using it")) {
		t.Errorf("a second server gave %v: %s", err, said)
	}
	c, state := saver(t, p)
	must(t, c.Command(c.Avatar().ID(), Deposit{}, nil))
	must(t, until(t, func() bool {
		w := p.world(t)
		for _, worker := range w.Workers {
			if worker.Entities < walkers/40 || worker.Cells == 0 {
				return false
			}
		}
		return state().Saved == 1 && len(w.Workers) == 4 && w.Entities == walkers+town.Fixtures+1 && w.Clients == 1
	}, c))
	backup := []string{"backup", filepath.Join(restored, "world.db"), "--data", data}
	must(t, command(t, backup...).Run())
	if again := command(t, backup...); again.Run() == nil || again.ProcessState.ExitCode() != 2 {
		t.Error("a backup overwrites a file")
	}
	p.kill(t)
	p = serve(t, restored)
	_, state = saver(t, p)
	if state().Count != 1 {
		t.Errorf("the copy has %+v", state())
	}
	p.kill(t)
}
