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
	// Era is that of a cell's space. Once the space has closed, the key stands for nothing.
	Era Stamp `json:"era,omitzero"`
}

const accounts, cells = "account", "space "

// AccountKey returns the key of an account's entities.
func AccountKey(account string) Key { return Key{Group: accounts, Name: account} }

// CellKey returns the key of a retired cell's entities.
func CellKey(space *Space, x, z int32) Key {
	return Key{cells + space.Name, fmt.Sprint(x, ",", z), space.Era}
}

// AsideKey returns the key of the entities that some build could not read, and that have no other key.
func AsideKey() Key { return Key{Group: "aside"} }

// UpgradeKey returns a key with no entities, whose first claim is the right to run an upgrade step.
func UpgradeKey(name string) Key { return Key{Group: "upgrade", Name: name} }

func (t *txn) upgrades() (done []string) {
	bucket := UpgradeKey("").locks()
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
func ReadKey(r *wire.Reader) Key { return Key{r.Text(), r.Text(), ReadStamp(r)} }

const membersPrefix = "members "

func (k Key) locks() string { return "locks " + k.Group }

func (k Key) members() string {
	return fmt.Sprintf(membersPrefix+"%d %s %s", len(k.Group), k.Group, k.Name)
}

// Op is what a Change does.
type Op uint8

// The changes.
const (
	// Bind notes that an account has a live entity, and Unbind that this has despawned.
	Bind Op = iota
	Unbind
	// Park puts an entity away. Its tombstone must be in the same request.
	Park
	// Settle says that the hook which followed a claim has run. Pass says that it has panicked or was not due, so a first claim is still owed.
	Settle
	Pass
	// Release gives a claim up.
	Release
	// Forget is for an entity that has despawned, and had a name or had ever been put away. Its record's data, if any,
	// is its bequest, which expires at the record's tick.
	Forget
	// Upgraded says that an upgrade step has run, and ends any claim on it.
	Upgraded
	ops
)

// Change is a change to a key.
type Change struct {
	Op     Op
	Key    Key
	Record Record
	// Name is the entity's, for Park and Forget.
	Name Name
}

// lock is the row of a key that has been claimed.
type lock struct {
	Holder  wire.Node `json:"holder"`
	Settled bool      `json:"settled"`
	Visited bool      `json:"visited"`
}

func (t *txn) change(by wire.Node, c *Change) {
	if t.outlived(c.Key) {
		if c.Op == Park {
			t.forget(c.Record.ID, c.Name)
		}
		return
	}
	var l lock
	switch id := number(uint64(c.Record.ID)); c.Op {
	case Forget:
		t.bequeath(&c.Record, c.Name)
		t.forget(c.Record.ID, c.Name)
	case Bind, Park:
		if c.Op == Park {
			t.put(shelvesBucket, id, shelf{c.Key, c.Name})
		}
		// A member with no data is live.
		t.Put(c.Key.members(), id, append(binary.AppendUvarint(nil, uint64(c.Record.Generation)), c.Record.Data...))
		if !t.get(c.Key.locks(), c.Key.Name, &l) {
			t.put(c.Key.locks(), c.Key.Name, l) // so that closing a space can find it
		}
	case Unbind:
		t.Delete(c.Key.members(), id)
	case Settle, Pass, Release:
		t.endClaim(by, c)
	case Upgraded:
		t.put(c.Key.locks(), c.Key.Name, lock{Settled: true, Visited: true})
	}
}

func (t *txn) endClaim(by wire.Node, c *Change) {
	var l lock
	t.get(c.Key.locks(), c.Key.Name, &l)
	if l.Holder != by {
		return
	}
	// A claim that is released with no Settle or Pass had no hook.
	l.Visited = l.Visited || c.Op == Settle || c.Op == Release && !l.Settled
	l.Settled = true
	if c.Op == Release {
		l.Holder = 0
	}
	t.put(c.Key.locks(), c.Key.Name, l)
}

// Claim is the outcome of claiming a key.
type Claim struct {
	// Busy says that an entity of the key is live, or another claim's hook is not yet durable. Try again.
	Busy bool
	// First says that no claim has been settled before, and Adopted that another worker has it loaded now.
	First, Adopted bool
	// Records are the entities that were put away. The claimant now holds them.
	Records []Record
}

func (t *txn) claim(r *Request, key Key) (c Claim) {
	if t.outlived(key) {
		return c
	}
	var l lock
	t.get(key.locks(), key.Name, &l)
	c.First, c.Adopted = !l.Visited, l.Holder != 0 && !t.fenced(l.Holder)
	if c.Adopted && !l.Settled {
		return Claim{Busy: true}
	}
	for _, row := range t.Scan(key.members()) {
		record := memberRecord(r, row)
		if len(record.Data) == 0 {
			return Claim{Busy: true}
		}
		c.Records = append(c.Records, record)
	}
	t.takeOut(r, key, c.Records)
	t.put(key.locks(), key.Name, lock{Holder: r.Worker, Settled: c.Adopted, Visited: l.Visited})
	return c
}

func memberRecord(r *Request, row Row) Record {
	value := wire.NewReader(row.Value)
	// One generation is its tombstone's.
	record := Record{wire.EntityID(parseNumber(row.Key)), wire.Generation(value.Uvarint()) + 2, r.Tick, r.Worker, r.Worker, value.Rest()}
	if value.Err() != nil {
		record.Data = row.Value // the worker will find it unreadable, and say so
	}
	return record
}

// takeOut makes a key's records live.
func (t *txn) takeOut(r *Request, key Key, records []Record) {
	for _, record := range records {
		change := Change{Op: Unbind, Key: key, Record: Record{ID: record.ID}}
		if key.Group == accounts {
			change.Op = Bind
		}
		t.change(r.Worker, &change)
	}
	t.appendRecords(records)
}
