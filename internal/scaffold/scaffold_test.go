package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng/throng/internal/scaffold"
)

// The tutorial's test, in package web, builds and plays what is made.

func TestAGameIsNamedAfterItsFolder(t *testing.T) {
	for folder, want := range map[string]string{"mygame": "mygame", "My Game (2)": "my-game-2", "草原": "game", "a/b/math": "math"} {
		dir := filepath.Join(t.TempDir(), folder)
		name, err := scaffold.Create(dir, "../..")
		source, _ := os.ReadFile(filepath.Join(dir, "game.go"))
		if err != nil || name != want || !strings.Contains(string(source), `NewGame("`+want+`")`) {
			t.Errorf("%s is named %q, not %q; %v", folder, name, want, err)
		}
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "game.go")
	if err := os.WriteFile(file, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{dir, file, ""} {
		if _, err := scaffold.Create(target, "../.."); err == nil {
			t.Errorf("a game was made in %q", target)
		}
	}
	entries, _ := os.ReadDir(dir)
	if kept, _ := os.ReadFile(file); string(kept) != "mine" || len(entries) != 1 {
		t.Errorf("the folder has %v, and the file %q", entries, kept)
	}
}

func TestTheSourceIsFoundFromAnywhere(t *testing.T) {
	want, _ := filepath.Abs("../..")
	t.Chdir(t.TempDir())
	if got, err := scaffold.FindSource(""); err != nil || filepath.Clean(got) != want {
		t.Errorf("found %q, not %q; %v", got, want, err)
	}
	if _, err := scaffold.FindSource("."); err == nil || !strings.Contains(err.Error(), "not a checkout") {
		t.Errorf("an empty folder gave %v", err)
	}
}
