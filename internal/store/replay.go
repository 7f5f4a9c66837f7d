package store

import (
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// replay works out the record that counts for each id, from the rows of the log in order.
type replay struct {
	records []Record
	index   map[wire.EntityID]int
	// additions are those that follow a record, by its place in records.
	additions map[int][]record.Addition
	blob      []Record
}

func newReplay() *replay {
	return &replay{index: map[wire.EntityID]int{}, additions: map[int][]record.Addition{}}
}

func (p *replay) add(row []byte) (sound bool) {
	p.blob, sound = readBlob(p.blob[:0], row)
	for i := range p.blob {
		p.take(&p.blob[i])
	}
	return sound
}

func (p *replay) take(r *Record) {
	addition, isAddition := record.ParseAddition(r.Data)
	i, seen := p.index[r.ID]
	switch {
	case !seen && !isAddition:
		p.index[r.ID] = len(p.records)
		p.records = append(p.records, *r)
	case !seen || !r.replaces(&p.records[i]):
	case !isAddition:
		p.records[i] = *r
		delete(p.additions, i)
	// If a damaged row had the addition's base, the entity stays as it was before that row, and is never a mix of two states.
	case r.Generation == p.records[i].Generation && addition.Base <= p.records[i].Tick:
		p.records[i].Tick = r.Tick
		p.additions[i] = append(p.additions[i], addition)
	}
}

// finish returns the records, each joined with its additions.
func (p *replay) finish() []Record {
	for i, additions := range p.additions {
		p.records[i].Data = record.Join(p.records[i].Data, additions)
	}
	return p.records
}
