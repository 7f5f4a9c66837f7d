// Package pgtest gives tests a PostgreSQL database each. It touches only the databases that it creates.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// New returns the URL of an empty database on the server that TEST_POSTGRES names. Without a server the test is skipped.
func New(t *testing.T) string {
	t.Helper()
	server := os.Getenv("TEST_POSTGRES")
	if server == "" && os.Getenv("REQUIRE_POSTGRES") == "" {
		t.Skip("there is no PostgreSQL: set TEST_POSTGRES to a URL, or run the tests under .ci/postgres")
	}
	u, err := url.Parse(server)
	if err != nil || server == "" {
		t.Fatal("TEST_POSTGRES is not a URL")
	}
	name := "throng_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	u.Path = name
	return u.String()
}

// Exec runs a statement.
func Exec(t *testing.T, url, statement string) {
	t.Helper()
	ctx := context.Background() // a test's own context has ended by its clean-up
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
