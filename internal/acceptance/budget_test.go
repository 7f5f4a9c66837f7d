package acceptance_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestACharacterClassWithTheGamesBudgetLeavesTheSharedOneToTheRest(t *testing.T) {
	for budget, want := range map[int]string{10: "map[Hero:40 Thing:10]", 0: "map[Hero:40 Thing:45]"} {
		game := newGame(throng.Kind{Character: true})
		throng.Register[Hero](game, throng.Kind{Character: true})
		game.SetBudget("thing", budget)
		w := throngtest.New(t, game)
		// The Things are nearer, and so would take all of a budget that they shared.
		for i := range 45 {
			spawn(w, at(float64(i)/10), Thing{})
		}
		crowd(w, 45, 20, Hero{})
		c := w.Join("", perfect)
		w.Run(time.Second)
		held := map[string]int{}
		for e := range c.Entities() {
			held[e.Kind()]++
		}
		same(t, fmt.Sprint("held with a budget of ", budget), held, want)
	}
}
