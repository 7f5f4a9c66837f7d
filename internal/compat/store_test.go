package compat_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/server"
)

// stored are a sleeper, a mount and its rider, and entities of an instance, of a retired cell and of an account.
var stored = []string{"sleeper", "cart", "cat", "bat", "deer", "ada"}

func describeAll(t *testing.T, s *server.Server) map[string]string {
	targets := map[string]throng.Target{"guild": throng.Key[Guild]("all"), "cave": throng.Key[Cave]("cave")}
	for _, name := range stored {
		targets[name] = throng.Key[Thing](name)
	}
	all := map[string]string{}
	for name, target := range targets {
		var text string
		if err := s.Ask(t.Context(), target, rand.Text(), Describe{}, &text); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all[name] = text
	}
	return all
}

func until(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for frames, deadline := time.Tick(10*time.Millisecond), time.Now().Add(time.Minute); !condition(); <-frames {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// visit logs in, and returns the id of the thing with a name once that is held.
func visit(t *testing.T, s *server.Server, account, name string) (id throng.ID) {
	c, err := client.Dial(t.Context(), s.Address(), client.Options{Name: account, Account: account})
	must(t, err)
	c.OnEnter = func(e *client.Entity) {
		if e.Field("Name") == name {
			id = e.ID()
		}
	}
	until(t, account+" holds "+name, func() bool {
		must(t, c.Update(time.Now()))
		return id != 0 && !errors.Is(s.Ask(t.Context(), throng.Key[Thing](name), rand.Text(), Describe{}, nil), throng.ErrGone)
	})
	must(t, c.Close())
	return id
}

func recordStore(t *testing.T, path string) {
	game, data := newGame(), t.TempDir()
	game.Settings().RetireAfter = time.Second
	s := start(t, game, data)
	visit(t, s, "ada", "ada")
	visit(t, s, "scout", "deer")
	writeJSON(t, path+".json", describeAll(t, s))
	until(t, "Ada and the deer are put away", func() bool { return get(t, s, "/api/world").(map[string]any)["entities"] == 6.0 })
	must(t, s.Close())
	must(t, os.WriteFile(path, read(t, filepath.Join(data, "world.db")), 0o666))
}

func TestAReleasesStoreOpensWhole(t *testing.T) {
	eachRelease(t, "world.db", recordStore, func(t *testing.T, path string) {
		var want map[string]string
		must(t, json.Unmarshal(read(t, path+".json"), &want))
		data := t.TempDir()
		must(t, os.WriteFile(filepath.Join(data, "world.db"), read(t, path), 0o666))
		s := start(t, newGame(), data)
		got := describeAll(t, s)
		for name := range want {
			if got[name] != want[name] {
				t.Errorf("%s was stored as\n%s\nand is now\n%s", name, want[name], got[name])
			}
		}
		for _, name := range stored {
			var armed bool
			if must(t, s.Ask(t.Context(), throng.Key[Thing](name), rand.Text(), Disarm{}, &armed)); !armed {
				t.Errorf("%s has lost its timer", name)
			}
		}
		for account, name := range map[string]string{"ada": "ada", "scout": "deer"} {
			if id, _ := json.Marshal(visit(t, s, account, name)); !strings.HasPrefix(want[name], string(id)+" ") {
				t.Errorf("%s came back with the id %s, and was %s", name, id, want[name])
			}
		}
	})
}
