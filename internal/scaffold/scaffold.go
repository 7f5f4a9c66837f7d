// Package scaffold makes a new game, as a copy of examples/starter that builds against Throng's source where that source lies.
// It writes only in the new game's folder.
package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing/fstest"
)

const (
	module  = "github.com/throng/throng"
	starter = "examples/starter"
)

// Create makes a game in dir, which must be empty or not yet exist, and returns its name.
func Create(dir, source string) (name string, err error) {
	if dir == "" {
		return "", errors.New("the folder's name is empty")
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	files, err := read(source)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	dir = resolve(dir)
	source = resolve(source)
	name = gameName(dir)
	adapt(files, name, pathTo(source, dir))
	return name, os.CopyFS(dir, files)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// gameName makes a name of lower-case letters, digits and hyphens from a folder's name.
func gameName(dir string) string {
	name := strings.ToLower(filepath.Base(dir))
	name = notInName.ReplaceAllString(name, "-")
	name = strings.Trim(name, "-")
	return cmp.Or(name, "game")
}

// read returns the starter's files, with Throng's own requirements, so that the game builds with no `go mod tidy`.
func read(source string) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	root := os.DirFS(source)
	add := func(path string) error {
		data, err := fs.ReadFile(root, path)
		files[strings.TrimPrefix(path, starter+"/")] = &fstest.MapFile{Data: data}
		return err
	}
	err := fs.WalkDir(root, starter, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.Name() == "throng-data":
			return fs.SkipDir
		case d.IsDir() || filepath.Ext(path) == "" || filepath.Ext(path) == ".exe": // a binary that was built there
			return nil
		}
		return add(path)
	})
	return files, errors.Join(err, add("go.mod"), add("go.sum"))
}

func adapt(files fstest.MapFS, name, source string) {
	replace := func(file, old, with string) {
		files[file].Data = []byte(strings.Replace(string(files[file].Data), old, with, 1))
	}
	client, _ := json.Marshal(source + "/sdk/js/src/index.ts") // a string always encodes
	replace("tsconfig.json", `"../../sdk/js/src/index.ts"`, string(client))
	replace("game.go", `NewGame("starter")`, "NewGame("+strconv.Quote(name)+")")
	// A name such as "math" alone would clash with the standard library.
	replace("go.mod", "module "+module, "module example.com/"+name)
	files["go.mod"].Data = fmt.Appendf(files["go.mod"].Data, "\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", module, source)
}

// pathTo returns the path from a game to the source. It is relative if the two lie close together, so that they can be moved or checked out together.
func pathTo(source, from string) string {
	relative, err := filepath.Rel(from, source)
	relative = filepath.ToSlash(relative)
	if err != nil || !strings.HasPrefix(relative, "..") || strings.HasPrefix(relative, "../../../") {
		return filepath.ToSlash(source)
	}
	return relative
}

// resolve follows links, since ".." in a path follows them too.
func resolve(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, absolute, path)
}
