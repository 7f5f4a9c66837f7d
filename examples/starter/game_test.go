package main

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestAPlayerRunsToACoinAndKeepsItThroughACrash(t *testing.T) {
	world := throngtest.NewWith(t, newGame(), throngtest.Options{Workers: 2})
	ada := world.LogIn("ada", throngtest.Link{Delay: 50 * time.Millisecond, Loss: 0.1})
	world.Until("Ada has an avatar", func() bool { return ada.Avatar() != nil })

	// Beyond the field, the only coin is this one.
	var coin throng.ID
	throngtest.With(world, ada.Avatar().ID(), func(p *Player, t *throng.Tick) {
		p.Teleport(throng.Vec3{X: 500})
		coin = throng.Spawn(t, throng.Vec3{X: 520}, Coin{})
	})
	world.Until("Ada sees the coin", func() bool { return ada.Entity(coin) != nil })
	if err := ada.SetInput(Steer{X: 1}); err != nil {
		t.Fatal(err)
	}
	world.Until("the coin is gone", func() bool { return ada.Entity(coin) == nil })
	world.Run(2 * time.Second) // the world is saved each second

	world.Crash(newGame(), time.Minute)
	ada = world.LogIn("ada", throngtest.Link{})
	world.Until("Ada is back", func() bool { return ada.Avatar() != nil })
	var player Player
	if err := ada.Avatar().Decode(&player); err != nil || player.Coins != 1 {
		t.Errorf("Ada has %d coins, not 1; %v", player.Coins, err)
	}
}
