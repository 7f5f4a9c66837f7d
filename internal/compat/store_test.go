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
)

// stored are a sleeper, a mount and its rider, and entities of an instance, of a retired cell and of an account.
var stored = []string{"sleeper", "cart", "cat", "bat", "deer", "ada"}

func describeAll(t *testing.T, s running) map[string]string {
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
func visit(t *testing.T, s running, account, name string) (id throng.ID) {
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
	game := newGame()
	data := t.TempDir()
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
		inEachDatabase(t, path, func(t *testing.T, open opener) { expectWhole(t, open(newGame()), want) })
	})
}

func expectWhole(t *testing.T, s running, want map[string]string) {
	got := describeAll(t, s)
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s was stored as\n%s\nand is now\n%s", name, want[name], got[name])
		}
	}
	for _, name := range stored {
		var armed bool
		must(t, s.Ask(t.Context(), throng.Key[Thing](name), rand.Text(), Disarm{}, &armed))
		if !armed {
			t.Errorf("%s has lost its timer", name)
		}
	}
	for account, name := range map[string]string{"ada": "ada", "scout": "deer"} {
		if id, _ := json.Marshal(visit(t, s, account, name)); !strings.HasPrefix(want[name], string(id)+" ") {
			t.Errorf("%s came back with the id %s, and was %s", name, id, want[name])
		}
	}
}

// The first release made unanswered.db on two workers. Bob had logged out. The sender and Ada each called him by id and
// by key, and saved. The world crashed at the end of that tick, before either had an answer.
func TestACallThatTheFirstReleaseLeftUnansweredFailsOnceAsUnknown(t *testing.T) {
	inEachDatabase(t, "testdata/1/unanswered.db", expectEachCallFailedOnce)
}

func expectEachCallFailedOnce(t *testing.T, open opener) {
	const failed = "notes [], failures [{by id} unknown=true {by key} unknown=true]"
	for _, when := range []string{"at the first start", "after a restart"} {
		s := open(newPostGame())
		describe := func(name string) (text string) {
			must(t, s.Ask(t.Context(), throng.Key[Correspondent](name), rand.Text(), Describe{}, &text))
			return text
		}
		for _, name := range []string{"sender", "ada"} {
			until(t, name+" has heard of both calls", func() bool { return strings.Count(describe(name), "unknown=") >= 2 })
		}
		for name, want := range map[string]string{"sender": failed, "ada": failed, "bob": "notes [], failures []"} {
			if got := describe(name); got != want {
				t.Errorf("%s, %s has %s, want %s", when, name, got, want)
			}
		}
		must(t, s.Close())
	}
}
