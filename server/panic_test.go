package server_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/server"
)

type pausedEntity struct{ ID, Kind, Panic string }

type pausedStats struct {
	Paused []pausedEntity `json:"paused"`
	Count  int            `json:"paused_count"`
}

func paused(t *testing.T, s *server.Server) (stats pausedStats) {
	body := strings.TrimPrefix(ask(t, "GET", "http://"+s.AdminAddress()+"/api/stats", ""), "200 ")
	must(t, json.Unmarshal([]byte(body), &stats))
	return stats
}

func TestAPausedEntityIsListedInTheStatsAndItsPlayerStays(t *testing.T) {
	t.Parallel()
	game := club()
	throng.OnTick(game, func(m *Member, _ *throng.Tick) {
		if m.Name == "Ada" {
			panic("a broken Tick")
		}
	})
	throng.OnCommand(game, func(m *Member, _ *throng.Tick, _ Bump) error {
		m.Despawn()
		return nil
	})
	s, log := startWith(t, game, server.Config{Workers: 2})
	bob := play(t, s.Address(), client.Options{Name: "Bob"})
	equal(t, "the stats before any panic", paused(t, s), pausedStats{})

	ada := play(t, s.Address(), client.Options{Name: "Ada"})
	id := ada.Avatar().ID()
	var stats pausedStats
	must(t, until(t, func() bool {
		stats = paused(t, s)
		return stats.Count > 0
	}, ada, bob))
	equal(t, "the stats", stats, pausedStats{[]pausedEntity{{fmt.Sprint(id), "Member", "a broken Tick"}}, 1})
	equal(t, "panics counted", faults(t, s)["panic"], 3)
	equal(t, "the log has the panic", log.has("a broken Tick"), true)

	must(t, ada.Command(id, Bump{}, nil))
	must(t, until(t, func() bool { return paused(t, s).Count == 0 }, ada, bob))
	equal(t, "the stats once it has despawned", paused(t, s), pausedStats{})
}

// breakStart is set in the environment of a server whose start hook is to panic.
const breakStart = "BREAK_START_HOOK"

func brokenStart(w *throng.World) {
	throng.Spawn(w, throng.Vec3{}, Saver{})
	panic("a broken start hook")
}

func TestAPanicInTheStartHookEndsTheServerWith1AndKeepsNothing(t *testing.T) {
	data := t.TempDir()
	// The second start fails only if the first has not been marked as done.
	for range 2 {
		cmd := command(t, append(serveArgs(data), "--workers", "1")...)
		cmd.Env = append(cmd.Env, breakStart+"=1")
		said, _ := cmd.CombinedOutput()
		if code := cmd.ProcessState.ExitCode(); code != 1 || !strings.Contains(string(said), "a broken start hook") {
			t.Fatalf("it ended with %d, and said: %s", code, said)
		}
	}

	p := serve(t, data)
	defer p.kill(t)
	// The broken hook's savers would be too many.
	must(t, until(t, func() bool { return p.world(t).Entities == walkers+town.Fixtures }))
}
