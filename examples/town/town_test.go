package town_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/throngtest"
)

func visit(t *testing.T, walkers int) (*throngtest.World, *throngtest.Client) {
	w := throngtest.New(t, town.New(walkers))
	ada := w.Join("Ada", throngtest.Link{Delay: 25 * time.Millisecond})
	w.Until("Ada has an avatar", func() bool { return ada.Avatar() != nil })
	return w, ada
}

func TestAmbientWalkersSleepOnlyWhereNobodyLooks(t *testing.T) {
	w, ada := visit(t, 7500)
	w.Run(12 * time.Second)
	if asleep := w.Stats().Asleep; asleep < 3000 || asleep >= 5000 {
		t.Errorf("%d of 6,250 ambient walkers sleep", asleep)
	}
	for e := range ada.Entities() {
		if v, _ := throngtest.Find[throng.Entity](w, e.ID()); v.Asleep() {
			t.Fatalf("%s %d sleeps in plain view", e.Kind(), e.ID())
		}
	}
}

func TestWalkersSpeedUpNearAPlayer(t *testing.T) {
	w, ada := visit(t, 0)
	for offset, want := range map[float64]int{3: 6, 50: 60} {
		var id throng.ID
		home := ada.Avatar().Pose().Position.Add(throng.Vec3{X: offset})
		w.Do(func(w *throng.World) {
			id = throng.Spawn(w, home, town.Ambient{Stroll: town.Stroll{Home: home, Target: home}})
		})
		w.Run(2 * time.Second)
		throngtest.With(w, id, func(a *town.Ambient, _ *throng.Tick) {
			if got := a.UpdateInterval(); got != want {
				t.Errorf("at %v m the interval is %d, want %d", offset, got, want)
			}
		})
	}
}

func TestATownspersonWavesBackAndWalksOn(t *testing.T) {
	w, ada := visit(t, 0)
	var id throng.ID
	home := ada.Avatar().Pose().Position
	w.Do(func(w *throng.World) {
		id = throng.Spawn(w, home, town.Townsperson{Stroll: town.Stroll{Home: home, Target: home}})
	})
	waved := false
	ada.OnEvent = func(e client.Event) { waved = waved || e.Entity.ID() == id }
	if err := ada.Command(ada.Avatar().ID(), town.Wave{}, nil); err != nil {
		t.Fatal(err)
	}
	w.Until("the greeting is returned", func() bool { return waved && ada.Avatar().Field("Greeted") == int64(1) })
	person, _ := throngtest.Find[town.Townsperson](w, id)
	stood := person.Position()
	w.Run(time.Second)
	if person.Position() != stood {
		t.Error("it does not stop")
	}
	w.Until("it walks on", func() bool { return person.Position() != stood })
}

func TestAPlayerKillsAMonsterWhichFightsBackAndReturns(t *testing.T) {
	w := throngtest.New(t, town.New(0))
	ada := w.Connect("Ada", throngtest.Link{Delay: 100 * time.Millisecond})
	abilities := ability.Observe(ada.Client)
	lair := throng.Vec3{X: 500}
	w.Until("Ada has an avatar", func() bool { return ada.Avatar() != nil })
	var id throng.ID
	throngtest.With(w, ada.Avatar().ID(), func(p *town.Player, t *throng.Tick) {
		p.Teleport(lair.Add(throng.Vec3{X: 20}))
		id = throng.Spawn(t, lair, town.Monster{Hunter: town.Hunter{Fighter: town.Fighter{Health: 40}, Post: town.Stroll{Home: lair, Target: lair}}})
	})
	w.Until("Ada sees the monster, and knows her abilities", func() bool { return ada.Entity(id) != nil && len(abilities.Known(ada.Avatar().ID())) == 3 })
	w.Run(time.Second)
	monster := ada.Entity(id)
	aim := func() ability.Aim { return ability.AimAt(ada.Avatar().Predicted().Position, monster.Pose().Position) }
	cast := func(id uint64, health int64) {
		if err := abilities.Cast(id, aim()); err != nil {
			t.Fatal(err)
		}
		w.Until("it is hit", func() bool { return monster.Field("Health") == health })
	}
	cast(town.Shot, 28)
	w.Until("it bites", func() bool { return ada.Avatar().Field("Health") == int64(92) })
	abilities.Hold(town.Beam, aim())
	w.Until("the beam burns", func() bool { return monster.Field("Health").(int64) <= 20 })
	abilities.Release()
	cast(town.Fireball, 0)
	w.Until("it is back at its lair", func() bool {
		return monster.Field("Dead") == false && monster.Field("Health") == int64(town.FullHealth)
	})
	throngtest.With(w, ada.Avatar().ID(), func(p *town.Player, _ *throng.Tick) { p.Teleport(lair) })
	w.Until("it has killed Ada", func() bool { return ada.Avatar().Field("Dead") == true })
	w.Until("she is back in the square", func() bool { return ada.Avatar().Pose().Position.Length() <= town.SquareRadius })
}
