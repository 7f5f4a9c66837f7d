package calls

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// overhead is the bytes that a call counts for, besides its message.
const overhead = 96

// Call is a message for an entity or a transaction. Once it has a Failure, it is the news of that for its sender.
type Call struct {
	entry saving.Entry
	// Kept says that the call has an entry in the store. One from a transient entity has none, nor has a job's result or a call from outside.
	Kept bool

	From, To wire.EntityID
	// Name is the key of the target, if the call was made by a key.
	Name    store.Name
	Message []byte

	// Members are the entities of a Transaction, in the order of their ids.
	Transaction bool
	Members     []wire.EntityID

	// Tell is the entity that has a handler for the call's failure, or 0. Target is the entity that this handler is told had failed.
	Tell, Target wire.EntityID
	Failure      *game.Failure

	// Job is the timer of the job that the call ends, or 0.
	Job uint32
	// Ask is nil unless the call has come from outside the world.
	Ask *peer.Ask

	// madeAt and order keep one sender's calls in order.
	madeAt wire.Tick
	order  uint64
	// sentBy is the worker whose channel has sent the call to its holder.
	sentBy wire.Node
	// restored says that the call has come from the store, and forwarded that a worker has passed it to one of another build.
	restored, forwarded bool

	builds *builds.Builds
}

// pair is a sender and a target. Calls keep their order within a pair.
type pair struct {
	from wire.EntityID
	to   game.Target
}

func (c *Call) pair() pair {
	if c.Name != (store.Name{}) {
		return pair{from: c.From, to: game.Target{Name: c.Name}}
	}
	return pair{from: c.From, to: game.Target{ID: c.To}}
}

func byAge(a, b *Call) int {
	return cmp.Or(cmp.Compare(a.madeAt, b.madeAt), cmp.Compare(a.order, b.order))
}

// Turn returns a transaction's place in the order of all transactions, while a worker has it.
func (c *Call) Turn(on wire.Node) peer.Turn {
	return peer.Turn{Tick: c.madeAt, Order: c.order, Worker: on}
}

// Size returns the bytes that the call counts for while it waits.
func (c *Call) Size() int { return len(c.Message) + overhead }

// Need returns what a build must have to run the call on an entity of a kind.
func (c *Call) Need(kind *game.KindSpec) builds.Need {
	if c.Failure != nil {
		return builds.Need{Message: c.Message}
	}
	return builds.Need{Message: c.Message, Kind: kind, Reply: c.Ask != nil}
}

// Needless implements saving.Member.
func (c *Call) Needless() bool { return c.entry.Needless() }

// AppendRecord implements saving.Member.
func (c *Call) AppendRecord(gs *saving.Groups, log []byte) []byte {
	return gs.AppendEntry(log, &c.entry, func(b []byte) []byte {
		saved := c.saved()
		return saved.Append(append(b, record.CallEntry))
	})
}

func (c *Call) saved() record.Call {
	saved := record.Call{
		MadeAt:      c.madeAt,
		Order:       c.order,
		SentBy:      c.sentBy,
		From:        c.From,
		To:          c.To,
		Tell:        c.Tell,
		Target:      c.Target,
		Name:        record.Name(c.Name),
		Transaction: c.Transaction,
		Members:     c.Members,
		Message:     c.builds.ToStored(c.Message),
	}
	if c.Failure != nil {
		saved.Failure = c.Failure.Parts
	}
	return saved
}

// fromSaved undoes Call.saved. The call has no message if the game has dropped that.
func (r *Router) fromSaved(saved *record.Call, entry saving.Entry) (*Call, error) {
	message, err := r.builds.FromStored(saved.Message)
	c := &Call{
		entry:       entry,
		Kept:        true,
		madeAt:      saved.MadeAt,
		order:       saved.Order,
		sentBy:      saved.SentBy,
		From:        saved.From,
		To:          saved.To,
		Tell:        saved.Tell,
		Target:      saved.Target,
		Name:        store.Name(saved.Name),
		Transaction: saved.Transaction,
		Members:     saved.Members,
		Message:     message,
		builds:      r.builds,
	}
	if saved.Failure != nil {
		c.Failure = &game.Failure{Parts: saved.Failure}
	}
	return c, err
}

// ReadEntry reads a call from an entry that a recovery has found, for Restore. If the entry is damaged, data fails.
func (r *Router) ReadEntry(data *wire.Reader, entry saving.Entry) *Call {
	saved := record.ReadCall(data)
	c, err := r.fromSaved(&saved, entry)
	if err != nil {
		data.Fail(err)
	}
	c.restored = true
	return c
}

// Pack returns calls as they go to another worker. Their entries must have been sealed.
func Pack(calls []*Call) (packed []peer.Call) {
	for _, c := range calls {
		packed = append(packed, peer.Call{
			ID:         c.entry.ID,
			Generation: c.entry.Generation,
			Saved:      c.saved(),
			Kept:       c.Kept,
			Restored:   c.restored,
			Forwarded:  c.forwarded,
			Job:        c.Job,
			Ask:        c.Ask,
		})
	}
	return packed
}

// unpack undoes Pack. The calls depend on all the segments that have come so far.
func (r *Router) unpack(packed []peer.Call) (calls []*Call, _ error) {
	for i := range packed {
		p := &packed[i]
		c, err := r.fromSaved(&p.Saved, saving.Entry{ID: p.ID, Generation: p.Generation, Cause: r.groups.Received()})
		if err != nil {
			return nil, err
		}
		c.Kept = p.Kept
		c.restored = p.Restored
		c.forwarded = p.Forwarded
		c.Job = p.Job
		c.Ask = p.Ask
		calls = append(calls, c)
	}
	return calls, nil
}

// Unpack undoes Pack, and ends the calls whose messages the game has dropped.
func (r *Router) Unpack(packed []peer.Call) ([]*Call, error) {
	calls, err := r.unpack(packed)
	return slices.DeleteFunc(calls, r.EndIfDropped), err
}

// Link has a call saved, as it now is, together with a group. It returns the group that they are then in.
func (r *Router) Link(c *Call, g *saving.Group) *saving.Group {
	c.entry.Generation++
	return r.groups.Link(c, &c.entry.Cause, c.Kept, g)
}

// move is Link for a call that another worker answers for from now on, or with a holder of 0, this worker.
func (r *Router) move(c *Call, holder, sentBy wire.Node, g *saving.Group) *saving.Group {
	c.entry.Holder = holder
	c.sentBy = sentBy
	return r.Link(c, g)
}

// keepHere has this worker answer for a call from now on.
func (r *Router) keepHere(c *Call) { r.move(c, 0, 0, nil) }

// End has a call's tombstone saved. The caller must link to the group that it returns the entities that the call has reached.
func (r *Router) End(c *Call) *saving.Group {
	c.entry.Done = true
	c.entry.Holder = 0
	return r.Link(c, nil)
}

// EndIfDropped ends a call if the game has dropped its message, and reports whether it has.
func (r *Router) EndIfDropped(c *Call) (dropped bool) {
	if c.Message != nil {
		return false
	}
	r.End(c)
	return true
}
