package worker

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// callOverhead is what a call counts for, besides its message.
const callOverhead = 96

// call is a message for an entity or a transaction. Once it has a failure, it is the news of that for its sender.
type call struct {
	entry
	// kept says that it has an entry. One from a transient entity has none, nor has a job's result or a call from outside.
	kept bool
	// restored says that it has come from the store, and forwarded that a worker has passed it to one of another build.
	restored, forwarded bool

	from, to wire.EntityID
	// name is the key of its target, if it was made by one.
	name    store.Name
	message []byte
	// members are those of a transaction, in the order of their ids.
	members     []wire.EntityID
	transaction bool

	// tell is the entity that has a handler for its failure, or 0. target is what that handler is told had failed.
	tell, target wire.EntityID
	failure      *failure

	// madeAt and order keep one sender's calls in order. sentBy is the worker whose channel has sent it to its holder.
	madeAt wire.Tick
	order  uint64
	sentBy wire.Node

	// job is the timer of the job that it ends.
	job uint32
	ask *ask
}

// pair is what calls keep their order within.
type pair struct {
	from wire.EntityID
	to   Target
}

func (c *call) pair() pair {
	if c.name != (store.Name{}) {
		return pair{c.from, Target{Name: c.name}}
	}
	return pair{c.from, Target{ID: c.to}}
}

func compareCalls(a, b *call) int {
	return cmp.Or(cmp.Compare(a.madeAt, b.madeAt), cmp.Compare(a.order, b.order))
}

func (c *call) size() int { return len(c.message) + callOverhead }

// linkCall has a call saved as it now is, together with a group.
func (w *Worker) linkCall(c *call, g *group) *group {
	c.generation++
	return w.join(c, &c.cause, c.kept, g)
}

// moveCall says which worker now answers for a call; 0 is this one.
func (w *Worker) moveCall(c *call, holder, sentBy wire.Node, g *group) *group {
	c.holder = holder
	c.sentBy = sentBy
	return w.linkCall(c, g)
}

// endCall has a call's tombstone saved together with the entities that it has reached.
func (w *Worker) endCall(c *call, reached ...*Entity) {
	c.done = true
	c.holder = 0
	if g := w.linkCall(c, nil); g != nil || len(reached) > 1 {
		w.linkAll(reached, g)
	}
}

func (c *call) appendRecord(w *Worker, log []byte) []byte {
	return w.appendEntry(log, &c.entry, func(b []byte) []byte { return w.appendCall(append(b, record.CallEntry), c) })
}

// appendCall appends what is saved of a call.
func (w *Worker) appendCall(b []byte, c *call) []byte {
	saved := record.Call{
		MadeAt: c.madeAt, Order: c.order, SentBy: c.sentBy, From: c.from, To: c.to, Tell: c.tell, Target: c.target,
		Name: record.Name(c.name), Transaction: c.transaction, Members: c.members, Message: w.toStored(c.message),
	}
	if c.failure != nil {
		saved.Failure = c.failure.parts
	}
	return saved.Append(b)
}

// readCall undoes appendCall. The call has no message if the game has dropped that.
func (w *Worker) readCall(r *wire.Reader, n entry) *call {
	saved := record.ReadCall(r)
	c := &call{
		entry: n, kept: true, madeAt: saved.MadeAt, order: saved.Order, sentBy: saved.SentBy,
		from: saved.From, to: saved.To, tell: saved.Tell, target: saved.Target,
		name: store.Name(saved.Name), transaction: saved.Transaction, members: saved.Members,
	}
	if saved.Failure != nil {
		c.failure = &failure{parts: saved.Failure}
	}
	var err error
	if c.message, err = w.fromStored(saved.Message); err != nil {
		r.Fail(err)
	}
	return c
}

// withoutDropped ends the calls whose messages the game has dropped, and returns the rest.
func (w *Worker) withoutDropped(calls []*call) []*call {
	return slices.DeleteFunc(calls, w.endIfDropped)
}

func (w *Worker) endIfDropped(c *call) (dropped bool) {
	if c.message == nil {
		w.endCall(c)
	}
	return c.message == nil
}

// appendCalls appends calls for another worker. Their records must have been sealed.
func (w *Worker) appendCalls(b []byte, calls []*call) []byte {
	b = wire.AppendUvarints(b, uint64(len(calls)))
	for _, c := range calls {
		b = wire.AppendID(b, c.id)
		b = wire.AppendUvarints(b, uint64(c.generation))
		b = w.appendCall(b, c)
		for _, flag := range [...]bool{c.kept, c.restored, c.forwarded} {
			b = wire.AppendBool(b, flag)
		}
		b = wire.AppendUvarints(b, uint64(c.job))
		b = c.ask.append(b)
	}
	return b
}

// readCalls undoes appendCalls. The calls depend on all the segments that have come so far.
func (w *Worker) readCalls(r *wire.Reader) (calls []*call) {
	for range r.Items() {
		c := w.readCall(r, entry{id: r.EntityID(), generation: r.Generation(), cause: w.linking.groups.Sealed()})
		c.kept = r.Bool()
		c.restored = r.Bool()
		c.forwarded = r.Bool()
		c.job = uint32(r.Uvarint())
		c.ask = readAsk(r)
		calls = append(calls, c)
	}
	if r.Err() != nil {
		return nil
	}
	return calls
}
