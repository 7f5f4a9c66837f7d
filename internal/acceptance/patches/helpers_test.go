package patches_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

var origin throng.Vec3

// build returns a game in which T is the kind Hero.
func build[T any, P throng.Embeds[T]]() *throng.Game {
	g := throng.NewGame("patches")
	throng.Register[T, P](g, throng.Kind{Name: "Hero"})
	return g
}

// start logs the game's mistakes, and counts them.
func start(t *testing.T, g *throng.Game, workers int) (*throngtest.World, *int) {
	n := new(int)
	return throngtest.NewWith(t, g, throngtest.Options{Workers: workers, OnMistake: func(err error) {
		*n++
		if *n < 4 {
			t.Logf("mistake: %.250v", err)
		}
	}}), n
}

func spawn[T any, P throng.Embeds[T]](w *throngtest.World, state T) (id throng.ID) {
	w.Do(func(w *throng.World) { id = throng.Spawn[T, P](w, origin, state) })
	w.Step(3)
	return id
}

func live[T any, P throng.Embeds[T]](w *throngtest.World, id throng.ID) bool {
	_, found := throngtest.Find[T, P](w, id)
	return found
}

func get[T any, P throng.Embeds[T]](t *testing.T, w *throngtest.World, id throng.ID) T {
	t.Helper()
	v, found := throngtest.Find[T, P](w, id)
	if !found {
		t.Fatalf("entity %d is not in the world; faults %v", id, w.Stats().Faults)
	}
	return v.State()
}

func same(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error about %q", err, cause)
	}
}

func restart(w *throngtest.World, g *throng.Game) {
	w.Restart(g, time.Second)
	w.Run(time.Second)
}

type shipper func(*throngtest.World, *throng.Game)

// bothWays runs a test with restarts, and with rolls.
func bothWays(t *testing.T, test func(*testing.T, shipper)) {
	t.Run("restart", func(t *testing.T) { test(t, restart) })
	t.Run("deploy", func(t *testing.T) {
		test(t, func(w *throngtest.World, g *throng.Game) {
			t.Helper()
			must(t, w.Deploy(g))
			w.Run(2 * time.Second)
		})
	})
}
