// This is the game's server. `go run . serve` runs it, and `go generate` builds its page.
package main

import (
	"embed"

	"github.com/throng/throng/server"
)

//go:generate go run . generate ts --out web/game.ts
//go:generate go run github.com/evanw/esbuild/cmd/esbuild@v0.28.2 web/main.ts --bundle --minify --format=esm --target=es2022 --outfile=page/main.js

//go:embed page
var page embed.FS

func main() {
	game := newGame()
	game.ServePage(page)
	server.Main(game)
}
