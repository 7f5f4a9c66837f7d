package store

import (
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// A bequest is what an entity leaves behind when it despawns. It has a row under the entity's id, and another under its name.
// Each row is the tick at which the bequest expires, and then the bytes.

func (n Name) bequestKey() string { return fmt.Sprintf("name %d %s %s", len(n.Kind), n.Kind, n.Text) }

func (t *txn) bequeath(record *Record, n Name) {
	if len(record.Data) == 0 {
		return
	}
	row := append(wire.AppendVarints(nil, record.Tick), record.Data...)
	t.Put(bequestsBucket, numberKey(uint64(record.ID)), row)
	if n != (Name{}) && t.named(n) == record.ID {
		t.Put(bequestsBucket, n.bequestKey(), row)
	}
}

func (t *txn) bequest(key string) []byte {
	r := wire.NewReader(t.Get(bequestsBucket, key))
	if r.Tick() < t.world.Tick {
		return nil
	}
	return r.Rest()
}

func (t *txn) expireBequests() {
	for _, row := range t.Scan(bequestsBucket) {
		r := wire.NewReader(row.Value)
		if r.Tick() < t.world.Tick {
			t.Delete(bequestsBucket, row.Key)
		}
	}
}
