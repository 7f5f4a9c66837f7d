package peer

import (
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// Call is a call as it goes between workers: what is saved of it, and what is not.
type Call struct {
	// ID and Generation are those of the call's entry in the store's log.
	ID         wire.EntityID
	Generation wire.Generation
	Saved      record.Call

	Kept, Restored, Forwarded bool
	// Job is the timer of the job that the call ends, or 0.
	Job uint32
	// Ask is nil unless the call has come from outside the world.
	Ask *Ask
}

// Ask is where a call from outside the world came from.
type Ask struct {
	Gateway wire.Node
	Number  uint64
	// Reply is the hash of the layout that the gateway's build has for the reply.
	Reply uint64
	// Key is the idempotency key.
	Key string
}

func appendCalls(b []byte, calls []Call) []byte {
	b = wire.AppendUvarints(b, uint64(len(calls)))
	for i := range calls {
		c := &calls[i]
		b = wire.AppendID(b, c.ID)
		b = wire.AppendUvarints(b, uint64(c.Generation))
		b = c.Saved.Append(b)
		for _, flag := range [...]bool{c.Kept, c.Restored, c.Forwarded} {
			b = wire.AppendBool(b, flag)
		}
		b = wire.AppendUvarints(b, uint64(c.Job))
		b = wire.AppendBool(b, c.Ask != nil)
		if c.Ask != nil {
			b = wire.AppendUvarints(b, uint64(c.Ask.Gateway), c.Ask.Number, c.Ask.Reply)
			b = wire.AppendBlob(b, c.Ask.Key)
		}
	}
	return b
}

func readCalls(r *wire.Reader) (calls []Call) {
	for range r.Items() {
		c := Call{
			ID:         r.EntityID(),
			Generation: r.Generation(),
			Saved:      record.ReadCall(r),
			Kept:       r.Bool(),
			Restored:   r.Bool(),
			Forwarded:  r.Bool(),
			Job:        uint32(r.Uvarint()),
		}
		if r.Bool() {
			c.Ask = &Ask{Gateway: r.Node(), Number: r.Uvarint(), Reply: r.Uvarint(), Key: r.Text()}
		}
		calls = append(calls, c)
	}
	return calls
}

// Calls is a batch of calls from one sender, for a target that is thought to be on the other worker.
type Calls struct {
	Number uint64
	Calls  []Call
}

// Append implements Record.
func (m Calls) Append(b []byte) []byte {
	b = wire.AppendUvarints(append(b, opCalls), m.Number)
	return appendCalls(b, m.Calls)
}

// CallsAnswer says how many calls of a batch, from its first on, the worker has taken.
type CallsAnswer struct {
	Number, Taken uint64
	TargetIsHere  bool
}

// Append implements Record.
func (m CallsAnswer) Append(b []byte) []byte {
	b = wire.AppendUvarints(append(b, opCallsAnswer), m.Number, m.Taken)
	return wire.AppendBool(b, m.TargetIsHere)
}

// CallsGiven has the other worker answer for some calls from now on, wherever their targets are.
type CallsGiven struct{ Calls []Call }

// Append implements Record.
func (m CallsGiven) Append(b []byte) []byte { return appendCalls(append(b, opCallsGiven), m.Calls) }

// Recall asks the worker that stored an entity for the calls that the entity left there.
type Recall struct{ Sender wire.EntityID }

// Append implements Record.
func (m Recall) Append(b []byte) []byte { return wire.AppendID(append(b, opRecall), m.Sender) }

// Recalled answers a Recall. It follows a CallsGiven with the calls.
type Recalled struct{ Sender wire.EntityID }

// Append implements Record.
func (m Recalled) Append(b []byte) []byte { return wire.AppendID(append(b, opRecalled), m.Sender) }
