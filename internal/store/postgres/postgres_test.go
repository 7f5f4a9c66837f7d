package postgres_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/store/postgres"
	"github.com/throng/throng/internal/store/postgres/pgtest"
	"github.com/throng/throng/internal/wire"
)

func open(t *testing.T, url string) *postgres.Database {
	db, err := postgres.Open(t.Context(), url)
	if err != nil {
		t.Error(err)
		return nil
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func count(db store.Database) (n int, err error) {
	err = db.Update(func(tx store.Tx) error {
		n, _ = strconv.Atoi(string(tx.Get("b", "k")))
		n++
		tx.Put("b", "k", []byte(strconv.Itoa(n)))
		return nil
	})
	return n, err
}

func TestProcessesThatStartTogetherMigrateOnceAndTakeTurns(t *testing.T) {
	url := pgtest.New(t)
	pgtest.Exec(t, url, "ALTER DATABASE "+url[strings.LastIndex(url, "/")+1:]+" SET default_transaction_isolation = 'repeatable read'")
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for db, i := open(t, url), 0; db != nil && i < 25; i++ {
				if _, err := count(db); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if n, err := count(open(t, url)); n != 101 || err != nil {
		t.Errorf("the count is %d, with %v", n, err)
	}
	pgtest.Exec(t, url, "INSERT INTO throng_migrations VALUES (2)")
	if _, err := postgres.Open(t.Context(), url); !strings.Contains(fmt.Sprint(err), "version 2") {
		t.Errorf("newer tables gave %v", err)
	}
}

func TestANodeThatFrozeInATransactionIsEvicted(t *testing.T) {
	url := pgtest.New(t)
	frozen := open(t, url)
	other := open(t, url)
	frozen.Become(7)
	for _, live := range [][]wire.Node{{7, 8}, {8}} {
		want := 0
		err := frozen.Update(func(tx store.Tx) error {
			tx.Get("b", "k")
			tx.Put("b", "k", []byte("100"))
			err := other.Evict(live, 8)
			if len(live) == 1 && err == nil {
				want, err = count(other)
			}
			return err
		})
		if evicted := len(live) == 1; (err != nil) != evicted || evicted && want != 101 {
			t.Errorf("with %v live, its transaction gave %v and the other counted %d", live, err, want)
		}
	}
	if n, err := count(other); n != 102 || err != nil {
		t.Errorf("the count is %d, with %v", n, err)
	}
}

func TestABadURLIsNotRepeated(t *testing.T) {
	if _, err := postgres.Open(t.Context(), "postgres://u:hunter2@127.0.0.1:port/x"); !errors.Is(err, postgres.ErrURL) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
