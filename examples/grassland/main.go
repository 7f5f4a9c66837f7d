// Grassland is an endless plain that is loaded on demand, with herds that sleep, hunters with bows, trade, and a cave for each party.
// It has no page: its tests play it.
package main

import (
	"github.com/throng/throng"
	"github.com/throng/throng/server"
)

func main() { server.Main(newGame()) }

func newGame() *throng.Game {
	game := throng.NewGame("grassland")
	addHunters(game)
	addPlain(game)
	addDeer(game)
	addBow(game)
	addTrade(game)
	addCaves(game)
	return game
}
