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
