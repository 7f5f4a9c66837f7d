package acceptance_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/throng/throng"
	"github.com/throng/throng/server"
)

// pageGame serves files that each hold their own path.
func pageGame(paths ...string) *throng.Game {
	game := newGame(throng.Kind{})
	files := fstest.MapFS{}
	for _, path := range paths {
		files[path] = &fstest.MapFile{Data: []byte(path)}
	}
	game.ServePage(files)
	return game
}

func TestAPageIsFoundWithinSoleFolders(t *testing.T) {
	for _, folder := range []string{"", "page/", "web/dist/"} {
		s, err := server.Start(t.Context(), pageGame(folder+"index.html", folder+"js/main.js"), server.Config{})
		must(t, err)
		for path, want := range map[string]string{"/": "index.html", "/js/main.js": "js/main.js"} {
			response, err := http.Get("http://" + s.Address() + path)
			must(t, err)
			body, err := io.ReadAll(response.Body)
			must(t, errors.Join(err, response.Body.Close()))
			same(t, path, string(body), folder+want)
		}
		must(t, s.Close())
	}
}

func TestAPageWithNoIndexIsNamedAtStartUp(t *testing.T) {
	for _, paths := range [][]string{nil, {"page/main.js"}, {"page/index.html", "art/logo.png"}} {
		if err := pageGame(paths...).Check(); err == nil || !strings.Contains(err.Error(), "ServePage needs a folder with an index.html") {
			t.Errorf("%v: got %v", paths, err)
		}
	}
}
