package throng_test

import (
	"fmt"

	"github.com/throng/throng"
)

type Chest struct {
	throng.Entity
	Open bool `net:"all"`
	Loot map[string]int
}

// A kind that cannot be carried is named, with the cure, before anything runs.
func Example() {
	game := throng.NewGame("dungeon")
	throng.Register[Chest](game, throng.Kind{Priority: throng.Background})
	fmt.Println(game.Check())
	// Output: Chest.Loot: a map[string]int cannot be carried; use a throng.Map, or tag the field `net:"local"`
}

func ExampleMap() {
	var loot throng.Map[string, int]
	loot.Set("rope", 1)
	loot.Set("gold", loot.Get("gold")+30)
	for item, count := range loot.All() {
		fmt.Println(item, count)
	}
	// Output:
	// gold 30
	// rope 1
}

type Merchant struct {
	throng.Entity
	Gold   int
	Prices throng.Map[string, int]
}

type Thief struct {
	throng.Entity
	Mark throng.ID
}

// A thief sizes up the merchants nearby, and copies none of their price lists.
func ExampleRead() {
	game := throng.NewGame("market")
	throng.Register[Merchant](game, throng.Kind{})
	throng.Register[Thief](game, throng.Kind{})
	throng.OnTick(game, func(thief *Thief, t *throng.Tick) {
		for view := range throng.Near[Merchant](t, thief.Position(), 10) {
			gold := throng.Read(view, func(m *Merchant) *int { return &m.Gold })
			_, sellsRope := throng.ReadKey(view, func(m *Merchant) *throng.Map[string, int] { return &m.Prices }, "rope")
			if gold > 100 && sellsRope {
				thief.Mark = view.ID()
			}
		}
	})
	fmt.Println(game.Check())
	// Output: <nil>
}
