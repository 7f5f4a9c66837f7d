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

// Lookup asks which entity has a name, and gives the name to ID if none has. With no name, it brings ID back from wherever it is put away.
type Lookup struct {
	Name Name
	ID   wire.EntityID
	// Data is for an entity that is to exist only if it gets the name.
	Data []byte
	// Bequest is the one that Data has taken in. If the name has another, no entity is made.
	Bequest []byte
	// Peek asks only whether ID is set aside, and brings nothing back.
	Peek bool
	// Account, if set, asks instead for all that is put away under an account, though it has live entities too.
	Account string
}

// Found answers a Lookup.
type Found struct {
	// ID is the entity that has the name, or 0.
	ID wire.EntityID
	// Busy says that the entity is not put away just now, and has not despawned.
	Busy bool
	// Aside says that it is set aside, and no call can have it.
	Aside bool
	// Record has data if the entity has been made or brought back. The one that asked now holds it.
	Record Record
	// Records are an account's, which the one that asked now holds too.
	Records []Record
	// From is where it was put away.
	From Key
	// Bequest is what an entity with the id, or the last with the name, left behind when it despawned.
	Bequest []byte
}

// shelf is the row of an entity that has ever been put away. It lasts until the entity despawns, so that one which is on its way back is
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
	if f.ID != 0 || l.ID == 0 || l.Data != nil && !bytes.Equal(f.Bequest, l.Bequest) {
		return f
	}
	t.Put(l.Name.bucket(), l.Name.Text, []byte(number(uint64(l.ID))))
	f.ID = l.ID
	if l.Data != nil {
		f.Record = Record{l.ID, 0, r.Tick, r.Worker, r.Worker, l.Data}
		t.appendRecords([]Record{f.Record})
	}
	return f
}

func (t *txn) takeShelved(r *Request, key Key) (records []Record) {
	for _, row := range t.Scan(key.members()) {
		if record := memberRecord(r, row); len(record.Data) > 0 {
			records = append(records, record)
		}
	}
	t.takeOut(r, key, records)
	return records
}

func (t *txn) named(n Name) wire.EntityID {
	return wire.EntityID(parseNumber(string(t.Get(n.bucket(), n.Text))))
}

func (t *txn) fetch(r *Request, id wire.EntityID, peek bool) (f Found) {
	var s shelf
	row := number(uint64(id))
	if !t.get(shelvesBucket, row, &s) {
		return Found{Bequest: t.bequest(row)}
	}
	f.Record = memberRecord(r, Row{row, t.Get(s.Key.members(), row)})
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
	t.Delete(shelvesBucket, number(uint64(id)))
	if n != (Name{}) && t.named(n) == id {
		t.Delete(n.bucket(), n.Text)
	}
}
