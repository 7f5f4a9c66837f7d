package compat_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/postgres/pgtest"
	"github.com/throng/throng/internal/store/sqlite"
	"github.com/throng/throng/internal/worker"
)

// running is a server on either database.
type running interface {
	Address() string
	Ask(ctx context.Context, target throng.Target, key string, message, reply any) error
	Close() error
}

// opener starts a game, each time on the same store.
type opener func(*throng.Game) running

// inEachDatabase runs a test on a copy of a recorded SQLite file, and on a PostgreSQL database with the very same rows.
func inEachDatabase(t *testing.T, path string, test func(*testing.T, opener)) {
	inEachDatabaseAt(t, path, func(t *testing.T, _ string, open opener) { test(t, open) })
}

// inEachDatabaseAt is inEachDatabase for a test that needs the store's URL too.
func inEachDatabaseAt(t *testing.T, path string, test func(t *testing.T, url string, open opener)) {
	t.Run("sqlite", func(t *testing.T) {
		data := folderWith(t, path)
		test(t, "sqlite:"+filepath.Join(data, sqlite.File), func(game *throng.Game) running { return start(t, game, data) })
	})
	t.Run("postgres", func(t *testing.T) {
		url := pgtest.New(t)
		copyRows(t, folderWith(t, path), url)
		test(t, url, func(game *throng.Game) running { return startOnPostgres(t, game, url) })
	})
}

func folderWith(t *testing.T, path string) (data string) {
	data = t.TempDir()
	must(t, os.WriteFile(filepath.Join(data, sqlite.File), read(t, path), 0o666))
	return data
}

// copyRows reads no row, so the copy has the format of the original.
func copyRows(t *testing.T, data, url string) {
	from, err := sqlite.Open(data)
	must(t, err)
	to, err := postgres.Open(t.Context(), url)
	must(t, err)
	_, err = store.Copy(to, from.Rows)
	must(t, errors.Join(err, from.Close(), to.Close()))
}

// postgresServer stands in for a server.Server, whose Config names no database.
type postgresServer struct{ *host.Host }

func (s postgresServer) Ask(ctx context.Context, target throng.Target, key string, message, reply any) error {
	return s.Host.Ask(ctx, target, key, message, reply)
}

func startOnPostgres(t *testing.T, game *throng.Game, url string) running {
	const anyPort = "127.0.0.1:0"
	config := host.Config{Listen: anyPort, Admin: anyPort, Workers: 2, Store: url, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	h, err := host.Start(t.Context(), worker.DefinitionOf(game), config)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return postgresServer{h}
}
