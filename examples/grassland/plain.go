package main

import "github.com/throng/throng"

const (
	cellsPerHerd = 4
	herdSize     = 5
)

func addPlain(game *throng.Game) {
	game.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand(throng.Overworld) })
	game.OnLoad(func(w *throng.World, cell throng.Cell) {
		// After the first time, the survivors come back from the store by themselves.
		if !cell.First || w.Rand().IntN(cellsPerHerd) != 0 {
			return
		}
		pasture := cell.Min.Add(cell.Max).Scale(0.5)
		for range herdSize {
			at := pasture.Add(w.Rand().InDisc(pastureRadius))
			throng.Spawn(w.In(cell.Space), at, Deer{Pasture: pasture, Goal: at})
		}
	})
}
