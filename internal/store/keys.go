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
}

const accounts = "account"

// AccountKey returns the key of an account's entities.
func AccountKey(account string) Key { return Key{accounts, account} }

// CellKey returns the key of a retired cell's entities.
func CellKey(space string, x, z int32) Key { return Key{"space " + space, fmt.Sprint(x, ",", z)} }

// AsideKey returns the key of the entities that could not be read or run, and have no other key.
func AsideKey() Key { return Key{Group: "aside"} }

func (k Key) locks() string { return "locks " + k.Group }

func (k Key) members() string { return fmt.Sprintf("members %d %s %s", len(k.Group), k.Group, k.Name) }

// Op is what a Change does.
type Op uint8

// The changes.
const (
	// Bind notes that an account has a live entity, and Unbind that this has despawned.
	Bind Op = iota
	Unbind
	// Park puts an entity away. Its tombstone must be in the same request.
	Park
	// Settle says that the hook which followed a claim has run, and Fail that it panicked, so that the next claim is the first again.
	Settle
	Fail
	// Release gives a claim up.
	Release
	// Forget is for an entity that has despawned, and had a name or had ever been put away.
	Forget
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
	var l lock
	switch id := number(uint64(c.Record.ID)); c.Op {
	case Forget:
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
	case Settle, Fail, Release:
		t.endClaim(by, c)
	}
}

func (t *txn) endClaim(by wire.Node, c *Change) {
	var l lock
	t.get(c.Key.locks(), c.Key.Name, &l)
	if l.Holder != by {
		return
	}
	// A claim that is released with no Settle or Fail had no hook.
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

// ClosedSpaceTicks is how long a closed space is remembered, for news of its opening that comes late.
const ClosedSpaceTicks = 1 << 15

// Space is the state of a space. Of two with one name, the later stamp counts.
type Space struct {
	Name     string `json:"-"`
	Open     bool   `json:"open"`
	OnDemand bool   `json:"on_demand"`
	Stamp    Stamp  `json:"stamp"`
}

// Append writes the state, for another worker.
func (s *Space) Append(b []byte) []byte {
	b = wire.AppendBlob(b, s.Name)
	b = wire.AppendBool(b, s.Open)
	b = wire.AppendBool(b, s.OnDemand)
	b = wire.AppendVarints(b, s.Stamp.Tick)
	return wire.AppendUvarints(b, uint64(s.Stamp.Count), uint64(s.Stamp.Worker))
}

// ReadSpace reads what Append wrote.
func ReadSpace(r *wire.Reader) Space {
	return Space{Name: r.Text(), Open: r.Bool(), OnDemand: r.Bool(), Stamp: Stamp{Tick: r.Tick(), Count: uint32(r.Uvarint()), Worker: r.Node()}}
}

// Stamp orders the changes to a space, among all workers.
type Stamp struct {
	Tick   wire.Tick `json:"tick"`
	Count  uint32    `json:"count"`
	Worker wire.Node `json:"worker"`
}

// After reports whether s is the later.
func (s Stamp) After(other Stamp) bool {
	if s.Tick != other.Tick {
		return s.Tick > other.Tick
	}
	return s.Count > other.Count || s.Count == other.Count && s.Worker > other.Worker
}

func (t *txn) setSpace(space Space) {
	var known Space
	if t.get(spacesBucket, space.Name, &known) && !space.Stamp.After(known.Stamp) {
		return
	}
	if t.put(spacesBucket, space.Name, space); space.Open {
		return
	}
	key := CellKey(space.Name, 0, 0)
	for _, cell := range t.Scan(key.locks()) {
		key.Name = cell.Key
		for _, member := range t.Scan(key.members()) {
			var s shelf
			t.get(shelvesBucket, member.Key, &s)
			t.forget(wire.EntityID(parseNumber(member.Key)), s.Name)
			t.Delete(key.members(), member.Key)
		}
		t.Delete(key.locks(), key.Name)
	}
}

func (t *txn) spaces() (all []Space) {
	for _, row := range t.Scan(spacesBucket) {
		space := Space{Name: row.Key}
		t.decode(spacesBucket, row.Value, &space)
		all = append(all, space)
	}
	return all
}
