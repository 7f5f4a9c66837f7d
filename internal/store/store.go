// Package store keeps a world: a log of its live entities, and rows for those that are put away.
// It decides what a checkpoint, a claim and a recovery do, over any transactional Database. It does not
// look inside an entity's fields, and knows workers only by number. docs/storage.md has the format.
package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// Format is the version of what is stored. Each version so far has only added to the version before, so an older store opens as it is.
const Format = 2

// The buckets. The locks and the members of keys have a bucket for each group and each key.
const (
	worldBucket    = "world"
	workersBucket  = "workers"
	repliesBucket  = "replies"
	logBucket      = "log"
	damagedBucket  = "damaged"
	layoutsBucket  = "layouts"
	spacesBucket   = "spaces"
	shelvesBucket  = "shelves"
	segmentsBucket = "segments"
	tokensBucket   = "tokens"
	bequestsBucket = "bequests"
)

// ErrFenced refuses a worker that has been given up. It must stop.
var ErrFenced = errors.New("the worker has been fenced off from the store")

// ErrEmpty refuses to look at a world that is not there.
var ErrEmpty = errors.New("it holds no world")

// ErrNotEmpty refuses to copy a world over another.
var ErrNotEmpty = errors.New("it holds a world already")

// Store is a world's store. It is safe for concurrent use.
type Store struct{ db Database }

// world is the one row that describes the rest.
type world struct {
	Format  int       `json:"format"`
	Game    string    `json:"game"`
	ID      string    `json:"id"`
	Started bool      `json:"started"`
	Tick    wire.Tick `json:"tick"`
	// Epoch is the last number given to a node or a recovery, and Blob the last key in the log.
	Epoch wire.Node `json:"epoch"`
	Blob  uint64    `json:"blob"`
	// LogBytes is the size of the log, and Compacted is its size after the last compaction.
	LogBytes  int `json:"log_bytes"`
	Compacted int `json:"compacted"`
	// Tokens counts the spent tokens, and TokensKept the tokens that were left when the expired tokens were last removed.
	Tokens     int `json:"tokens"`
	TokensKept int `json:"tokens_kept"`
	// Layouts counts the rows of the layouts' bucket.
	Layouts int `json:"layouts"`
	// Damages counts the rows of the log that have been set aside, and the rewrites of records in it. Either may take an addition's base away.
	Damages int `json:"damages,omitzero"`
}

// worker is the row of a worker that has not been fenced.
type worker struct {
	Request uint64 `json:"request"`
	// Tick and Membership are from the worker's last whole checkpoint.
	Tick       wire.Tick `json:"tick"`
	Membership uint64    `json:"membership"`
	// Build and Seated are from the worker's Newcomer and its last Request.
	Build  uint64 `json:"build"`
	Seated bool   `json:"seated"`
}

// Opened is what a world starts from.
type Opened struct {
	// World tells this store from every other but its own copies.
	World string
	// Resumed says that the world's start hook has run before.
	Resumed bool
	// Tick is the latest tick that was saved.
	Tick wire.Tick
	// NewestWorker is the highest worker that has not been fenced.
	NewestWorker wire.Node
	// Layouts describe the kinds and messages of every build that has written here, by their hashes.
	Layouts map[uint64][]byte
	// Spent are the one-use tokens that have begun a session.
	Spent []Token
	// Upgrades are the names of the upgrade steps that have run.
	Upgrades []string
}

// Open opens or creates a game's store.
func Open(db Database, game string) (*Store, Opened, error) { return open(db, game, true) }

// OpenExisting opens a game's store, and changes nothing.
func OpenExisting(db Database, game string) (*Store, Opened, error) { return open(db, game, false) }

func open(db Database, game string, create bool) (*Store, Opened, error) {
	s := &Store{db: db}
	err := s.update(func(t *txn) error {
		w := &t.world
		switch {
		case w.Format == 0 && !create:
			return ErrEmpty
		case w.Format == 0:
			w.Format = Format
			w.Game = game
			w.ID = rand.Text()
		case w.Game != game:
			return fmt.Errorf("it holds a world of the game %q, and this is %q", w.Game, game)
		}
		return nil
	})
	if err != nil {
		return nil, Opened{}, err
	}
	opened, err := s.Reopen()
	return s, opened, err
}

// Reopen returns what a node would start from now.
func (s *Store) Reopen() (Opened, error) {
	var opened Opened
	err := s.update(func(t *txn) error {
		opened.Layouts = t.layouts()
		opened.Upgrades = t.upgrades()
		for _, row := range t.Scan(workersBucket) {
			opened.NewestWorker = wire.Node(parseNumberKey(row.Key))
		}
		opened.World = t.world.ID
		opened.Resumed = t.world.Started
		opened.Tick = t.world.Tick
		opened.Spent = t.tokens()
		return nil
	})
	return opened, err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Newcomer is a process that is about to be a node.
type Newcomer struct {
	// Above is a number that the node's number must exceed.
	Above wire.Node
	// Worker is set for a node that may write. Build is a hash of all that the worker can read, and Layouts are the layouts that it writes with.
	Worker  bool
	Build   uint64
	Layouts map[uint64][]byte
}

// NewNode returns a number that no node has had.
//
// It is here, and not in Open, that the store takes this build's format and layouts. So a process that is refused
// by a running cluster leaves that cluster's store as it was.
func (s *Store) NewNode(newcomer Newcomer) (n wire.Node, err error) {
	err = s.update(func(t *txn) error {
		t.world.Format = Format
		t.world.Epoch = max(t.world.Epoch, newcomer.Above)
		n = t.newEpoch()
		if newcomer.Worker {
			t.saveLayouts(newcomer.Layouts)
			t.putJSON(workersBucket, numberKey(uint64(n)), worker{Tick: t.world.Tick, Build: newcomer.Build})
			t.putJSON(segmentsBucket, numberKey(uint64(n)), 0)
		}
		return nil
	})
	return n, err
}

func (t *txn) layouts() map[uint64][]byte {
	layouts := map[uint64][]byte{}
	for _, row := range t.Scan(layoutsBucket) {
		layouts[parseNumberKey(row.Key)] = row.Value
	}
	return layouts
}

// saveLayouts keeps the layouts of a build that is about to write. That also mends any of them that has been damaged.
func (t *txn) saveLayouts(layouts map[uint64][]byte) {
	saved := t.layouts()
	for hash, layout := range layouts {
		if !bytes.Equal(saved[hash], layout) {
			saved[hash] = layout
			t.Put(layoutsBucket, numberKey(hash), layout)
		}
	}
	t.world.Layouts = len(saved)
}
