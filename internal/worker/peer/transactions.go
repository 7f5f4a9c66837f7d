package peer

import (
	"cmp"

	"github.com/throng/throng/internal/wire"
)

// Turn is a transaction's place in the order of all transactions, which every worker agrees on. The zero value is no turn.
type Turn struct {
	// Tick and Order say when the transaction was begun. Worker has it now, and only breaks ties.
	Tick   wire.Tick
	Order  uint64
	Worker wire.Node
}

// Compare orders two turns, earliest first.
func (t Turn) Compare(other Turn) int {
	return cmp.Or(cmp.Compare(t.Tick, other.Tick), cmp.Compare(t.Order, other.Order), cmp.Compare(t.Worker, other.Worker))
}

// Precedes reports whether a turn is one at all, and comes before another or no turn.
func (t Turn) Precedes(other Turn) bool {
	return t != Turn{} && (other == Turn{} || t.Compare(other) < 0)
}

// Borrow asks for an entity that a transaction wants.
type Borrow struct {
	ID   wire.EntityID
	Turn Turn
	// Weight is how dear it would be to move the members that the sender has. A transaction that must stay where it is has the highest.
	Weight uint64
}

// Append implements Record.
func (m Borrow) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opBorrow), m.ID)
	b = wire.AppendVarints(b, m.Turn.Tick)
	return wire.AppendUvarints(b, m.Turn.Order, uint64(m.Turn.Worker), m.Weight)
}

func readBorrow(r *wire.Reader) Borrow {
	return Borrow{ID: r.EntityID(), Turn: Turn{Tick: r.Tick(), Order: r.Uvarint(), Worker: r.Node()}, Weight: r.Uvarint()}
}

// CannotLend answers a Borrow from a worker whose build could not read the entity.
type CannotLend struct{ ID wire.EntityID }

// Append implements Record.
func (m CannotLend) Append(b []byte) []byte { return wire.AppendID(append(b, opCannotLend), m.ID) }

// Invite answers a Borrow for an entity that is too busy or too large to move. The transactions that want it should come to it.
type Invite struct {
	ID     wire.EntityID
	Weight uint64
}

// Append implements Record.
func (m Invite) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opInvite), m.ID)
	return wire.AppendUvarints(b, m.Weight)
}

// NotHere answers a Borrow for an entity that the sender does not have.
type NotHere struct{ ID wire.EntityID }

// Append implements Record.
func (m NotHere) Append(b []byte) []byte { return wire.AppendID(append(b, opNotHere), m.ID) }
