package store

import (
	"github.com/throng/throng/internal/wire"
)

// This file reads a whole world, a page at a time, while workers may be writing it.

// The rows in a page. A row of the log may take a MiB.
const (
	logPage     = 16
	membersPage = 512
)

// Kept is a record, and where the store has it.
type Kept struct {
	Record
	// member is the record's row if its entity is put away. Otherwise member is nil, and the record is in the log.
	member *PlacedRow
}

func (s *Store) walk(prefix string, limit int, each func([]PlacedRow) error) error {
	from := Place{Bucket: prefix}
	for {
		page, err := s.db.Page(from, prefix+"\xff", limit)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := each(page); err != nil {
			return err
		}
		from = page[len(page)-1].Place
		from.Key += "\x00"
	}
}

// Live returns the entities that are in the world, and the entries that are owed.
func (s *Store) Live() (live []Kept, err error) {
	log := newReplay()
	err = s.walk(logBucket, logPage, func(page []PlacedRow) error {
		for _, row := range page {
			log.add(row.Value) // the next recovery tells of a row that is damaged
		}
		return nil
	})
	for _, record := range log.finish() {
		if len(record.Data) > 0 {
			live = append(live, Kept{Record: record})
		}
	}
	return live, err
}

// PutAway gives the entities that are stored under accounts, in retired cells or aside, some at a time.
func (s *Store) PutAway(each func([]Kept) error) error {
	return s.walk(membersPrefix, membersPage, func(page []PlacedRow) error {
		var kept []Kept
		for i, row := range page {
			value := wire.NewReader(row.Value)
			record := Record{ID: wire.EntityID(parseNumberKey(row.Key)), Generation: value.Generation(), Data: value.Rest()}
			// An account's live entity has a row with no data.
			if len(record.Data) > 0 {
				kept = append(kept, Kept{Record: record, member: &page[i]})
			}
		}
		return each(kept)
	})
}
