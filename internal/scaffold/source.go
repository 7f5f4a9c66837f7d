package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// FindSource returns the folder with Throng's source. That is the named folder, if there is one. Otherwise it is the folder that
// this program was built from, is run in, or has beside it, as in a release archive.
func FindSource(named string) (string, error) {
	if named != "" {
		if !isSource(named) {
			return "", fmt.Errorf("--source: %s is not a checkout of Throng", named)
		}
		return named, nil
	}
	_, built, _, _ := runtime.Caller(0)
	working, _ := os.Getwd()
	program, _ := os.Executable()
	for _, dir := range []string{built, working, filepath.Join(filepath.Dir(resolve(program)), "source")} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isSource(dir) {
				return dir, nil
			}
		}
	}
	return "", errors.New("a game is built against Throng's source; name a checkout with --source")
}

func isSource(dir string) bool {
	_, errGame := os.Stat(filepath.Join(dir, starter, "game.go"))
	_, errSums := os.Stat(filepath.Join(dir, "go.sum"))
	return errGame == nil && errSums == nil
}
