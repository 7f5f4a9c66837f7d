package store

import (
	"strings"

	"github.com/throng/throng/internal/wire"
)

// ClosedSpaceTicks is how long a closed space is remembered, for news of its opening that comes late.
const ClosedSpaceTicks = 1 << 15

// Space is the state of a space. Of two states with one name, the later stamp counts.
type Space struct {
	Name     string `json:"-"`
	Open     bool   `json:"open"`
	OnDemand bool   `json:"on_demand"`
	Stamp    Stamp  `json:"stamp"`
	// Era is the stamp of the space's last closing, if that is remembered. Whatever was in the space in an earlier era does not belong there now.
	Era Stamp `json:"era,omitzero"`
}

// Append writes the state, for another worker.
func (s *Space) Append(b []byte) []byte {
	b = wire.AppendBlob(b, s.Name)
	b = wire.AppendBool(b, s.Open)
	b = wire.AppendBool(b, s.OnDemand)
	b = s.Stamp.Append(b)
	return s.Era.Append(b)
}

// ReadSpace reads what Append wrote.
func ReadSpace(r *wire.Reader) Space {
	return Space{Name: r.Text(), Open: r.Bool(), OnDemand: r.Bool(), Stamp: ReadStamp(r), Era: ReadStamp(r)}
}

// Stamp orders the changes to a space, among all workers.
type Stamp struct {
	Tick   wire.Tick `json:"tick"`
	Count  uint32    `json:"count"`
	Worker wire.Node `json:"worker"`
}

// Append writes the stamp.
func (s Stamp) Append(b []byte) []byte {
	b = wire.AppendVarints(b, s.Tick)
	return wire.AppendUvarints(b, uint64(s.Count), uint64(s.Worker))
}

// ReadStamp reads what Append wrote.
func ReadStamp(r *wire.Reader) Stamp {
	return Stamp{Tick: r.Tick(), Count: uint32(r.Uvarint()), Worker: r.Node()}
}

// After reports whether s is later than the other stamp.
func (s Stamp) After(other Stamp) bool {
	if s.Tick != other.Tick {
		return s.Tick > other.Tick
	}
	return s.Count > other.Count || s.Count == other.Count && s.Worker > other.Worker
}

func (t *txn) setSpace(space Space) {
	var known Space
	found := t.getJSON(spacesBucket, space.Name, &known)
	if found && !space.Stamp.After(known.Stamp) {
		return
	}
	t.putJSON(spacesBucket, space.Name, space)
	if space.Era.After(known.Era) {
		t.deleteCells(&space)
	}
}

// outlived reports whether a key is that of a cell whose space has closed since.
func (t *txn) outlived(key Key) bool {
	name, isCell := strings.CutPrefix(key.Group, cellsPrefix)
	if !isCell {
		return false
	}
	var space Space
	found := t.getJSON(spacesBucket, name, &space)
	return found && space.Era.After(key.Era)
}

func (t *txn) deleteCells(space *Space) {
	key := CellKey(space, 0, 0)
	for _, cell := range t.Scan(key.locksBucket()) {
		key.Name = cell.Key
		for _, member := range t.Scan(key.membersBucket()) {
			var s shelf
			t.getJSON(shelvesBucket, member.Key, &s)
			t.forget(wire.EntityID(parseNumberKey(member.Key)), s.Name)
			t.Delete(key.membersBucket(), member.Key)
		}
		t.Delete(key.locksBucket(), key.Name)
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
