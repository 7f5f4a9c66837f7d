package store

import (
	"encoding/binary"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// Key names a set of entities that are put away and brought back together: an account's, or a cell's.
type Key struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	// Era is the era of a cell's space. Once the space has closed, the key stands for nothing.
	Era Stamp `json:"era,omitzero"`
}

// The groups of keys. A cell's group is cellsPrefix and the name of its space.
const (
	accountsGroup = "account"
	cellsPrefix   = "space "
)

// AccountKey returns the key of an account's entities.
func AccountKey(account string) Key { return Key{Group: accountsGroup, Name: account} }

// CellKey returns the key of a retired cell's entities.
func CellKey(space *Space, x, z int32) Key {
	return Key{Group: cellsPrefix + space.Name, Name: fmt.Sprint(x, ",", z), Era: space.Era}
}

// AsideKey returns the key of the entities that some build could not read, and that have no other key.
func AsideKey() Key { return Key{Group: "aside"} }

// UpgradeKey returns a key with no entities, whose first claim is the right to run an upgrade step.
func UpgradeKey(name string) Key { return Key{Group: "upgrade", Name: name} }

func (t *txn) upgrades() (done []string) {
	bucket := UpgradeKey("").locksBucket()
	for _, row := range t.Scan(bucket) {
		var l lock
		t.decode(bucket, row.Value, &l)
		if l.Visited {
			done = append(done, row.Key)
		}
	}
	return done
}

// Append writes the key, for another worker.
func (k Key) Append(b []byte) []byte {
	b = wire.AppendBlob(b, k.Group)
	b = wire.AppendBlob(b, k.Name)
	return k.Era.Append(b)
}

// ReadKey reads what Append wrote.
func ReadKey(r *wire.Reader) Key {
	return Key{Group: r.Text(), Name: r.Text(), Era: ReadStamp(r)}
}

const membersPrefix = "members "

func (k Key) locksBucket() string { return "locks " + k.Group }

func (k Key) membersBucket() string {
	return fmt.Sprintf(membersPrefix+"%d %s %s", len(k.Group), k.Group, k.Name)
}

// Op is what a Change does.
type Op uint8

// The changes.
const (
	// Bind notes that an account has a live entity.
	Bind Op = iota
	// Unbind notes that an account's live entity has despawned.
	Unbind
	// Park puts an entity away. The entity's tombstone must be in the same request.
	Park
	// Settle says that the hook which followed a claim has run.
	Settle
	// Pass says that the hook has panicked or was not due, so a first claim is still owed.
	Pass
	// Release gives a claim up.
	Release
	// Forget is for an entity that has despawned, and had a name or had ever been put away. Its record's data, if any,
	// is its bequest, which expires at the record's tick.
	Forget
	// Upgraded says that an upgrade step has run, and ends any claim on it.
	Upgraded
	opCount
)

// Change is a change to a key.
type Change struct {
	Op     Op
	Key    Key
	Record Record
	// Name is the entity's name, for Park and Forget.
	Name Name
}

func (t *txn) change(by wire.Node, c *Change) {
	if t.outlived(c.Key) {
		if c.Op == Park {
			t.forget(c.Record.ID, c.Name)
		}
		return
	}
	id := numberKey(uint64(c.Record.ID))
	switch c.Op {
	case Forget:
		t.bequeath(&c.Record, c.Name)
		t.forget(c.Record.ID, c.Name)
	case Bind:
		t.addMember(c.Key, &c.Record)
	case Park:
		t.putJSON(shelvesBucket, id, shelf{Key: c.Key, Name: c.Name})
		t.addMember(c.Key, &c.Record)
	case Unbind:
		t.Delete(c.Key.membersBucket(), id)
	case Settle, Pass, Release:
		t.endClaim(by, c)
	case Upgraded:
		t.putJSON(c.Key.locksBucket(), c.Key.Name, lock{Settled: true, Visited: true})
	}
}

// addMember puts a record under a key. A member with no data is live.
func (t *txn) addMember(key Key, record *Record) {
	t.Put(key.membersBucket(), numberKey(uint64(record.ID)), memberRow(record.Generation, record.Data))
	var l lock
	if !t.getJSON(key.locksBucket(), key.Name, &l) {
		t.putJSON(key.locksBucket(), key.Name, l) // so that closing a space can find the key
	}
}

func memberRow(generation wire.Generation, data []byte) []byte {
	row := binary.AppendUvarint(nil, uint64(generation))
	return append(row, data...)
}
