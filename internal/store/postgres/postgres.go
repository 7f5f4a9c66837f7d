// Package postgres keeps a store in one table of a PostgreSQL database. It owns that table, its migrations and the lock
// that lets one transaction run at a time. It knows nothing of what the rows mean.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

const (
	// roundTripTimeout is how long one round trip has, waiting for the lock included.
	roundTripTimeout = time.Minute
	// batchBytes is about the most that is kept back for one round trip.
	batchBytes = 16 << 20
	// namePrefix and a node's number are the application_name of its transactions.
	namePrefix = "throng node "
)

// migrations each bring the tables from one version to the next. Never change a migration that has been released.
var migrations = []string{
	`CREATE TABLE throng (bucket bytea NOT NULL, key bytea NOT NULL, value bytea NOT NULL, PRIMARY KEY (bucket, key));
	-- The log is rewritten too soon for compression to pay.
	ALTER TABLE throng ALTER COLUMN value SET STORAGE EXTERNAL`,
}

// Database is a store.Database.
type Database struct {
	pool   *pgxpool.Pool
	ctx    context.Context
	cancel context.CancelFunc
	node   atomic.Uint32
}

// ErrURL refuses a URL without repeating it, since it may have a password.
var ErrURL = errors.New("the store's URL cannot be read; write postgres://USER:PASSWORD@HOST:5432/DATABASE, with odd characters escaped as %XX")

// Open connects, and makes or migrates the tables.
func Open(ctx context.Context, url string) (*Database, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, ErrURL
	}
	config.MaxConns = 3
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	d := &Database{}
	d.ctx, d.cancel = context.WithCancel(context.WithoutCancel(ctx))
	d.pool, err = pgxpool.NewWithConfig(d.ctx, config)
	if err != nil {
		return nil, err
	}
	options := pgx.TxOptions{IsoLevel: pgx.ReadCommitted}
	err = pgx.BeginTxFunc(ctx, d.pool, options, func(tx pgx.Tx) error { return migrate(ctx, tx) })
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func migrate(ctx context.Context, tx pgx.Tx) error {
	// The lock keeps processes that start together from both making the tables.
	_, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '3s'; SELECT pg_advisory_xact_lock(hashtext('throng'), 0);
		CREATE TABLE IF NOT EXISTS throng_migrations (version integer PRIMARY KEY)`)
	if err != nil {
		return err
	}
	var version int
	err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM throng_migrations`).Scan(&version)
	if err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("its tables have version %d, and this build knows up to %d; run a newer build", version, len(migrations))
	}
	for ; version < len(migrations); version++ {
		if _, err := tx.Exec(ctx, migrations[version]); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `INSERT INTO throng_migrations VALUES ($1)`, version+1); err != nil {
			return err
		}
	}
	return nil
}

// Away reports whether an error says only that the server cannot be reached now.
func Away(err error) bool {
	const cannotConnectNow = "57P03"
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	_, unreached := errors.AsType[*pgconn.ConnectError](err)
	return unreached && (!refused || refusal.Code == cannotConnectNow)
}

// Close implements store.Database. It ends any transaction that is under way.
func (d *Database) Close() error {
	d.cancel()
	d.pool.Close()
	return nil
}

// Become names the node whose transactions these are, so that another node can evict them.
func (d *Database) Become(n wire.Node) { d.node.Store(uint32(n)) }

