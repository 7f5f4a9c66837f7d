package record

import (
	"github.com/throng/throng/internal/wire"
)

// EntryBit marks the id of an entry: a record of the store's log that is something owed, and not an entity.
const EntryBit = wire.EntityID(1) << 63

// IsEntity reports whether a record of the store's log is that of an entity.
func IsEntity(id wire.EntityID) bool { return id&EntryBit == 0 }

// What an entry's data begins with.
const (
	CallEntry = iota + 1
	PresenceEntry
	ClosingEntry
)

// The most members that a transaction has, and the most parts that are kept of an error.
const (
	MaxMembers    = 64
	MaxErrorParts = 16
)

// Call is a message for an entity or a transaction. With a Failure, it is the news of that for its sender.
type Call struct {
	MadeAt wire.Tick
	Order  uint64
	SentBy wire.Node
	// Tell is the entity that hears of its failure, or 0. Target is what that one is told had failed.
	From, To, Tell, Target wire.EntityID
	Name                   Name
	Transaction            bool
	Members                []wire.EntityID
	Failure                []ErrorPart
	Message                Value
}

// ErrorPart is an error, or one that it wraps.
type ErrorPart struct{ GoType, Text string }

// Append writes the call.
func (c *Call) Append(b []byte) []byte {
	b = wire.AppendVarints(b, c.MadeAt)
	b = wire.AppendUvarints(b, c.Order, uint64(c.SentBy))
	for _, id := range [...]wire.EntityID{c.From, c.To, c.Tell, c.Target} {
		b = wire.AppendID(b, id)
	}
	b = appendName(b, c.Name)
	b = wire.AppendBool(b, c.Transaction)
	b = wire.AppendUvarints(b, uint64(len(c.Members)))
	for _, id := range c.Members {
		b = wire.AppendID(b, id)
	}
	b = wire.AppendUvarints(b, uint64(len(c.Failure)))
	for _, part := range c.Failure {
		b = wire.AppendBlob(b, part.GoType)
		b = wire.AppendBlob(b, part.Text)
	}
	return c.Message.Append(b)
}

// ReadCall reads what Append wrote.
func ReadCall(r *wire.Reader) Call {
	c := Call{
		MadeAt: r.Tick(), Order: r.Uvarint(), SentBy: r.Node(),
		From: r.EntityID(), To: r.EntityID(), Tell: r.EntityID(), Target: r.EntityID(),
		Name: readName(r), Transaction: r.Bool(),
	}
	for range r.Below(MaxMembers + 1) {
		c.Members = append(c.Members, r.EntityID())
	}
	for range r.Below(MaxErrorParts + 1) {
		c.Failure = append(c.Failure, ErrorPart{r.Text(), r.Text()})
	}
	c.Message = ReadValue(r)
	return c
}

// Presence is a session that is owed its leave hook.
type Presence struct {
	Client                wire.ClientID
	Name, Account, Claims string
}

// Append writes the presence.
func (p Presence) Append(b []byte) []byte {
	b = wire.AppendID(b, p.Client)
	b = wire.AppendBlob(b, p.Name)
	b = wire.AppendBlob(b, p.Account)
	return wire.AppendBlob(b, p.Claims)
}

// ReadPresence reads what Append wrote.
func ReadPresence(r *wire.Reader) Presence {
	return Presence{Client: r.ClientID(), Name: r.Text(), Account: r.Text(), Claims: r.Text()}
}
