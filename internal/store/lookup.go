package store

import (
	"bytes"

	"github.com/throng/throng/internal/wire"
)

// Name is an entity's key: a text that is unique in its kind.
type Name struct {
	Kind string `json:"kind,omitempty"`
	Text string `json:"text,omitempty"`
}

func (n Name) bucket() string { return "names " + n.Kind }

// Lookup asks which entity has a name, and gives the name to ID if no entity has it. With no name, the lookup brings ID back from wherever it is put away.
type Lookup struct {
	Name Name
	ID   wire.EntityID
	// Data is for an entity that is to exist only if it gets the name.
	Data []byte
	// Bequest is the bequest that Data has taken in. If the name has another bequest, no entity is made.
	Bequest []byte
	// Peek asks only whether ID is set aside, and brings nothing back.
	Peek bool
	// Account, if set, asks instead for all that is put away under an account, even if the account has live entities too.
	Account string
}

// Found answers a Lookup.
type Found struct {
	// ID is the entity that has the name, or 0.
	ID wire.EntityID
	// Busy says that the entity is not put away just now, and has not despawned.
	Busy bool
	// Aside says that the entity is set aside, and no call can have it.
	Aside bool
	// Record has data if the entity has been made or brought back. The worker that asked now holds it.
	Record Record
	// Records are an account's entities, which the worker that asked now holds too.
	Records []Record
	// From is where the entity was put away.
	From Key
	// Bequest is what an entity with the id, or the last entity with the name, left behind when it despawned.
	Bequest []byte
}

// shelf is the row of an entity that has ever been put away. It lasts until the entity despawns, so that an entity which is on its way back is
// not taken for gone.
type shelf struct {
	Key  Key  `json:"under"`
	Name Name `json:"name"`
}

func (t *txn) lookUp(r *Request, l *Lookup) (f Found) {
	if l.Account != "" {
		return Found{Records: t.takeShelved(r, AccountKey(l.Account))}
	}
	if l.Name == (Name{}) {
		return t.fetch(r, l.ID, l.Peek)
	}
	f.ID = t.named(l.Name)
	if f.ID == 0 || f.ID == l.ID {
		f.Bequest = t.bequest(l.Name.bequestKey())
	}
	staleBequest := l.Data != nil && !bytes.Equal(f.Bequest, l.Bequest)
	if f.ID != 0 || l.ID == 0 || staleBequest {
		return f
	}
	t.Put(l.Name.bucket(), l.Name.Text, []byte(numberKey(uint64(l.ID))))
	f.ID = l.ID
	if l.Data != nil {
		f.Record = r.heldRecord(l.ID, 0, l.Data)
		t.appendRecords([]Record{f.Record})
	}
	return f
}

func (t *txn) takeShelved(r *Request, key Key) (records []Record) {
	for _, row := range t.Scan(key.membersBucket()) {
		if record := memberRecord(r, row); len(record.Data) > 0 {
			records = append(records, record)
		}
	}
	t.takeOut(r, key, records)
	return records
}

func (t *txn) named(n Name) wire.EntityID {
	return wire.EntityID(parseNumberKey(string(t.Get(n.bucket(), n.Text))))
}

func (t *txn) fetch(r *Request, id wire.EntityID, peek bool) (f Found) {
	var s shelf
	row := numberKey(uint64(id))
	if !t.getJSON(shelvesBucket, row, &s) {
		return Found{Bequest: t.bequest(row)}
	}
	member := Row{Key: row, Value: t.Get(s.Key.membersBucket(), row)}
	f.Record = memberRecord(r, member)
	switch {
	case len(f.Record.Data) == 0:
		return Found{Busy: true}
	case s.Key == AsideKey() || peek:
		return Found{Aside: s.Key == AsideKey()}
	}
	t.takeOut(r, s.Key, []Record{f.Record})
	f.From = s.Key
	return f
}

// forget frees the name of an entity that has ended.
func (t *txn) forget(id wire.EntityID, n Name) {
	t.Delete(shelvesBucket, numberKey(uint64(id)))
	if n != (Name{}) && t.named(n) == id {
		t.Delete(n.bucket(), n.Text)
	}
}