// Evict ends the transactions of the nodes up to newest that are not live. A node that froze in the middle of a
// transaction would otherwise keep every other node from writing.
func (d *Database) Evict(live []wire.Node, newest wire.Node) error {
	ctx, cancel := context.WithTimeout(d.ctx, 5*time.Second)
	defer cancel()
	numbers := []int64{0}
	for _, n := range live {
		numbers = append(numbers, int64(n))
	}
	_, err := d.pool.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM (
			SELECT pid, substring(application_name FROM '^`+namePrefix+`(\d+)$')::bigint AS node FROM pg_locks JOIN pg_stat_activity USING (pid)
			WHERE locktype = 'advisory' AND objsubid = 1 AND objid = 'throng'::regclass AND datname = current_database()
		) holders WHERE node <= $1 AND node <> ALL ($2)`, int64(newest), numbers)
	return err
}

// Page implements store.Database.
func (d *Database) Page(from store.Place, end string, limit int) ([]store.PlacedRow, error) {
	ctx, cancel := context.WithTimeout(d.ctx, roundTripTimeout)
	defer cancel()
	const query = `SELECT bucket, key, value FROM throng WHERE (bucket, key) >= ($1, $2) AND bucket < $3 ORDER BY bucket, key LIMIT $4`
	rows, err := d.pool.Query(ctx, query, blob(from.Bucket), blob(from.Key), blob(end), limit)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (store.PlacedRow, error) {
		var bucket, key, value []byte
		err := row.Scan(&bucket, &key, &value)
		return store.PlacedRow{Place: store.Place{Bucket: string(bucket), Key: string(key)}, Value: value}, err
	})
}

// Update implements store.Database. Writes wait for the next read or for the commit, and go with it in one round trip.
func (d *Database) Update(work func(store.Tx) error) error {
	ctx, cancel := context.WithTimeout(d.ctx, roundTripTimeout)
	defer cancel()
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // which closes a connection that is still in a transaction
	t := &tx{ctx: d.ctx, conn: conn, batch: &pgx.Batch{}}
	// A process that is not yet a node cannot be evicted, and has nothing long to think about.
	node := d.node.Load()
	idle := "60s"
	if node == 0 {
		idle = "3s"
	}
	// Each read must see all that was committed before the lock was had, whatever the database's default.
	t.batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	t.batch.Queue(`SELECT set_config('application_name', $1, true), set_config('idle_in_transaction_session_timeout', $2, true)`, fmt.Sprint(namePrefix, node), idle)
	t.batch.Queue(`SELECT pg_advisory_xact_lock('throng'::regclass::oid::bigint)`)
	err = work(t)
	// The database's failure comes first: after it, work saw rows as absent that were not.
	if t.err != nil {
		return t.err
	}
	if err != nil {
		t.batch = &pgx.Batch{}
		t.batch.Queue(`ROLLBACK`)
		t.flush()
		return err
	}
	t.batch.Queue(`COMMIT`)
	t.flush()
	return t.err
}

type tx struct {
	ctx   context.Context
	conn  *pgxpool.Conn
	batch *pgx.Batch
	bytes int
	err   error
}

func (t *tx) flush() {
	if t.err == nil {
		ctx, cancel := context.WithTimeout(t.ctx, roundTripTimeout)
		defer cancel()
		t.err = t.conn.SendBatch(ctx, t.batch).Close()
	}
	t.batch = &pgx.Batch{}
	t.bytes = 0
}

// blob returns a string's bytes. They are never nil, which would be NULL.
func blob(s string) []byte { return append([]byte{}, s...) }

func (t *tx) Put(bucket, key string, value []byte) {
	t.batch.Queue(`INSERT INTO throng VALUES ($1, $2, $3) ON CONFLICT (bucket, key) DO UPDATE SET value = excluded.value`, blob(bucket), blob(key), value)
	t.bytes += len(bucket) + len(key) + len(value) + 256
	if t.bytes > batchBytes {
		t.flush()
	}
}

func (t *tx) Delete(bucket, key string) {
	t.batch.Queue(`DELETE FROM throng WHERE bucket = $1 AND key = $2`, blob(bucket), blob(key))
}

func (t *tx) Get(bucket, key string) []byte {
	rows := t.query(`SELECT key, value FROM throng WHERE bucket = $1 AND key = $2`, blob(bucket), blob(key))
	if len(rows) == 0 {
		return nil
	}
	return rows[0].Value
}

func (t *tx) Scan(bucket string) []store.Row {
	return t.query(`SELECT key, value FROM throng WHERE bucket = $1 ORDER BY key`, blob(bucket))
}

func (t *tx) query(query string, args ...any) (all []store.Row) {
	t.batch.Queue(query, args...).Query(func(rows pgx.Rows) (err error) {
		all, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (store.Row, error) {
			var key, value []byte
			err := row.Scan(&key, &value)
			return store.Row{Key: string(key), Value: value}, err
		})
		return err
	})
	t.flush()
	if t.err != nil {
		return nil
	}
	return all
}
