// Package store keeps a world: a log of its live entities, and rows for those that are put away.
// It decides what a checkpoint, a claim and a recovery do, over any transactional Database. It does not
// look inside an entity, and knows workers only by number. docs/storage.md has the format.
package store

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// Format is the version of what is stored. Each so far has only added to the one before, so an older store opens as it is.
const Format = 2

// Database is rows of bytes, by bucket and key.
type Database interface {
	// Update runs work in a transaction, alone. If that returns nil, all its writes are durable.
	Update(work func(Tx) error) error
	// Page returns the first rows from a place on, in the order of their buckets and keys, of the buckets that sort before end.
	// It holds up no transaction for longer than that takes.
	Page(from Place, end string, limit int) ([]PlacedRow, error)
	Close() error
}

// Place is where a row is.
type Place struct{ Bucket, Key string }

// PlacedRow is a row of any bucket.
type PlacedRow struct {
	Place
	Value []byte
}

// Tx is a transaction. After a failure its methods do nothing, and Update returns that failure.
// Values are never changed by either side once they have been passed.
type Tx interface {
	// Get returns nil for a row that is absent.
	Get(bucket, key string) []byte
	Put(bucket, key string, value []byte)
	Delete(bucket, key string)
	// Scan returns a bucket's rows, in the order of their keys.
	Scan(bucket string) []Row
}

// Row is one key of a bucket.
type Row struct {
	Key   string
	Value []byte
}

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
	// LogBytes is the size of the log, and Compacted what that was after the last compaction.
	LogBytes  int `json:"log_bytes"`
	Compacted int `json:"compacted"`
	// Tokens counts the spent tokens, and TokensKept those that were left when the expired ones were last removed.
	Tokens     int `json:"tokens"`
	TokensKept int `json:"tokens_kept"`
	// Layouts counts the rows of that bucket.
	Layouts int `json:"layouts"`
}

// worker is the row of one that has not been fenced.
type worker struct {
	Request uint64 `json:"request"`
	// Tick and Membership are those of its last whole checkpoint.
	Tick       wire.Tick `json:"tick"`
	Membership uint64    `json:"membership"`
	// Build and Seated are as its Newcomer and its last Request had them.
	Build  uint64 `json:"build"`
	Seated bool   `json:"seated"`
}

// Opened is what a world starts from.
type Opened struct {
	// World tells this store from every other but its own copies.
	World string
	// Resumed says that the world's start hook has run before.
	Resumed bool
	// Tick is the latest that was saved.
	Tick wire.Tick
	// NewestWorker is the highest that has not been fenced.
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
	s := &Store{db}
	err := s.update(func(t *txn) error {
		switch w := &t.world; {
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
			opened.NewestWorker = wire.Node(parseNumber(row.Key))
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
	// Above is a number that the node's must exceed.
	Above wire.Node
	// Worker is set for one that may write. Build is a hash of all that it can read, and Layouts are those that it writes with.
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
			t.file(newcomer.Layouts)
			t.put(workersBucket, number(uint64(n)), worker{Tick: t.world.Tick, Build: newcomer.Build})
			t.put(segmentsBucket, number(uint64(n)), 0)
		}
		return nil
	})
	return n, err
}

func (t *txn) layouts() map[uint64][]byte {
	layouts := map[uint64][]byte{}
	for _, row := range t.Scan(layoutsBucket) {
		layouts[parseNumber(row.Key)] = row.Value
	}
	return layouts
}

// file keeps the layouts of a build that is about to write. That also mends any of them that has been damaged.
func (t *txn) file(layouts map[uint64][]byte) {
	filed := t.layouts()
	for hash, layout := range layouts {
		if !bytes.Equal(filed[hash], layout) {
			filed[hash] = layout
			t.Put(layoutsBucket, number(hash), layout)
		}
	}
	t.world.Layouts = len(filed)
}

// Copy gives an empty database the rows of another, all or none, and returns how many there were.
func Copy(to Database, from func(each func(bucket string, row Row)) error) (rows int, err error) {
	err = to.Update(func(tx Tx) error {
		if tx.Get(worldBucket, "") != nil {
			return ErrNotEmpty
		}
		return from(func(bucket string, row Row) {
			tx.Put(bucket, row.Key, row.Value)
			rows++
		})
	})
	return rows, err
}

