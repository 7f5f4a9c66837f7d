package acceptance_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// Trader has goods in every sort of container, and lists the letters that it gets and the failures that it is told of.
type Trader struct {
	throng.Entity
	Name    string                  `net:"all"`
	Gold    int                     `net:"all"`
	Bag     []int                   `net:"all"`
	Items   throng.Map[string, int] `net:"all"`
	Shelves [][]int
	Chests  throng.Map[string, []int]
	Due     time.Time
	Alarm   throng.Timer

	Letters, Failures []string
}

type Letter struct{ Text string }

var errTooPoor = errors.New("too poor")

func (x *Trader) Read(_ *throng.Tick, l Letter) { x.Letters = append(x.Letters, l.Text) }

// OnCallFailed names the errors that errors.Is finds.
func (x *Trader) OnCallFailed(_ *throng.Tick, f throng.CallFailure) {
	var matches []error
	for _, known := range []error{throng.ErrGone, throng.ErrPanicked, throng.ErrUnknown, throng.ErrTimedOut, errTooPoor} {
		if errors.Is(f.Err, known) {
			matches = append(matches, known)
		}
	}
	x.Failures = append(x.Failures, fmt.Sprint(f.Message, " is ", matches))
}

// stocked returns a trader whose goods are startingGoods.
func stocked() Trader {
	x := Trader{Gold: 100, Bag: []int{1, 2}, Shelves: [][]int{{3}, {4}}}
	x.Items.Set("rope", 5)
	x.Items.Set("salt", 6)
	x.Chests.Set("oak", []int{7})
	return x
}

const (
	startingGoods = "100 [1 2] [[3] [4]] map[rope:5 salt:6] map[oak:[7]]"
	rummagedGoods = "101 [-1 2 9] [[-3] [4]] map[gem:9 rope:-5] map[oak:[-7]]"
)

// rummage turns startingGoods into rummagedGoods. It writes in place wherever it can.
func rummage(x *Trader) {
	x.Gold++
	x.Bag[0] = -1
	x.Bag = append(x.Bag, 9)
	x.Shelves[0][0] = -3
	x.Items.Set("rope", -5)
	x.Items.Set("gem", 9)
	x.Items.Delete("salt")
	x.Chests.Get("oak")[0] = -7
}

func goodsOf(x Trader) string {
	return fmt.Sprint(x.Gold, x.Bag, x.Shelves, maps.Collect(x.Items.All()), maps.Collect(x.Chests.All()))
}

// traderGame gives each client a stocked Trader.
func traderGame() *throng.Game {
	game := newGame(throng.Kind{})
	throng.Register[Trader](game, throng.Kind{})
	throng.OnCall(game, (*Trader).Read)
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, west, stocked()) })
	return game
}

// In a world from populated that has two workers, these places are on different ones.
var west, east = beside(-50), beside(50)

// bystanders is how many entities a world from populated begins with.
const bystanders = 40

// populated returns a world that has enough on each side of x = 0 for two workers to divide it there.
func populated(t *testing.T, game *throng.Game, options throngtest.Options) *throngtest.World {
	t.Helper()
	w := throngtest.NewWith(t, game, options)
	w.Do(func(w *throng.World) {
		for range bystanders / 2 {
			throng.Spawn(w, throng.Vec3{X: -60, Z: 60}, Thing{})
			throng.Spawn(w, throng.Vec3{X: 60, Z: 60}, Thing{})
		}
	})
	w.Run(2 * time.Second)
	if options.Workers == 2 && !options.Churn {
		same(t, "entities on each worker", w.Stats().PerWorker, []int{bystanders / 2, bystanders / 2})
	}
	return w
}

// onEachLayout runs a test on one worker, on two that share a seam, and on three that swap all entities on every tick.
func onEachLayout(t *testing.T, test func(*testing.T, throngtest.Options)) {
	t.Run("one worker", func(t *testing.T) { test(t, throngtest.Options{}) })
	t.Run("two workers", func(t *testing.T) { test(t, throngtest.Options{Workers: 2, Gateways: 2}) })
	t.Run("churn", func(t *testing.T) { test(t, throngtest.Options{Workers: 3, Gateways: 2, Churn: true}) })
}

// collectMistakes has a world's mistakes listed, in place of failing the test.
func collectMistakes(options *throngtest.Options) *[]error {
	mistakes := &[]error{}
	options.OnMistake = func(err error) { *mistakes = append(*mistakes, err) }
	return mistakes
}

func spawnTrader(w *throngtest.World, p throng.Vec3, x Trader) (id throng.ID) {
	w.Do(func(w *throng.World) { id = throng.Spawn(w, p, x) })
	w.Step(5) // for it to reach the worker that has its cell
	return id
}

func traderView(t *testing.T, w *throngtest.World, id throng.ID) throng.View[Trader] {
	t.Helper()
	v, found := throngtest.Find[Trader](w, id)
	if !found {
		t.Fatalf("trader %d is gone", id)
	}
	return v
}

func traderOf(t *testing.T, w *throngtest.World, id throng.ID) Trader {
	t.Helper()
	return traderView(t, w, id).State()
}

// logOut ends a session, and waits until its avatar is in the store.
func logOut(t *testing.T, w *throngtest.World, c *throngtest.Client) {
	t.Helper()
	id := c.Avatar().ID()
	must(t, c.Close())
	w.Until("the avatar is stored", func() bool {
		_, found := throngtest.Find[throng.Entity](w, id)
		return !found
	})
	w.Run(time.Second)
}

func mentions(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error that says %q", err, words)
	}
}
