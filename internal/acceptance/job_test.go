package acceptance_test

import (
	"errors"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestAJobEndsOnceWhereverItsEntityIs(t *testing.T) {
	for _, options := range everyLayout {
		var mistakes []error
		options.OnMistake = func(err error) { mistakes = append(mistakes, err) }
		w := throngtest.NewWith(t, guestGame(), options)
		var id throng.ID
		w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
		for _, job := range []Sum{{[]int{1, 2}}, {[]int{-1}}, {[]int{0}}, {[]int{-2}}, {[]int{3}}} {
			withGuest(w, id, func(g *Guest, _ *throng.Tick) {
				timer, err := g.StartJob(job, 400*time.Millisecond)
				must(t, err)
				if job.Of[0] == 3 {
					g.Cancel(timer)
				}
			})
			w.Run(time.Second)
		}
		same(t, "diary", census(t, w, id).Diary, []string{"total 9", "{[-1]}: negative", "{[0]}: the game's code panicked", "is the job timed out"})
		same(t, "mistakes", len(mistakes), 1)
	}
}

func TestAJobThatACrashLosesComesBackAsAFailure(t *testing.T) {
	game := guestGame()
	w := throngtest.New(t, game)
	var id throng.ID
	w.Do(func(w *throng.World) { id = throng.Spawn(w, at(1), Guest{}) })
	withGuest(w, id, func(g *Guest, _ *throng.Tick) {
		_, err := g.StartJob(Sum{}, time.Second)
		must(t, errors.Join(err, g.Save(Poke{})))
	})
	w.Crash(game, time.Minute)
	w.Step(5)
	same(t, "diary", census(t, w, id).Diary, "[is the job timed out poke 0 as ]")
}
