package town_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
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
	w, ada := visit(t, 6000)
	w.Run(12 * time.Second)
	if asleep := w.Stats().Asleep; asleep < 3000 || asleep >= 5000 {
		t.Errorf("%d of 5,000 ambient walkers sleep", asleep)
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
	if w.Run(time.Second); person.Position() != stood {
		t.Error("it does not stop")
	}
	w.Until("it walks on", func() bool { return person.Position() != stood })
}
