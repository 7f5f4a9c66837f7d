package store

import (
	"github.com/throng/throng/internal/wire"
)

// lock is the row of a key that has been claimed.
type lock struct {
	// Holder is the worker that has the claim, or 0.
	Holder wire.Node `json:"holder"`
	// Settled says that the hook which followed the claim is over.
	Settled bool `json:"settled"`
	// Visited says that the key's first claim is no longer owed.
	Visited bool `json:"visited"`
}

func (t *txn) endClaim(by wire.Node, c *Change) {
	var l lock
	t.getJSON(c.Key.locksBucket(), c.Key.Name, &l)
	if l.Holder != by {
		return
	}
	// A claim that is released with no Settle or Pass had no hook.
	hadNoHook := c.Op == Release && !l.Settled
	l.Visited = l.Visited || c.Op == Settle || hadNoHook
	l.Settled = true
	if c.Op == Release {
		l.Holder = 0
	}
	t.putJSON(c.Key.locksBucket(), c.Key.Name, l)
}

// Claim is the outcome of claiming a key.
type Claim struct {
	// Busy says that an entity of the key is live, or another claim's hook is not yet durable. Try again.
	Busy bool
	// First says that no claim has been settled before.
	First bool
	// Adopted says that another worker has the key loaded now.
	Adopted bool
	// Records are the entities that were put away. The claimant now holds them.
	Records []Record
}

func (t *txn) claim(r *Request, key Key) (c Claim) {
	if t.outlived(key) {
		return c
	}
	var l lock
	t.getJSON(key.locksBucket(), key.Name, &l)
	c.First = !l.Visited
	c.Adopted = l.Holder != 0 && !t.fenced(l.Holder)
	if c.Adopted && !l.Settled {
		return Claim{Busy: true}
	}
	for _, row := range t.Scan(key.membersBucket()) {
		record := memberRecord(r, row)
		if len(record.Data) == 0 {
			return Claim{Busy: true}
		}
		c.Records = append(c.Records, record)
	}
	t.takeOut(r, key, c.Records)
	t.putJSON(key.locksBucket(), key.Name, lock{Holder: r.Worker, Settled: c.Adopted, Visited: l.Visited})
	return c
}

// memberRecord returns the record that a member becomes when a request takes it out.
func memberRecord(r *Request, row Row) Record {
	value := wire.NewReader(row.Value)
	// The entity's tombstone has the next generation, so the record needs the one after.
	generation := value.Generation() + 2
	record := r.heldRecord(wire.EntityID(parseNumberKey(row.Key)), generation, value.Rest())
	if value.Err() != nil {
		record.Data = row.Value // the worker will find the record unreadable, and say so
	}
	return record
}

// takeOut makes a key's records live.
func (t *txn) takeOut(r *Request, key Key, records []Record) {
	for _, record := range records {
		change := Change{Op: Unbind, Key: key, Record: Record{ID: record.ID}}
		if key.Group == accountsGroup {
			change.Op = Bind
		}
		t.change(r.Worker, &change)
	}
	t.appendRecords(records)
}