// Request is all that a worker asks of the store at one time. It takes effect whole or not at all, and in
// the order of its fields. A worker has one outstanding, and repeats it until it succeeds.
type Request struct {
	Worker wire.Node
	// Number rises with each new request, so that a repeat of one that did succeed changes nothing.
	Number uint64
	Tick   wire.Tick
	// Whole says that the log now has every change that the worker made up to Tick. By then it had
	// stopped listening to all who were gone at that Membership.
	Whole      bool
	Membership uint64
	// Seated says that the worker has been part of a running world. Layouts is how many the store had when it last sent them.
	Seated  bool
	Layouts int

	// Segments are the worker's own, and those of others that they depend on.
	Segments []*Segment
	// Log has the Records that no other record depends on.
	Log     []byte
	Claims  []Key
	Lookups []Lookup
	Tokens  []Token
	Recover *Members
}

// Reply answers a request.
type Reply struct {
	Claims []Claim
	Found  []Found
	// Spent says, for each token, whether the session may have it.
	Spent []bool
	// Recovered is nil if none was asked for, or if some survivor has yet to write its checkpoint.
	Recovered *Recovered
	// Layouts are all that the store has, or nil if the worker has had them.
	Layouts map[uint64][]byte
}

// Apply carries out a request.
func (s *Store) Apply(r *Request) (reply Reply, err error) {
	err = s.update(func(t *txn) error {
		err := t.applyOnce(r, &reply)
		if r.Layouts != t.world.Layouts {
			reply.Layouts = t.layouts()
		}
		return err
	})
	return reply, err
}

func (t *txn) applyOnce(r *Request, reply *Reply) error {
	var w worker
	name := number(uint64(r.Worker))
	if !t.get(workersBucket, name, &w) {
		return ErrFenced
	}
	if w.Request == r.Number {
		return t.readReply(name, r, reply)
	}
	w.Request = r.Number
	w.Seated = r.Seated
	if r.Whole {
		w.Tick = r.Tick
		w.Membership = r.Membership
	}
	t.put(workersBucket, name, w)
	t.world.Tick = max(t.world.Tick, r.Tick)
	*reply = t.apply(r)
	t.Delete(repliesBucket, name)
	if reply.Claims == nil && reply.Found == nil && reply.Spent == nil && reply.Recovered == nil {
		return nil
	}
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(reply)
	t.Put(repliesBucket, name, saved.Bytes())
	return err
}

// readReply gives the answer that a request had the first time.
func (t *txn) readReply(name string, r *Request, reply *Reply) error {
	if saved := t.Get(repliesBucket, name); saved != nil {
		if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(reply); err != nil {
			return fmt.Errorf("a row of %q is damaged: %w", repliesBucket, err)
		}
	}
	if len(reply.Claims) != len(r.Claims) || len(reply.Found) != len(r.Lookups) || len(reply.Spent) != len(r.Tokens) {
		return fmt.Errorf("a row of %q is damaged: it does not answer each claim, lookup and token", repliesBucket)
	}
	return nil
}

func (t *txn) apply(r *Request) (reply Reply) {
	if linked := t.applySegments(r.Segments); len(linked) > 0 {
		t.appendLog(append(linked, r.Log...))
	} else {
		t.appendLog(r.Log)
	}
	for _, key := range r.Claims {
		reply.Claims = append(reply.Claims, t.claim(r, key))
	}
	for i := range r.Lookups {
		reply.Found = append(reply.Found, t.lookUp(r, &r.Lookups[i]))
	}
	for i := range r.Tokens {
		reply.Spent = append(reply.Spent, t.spend(&r.Tokens[i]))
	}
	if r.Recover != nil {
		reply.Recovered = t.recover(r)
	}
	return reply
}

// number makes a key that sorts as the number does.
func number(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func parseNumber(key string) uint64 {
	var b [8]byte
	copy(b[:], key)
	return binary.BigEndian.Uint64(b[:])
}
