package persist

import (
	"context"
	"errors"
	"strings"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/sqlite"
)

// ErrStoreURL refuses a store that is of no known sort.
var ErrStoreURL = errors.New("the store must be postgres://USER:PASSWORD@HOST:5432/DATABASE, or for processes on one machine, sqlite:FILE")

// OpenDatabase opens the store that a URL names.
func OpenDatabase(ctx context.Context, url string) (store.Database, error) {
	scheme, rest, _ := strings.Cut(url, ":")
	switch scheme {
	case "postgres", "postgresql":
		return postgres.Open(ctx, url)
	case "sqlite":
		return sqlite.Share(rest)
	}
	return nil, ErrStoreURL
}
