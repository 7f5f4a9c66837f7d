package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// txn is a transaction, with the world's row at hand. The small rows are JSON.
type txn struct {
	Tx
	world world
	err   error
}

func (s *Store) update(work func(*txn) error) error {
	return s.db.Update(func(tx Tx) error {
		t := &txn{Tx: tx}
		// A later format may have changed everything else about this row.
		var version struct{ Format int }
		row := t.Get(worldBucket, "")
		t.decode(worldBucket, row, &version)
		if version.Format > Format {
			return fmt.Errorf("it has format version %d, and this build reads up to %d; run a newer build", version.Format, Format)
		}
		t.decode(worldBucket, row, &t.world)
		if t.err != nil {
			return t.err
		}
		if row != nil && t.world.Format < 1 {
			return fmt.Errorf("a row of %q is damaged: it has no format", worldBucket)
		}
		before := t.world
		err := work(t)
		if t.world != before {
			t.putJSON(worldBucket, "", t.world)
		}
		return errors.Join(err, t.err)
	})
}

func (t *txn) getJSON(bucket, key string, v any) (found bool) {
	return t.decode(bucket, t.Get(bucket, key), v)
}

func (t *txn) decode(bucket string, value []byte, v any) (found bool) {
	if value == nil {
		return false
	}
	if err := json.Unmarshal(value, v); err != nil && t.err == nil {
		t.err = fmt.Errorf("a row of %q is damaged: %w", bucket, err)
	}
	return true
}

func (t *txn) putJSON(bucket, key string, v any) {
	value, _ := json.Marshal(v) // these are plain structs
	t.Put(bucket, key, value)
}

func (t *txn) newEpoch() wire.Node {
	t.world.Epoch++
	return t.world.Epoch
}

func (t *txn) fenced(n wire.Node) bool { return t.Get(workersBucket, numberKey(uint64(n))) == nil }

// numberKey makes a key that sorts as the number does.
func numberKey(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func parseNumberKey(key string) uint64 {
	var b [8]byte
	copy(b[:], key)
	return binary.BigEndian.Uint64(b[:])
}
