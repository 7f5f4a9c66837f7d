// Package sqlite keeps a store in a folder, as one SQLite file. It owns that file and the folder's lock,
// and knows nothing of what the rows mean.
package sqlite

import (
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/throng/throng/internal/store"
)

// File is the name of the database in its folder.
const File = "world.db"

// ErrInUse refuses a folder that another server has open.
var ErrInUse = errors.New("another server is using it")

// Database is a store.Database.
type Database struct{ db, lock *sql.DB }

func open(path string, query url.Values) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// As a URI, so that no character of the path is taken for an option.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

// Open opens the database in a folder, and makes both if need be.
func Open(dir string) (*Database, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	lock, err := takeLock(dir)
	if err != nil {
		return nil, err
	}
	d, err := Share(filepath.Join(dir, File))
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	d.lock = lock
	return d, nil
}

// Share opens a database's file without taking its folder, for the processes of a cluster on one machine.
func Share(file string) (*Database, error) {
	// synchronous FULL makes a commit survive a power cut as well as a crash.
	db, err := open(file, url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(5000)", "page_size(16384)", "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)"},
	})
	if err != nil {
		return nil, err
	}
	d := &Database{db: db}
	const createTable = `CREATE TABLE IF NOT EXISTS throng (bucket BLOB NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL, UNIQUE (bucket, key))`
	if _, err := db.Exec(createTable); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// takeLock holds an empty database exclusively. That works wherever SQLite does, ends with the process
// however that ends, and leaves the world's own file open to a backup.
func takeLock(dir string) (*sql.DB, error) {
	lock, err := open(filepath.Join(dir, "lock"), url.Values{"_pragma": {"locking_mode(EXCLUSIVE)", "journal_mode(OFF)"}})
	if err != nil {
		return nil, err
	}
	_, err = lock.Exec(`BEGIN EXCLUSIVE; COMMIT`)
	if err == nil {
		return lock, nil
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == codes.SQLITE_BUSY {
		err = ErrInUse
	}
	return nil, errors.Join(err, lock.Close())
}

// InUse reports whether a server may have a folder open.
func InUse(dir string) bool {
	lock, err := takeLock(dir)
	if err == nil {
		err = lock.Close()
	}
	return err != nil
}

// Close implements store.Database.
func (d *Database) Close() error {
	if d.lock == nil {
		return d.db.Close()
	}
	return errors.Join(d.db.Close(), d.lock.Close())
}

// Rows gives every row, as of one moment.
func (d *Database) Rows(each func(bucket string, row store.Row)) error {
	return d.eachRow(each, `SELECT bucket, key, value FROM throng`)
}

// Page implements store.Database.
func (d *Database) Page(from store.Place, end string, limit int) (page []store.PlacedRow, err error) {
	add := func(bucket string, row store.Row) {
		page = append(page, store.PlacedRow{Place: store.Place{Bucket: bucket, Key: row.Key}, Value: row.Value})
	}
	const query = `SELECT bucket, key, value FROM throng WHERE (bucket, key) >= (?, ?) AND bucket < ? ORDER BY bucket, key LIMIT ?`
	err = d.eachRow(add, query, blob(from.Bucket), blob(from.Key), blob(end), limit)
	return page, err
}

func (d *Database) eachRow(each func(bucket string, row store.Row), query string, args ...any) error {
	rows, err := d.db.Query(query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		var bucket, key, value []byte
		err = rows.Scan(&bucket, &key, &value)
		if err == nil {
			each(string(bucket), store.Row{Key: string(key), Value: value})
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// Update implements store.Database.
func (d *Database) Update(work func(store.Tx) error) error {
	sqlTx, err := d.db.Begin()
	if err != nil {
		return err
	}
	t := &tx{tx: sqlTx}
	err = work(t)
	// The database's failure comes first: after it, work saw rows as absent that were not.
	if t.err != nil {
		err = t.err
	}
	if err == nil {
		return sqlTx.Commit()
	}
	_ = sqlTx.Rollback() // SQLite may have done so already
	return err
}

type tx struct {
	tx  *sql.Tx
	err error
}

// blob returns a string's bytes. They are never nil, which would be NULL.
func blob(s string) []byte { return append([]byte{}, s...) }

func (t *tx) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.Exec(query, args...)
	}
}

func (t *tx) Put(bucket, key string, value []byte) {
	t.exec(`INSERT OR REPLACE INTO throng VALUES (?, ?, ?)`, blob(bucket), blob(key), value)
}

func (t *tx) Delete(bucket, key string) {
	t.exec(`DELETE FROM throng WHERE bucket = ? AND key = ?`, blob(bucket), blob(key))
}

func (t *tx) Get(bucket, key string) []byte {
	rows := t.query(`SELECT key, value FROM throng WHERE bucket = ? AND key = ?`, blob(bucket), blob(key))
	if len(rows) == 0 {
		return nil
	}
	return rows[0].Value
}

func (t *tx) Scan(bucket string) []store.Row {
	return t.query(`SELECT key, value FROM throng WHERE bucket = ? ORDER BY key`, blob(bucket))
}

func (t *tx) query(query string, args ...any) (all []store.Row) {
	if t.err != nil {
		return nil
	}
	rows, err := t.tx.Query(query, args...)
	if err != nil {
		t.err = err
		return nil
	}
	for t.err == nil && rows.Next() {
		var key, value []byte
		t.err = rows.Scan(&key, &value)
		all = append(all, store.Row{Key: string(key), Value: value})
	}
	t.err = errors.Join(t.err, rows.Err(), rows.Close())
	return all
}
