package compat_test

import (
	"encoding/json"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/server"
)

var pin = flag.String("pin", "", "record this build as the release with this `name`")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lastFile holds the name of the last release.
const lastFile = "testdata/last.txt"

// recordIfPinning records one file of a new release, which becomes the last.
func recordIfPinning(t *testing.T, file string, record func(t *testing.T, path string)) {
	if *pin == "" {
		return
	}
	path := filepath.Join("testdata", *pin, file)
	if _, err := os.Stat(path); err == nil {
		t.Fatalf("%s is pinned already", path)
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	record(t, path)
	must(t, os.WriteFile(lastFile, []byte(*pin+"\n"), 0o666))
}

// lastRelease checks a file of the last release, having first recorded it if this build is being pinned.
func lastRelease(t *testing.T, file string, record, check func(t *testing.T, path string)) {
	recordIfPinning(t, file, record)
	name := strings.TrimSpace(string(read(t, lastFile)))
	check(t, filepath.Join("testdata", name, file))
}

// eachRelease is lastRelease for a file that binds every later build.
func eachRelease(t *testing.T, file string, record, check func(t *testing.T, path string)) {
	recordIfPinning(t, file, record)
	entries, err := os.ReadDir("testdata")
	must(t, err)
	releases := slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !entry.IsDir() })
	if len(releases) == 0 {
		t.Fatal("no release is pinned")
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { check(t, filepath.Join("testdata", release.Name(), file)) })
	}
}

func writeJSON(t *testing.T, path string, v any) {
	data, err := json.MarshalIndent(v, "", " ")
	must(t, err)
	must(t, os.WriteFile(path, append(data, '\n'), 0o666))
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func start(t *testing.T, game *throng.Game, data string) *server.Server {
	s, err := server.Start(t.Context(), game, server.Config{Data: data, Workers: 2, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}
