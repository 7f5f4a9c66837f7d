package throngtest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type Door struct {
	throng.Entity
	Open bool `net:"all"`
}

func Example() {
	t := new(testing.T) // in a test, use its own
	game := throng.NewGame("doors")
	throng.Register[Door](game, throng.Kind{})
	var door throng.ID
	game.OnStart(func(w *throng.World) { door = throng.Spawn(w, throng.Vec3{X: 10}, Door{}) })

	world := throngtest.New(t, game)
	ada := world.Join("Ada", throngtest.Link{Delay: 50 * time.Millisecond, Loss: 0.2})
	throngtest.With(world, door, func(d *Door, _ *throng.Tick) { d.Open = true })
	world.Run(3 * time.Second)
	fmt.Println(ada.Entity(door).Field("Open"))
	// Output: true
}
