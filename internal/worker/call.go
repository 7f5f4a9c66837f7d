package worker

import (
	"cmp"
	"errors"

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
	return w.appendEntry(log, &c.entry, func(b []byte) []byte { return w.appendCall(append(b, callEntry), c) })
}

// appendCall appends what is saved of a call, in the form that docs/storage.md describes.
func (w *Worker) appendCall(b []byte, c *call) []byte {
	b = wire.AppendVarints(b, c.madeAt)
	b = wire.AppendUvarints(b, c.order, uint64(c.sentBy))
	for _, id := range [...]wire.EntityID{c.from, c.to, c.tell, c.target} {
		b = wire.AppendID(b, id)
	}
	b = wire.AppendBlob(b, c.name.Kind)
	b = wire.AppendBlob(b, c.name.Text)
	b = wire.AppendBool(b, c.transaction)
	b = wire.AppendUvarints(b, uint64(len(c.members)))
	for _, id := range c.members {
		b = wire.AppendID(b, id)
	}
	b = c.failure.append(b)
	return w.appendMessage(b, c.message)
}

var errNoSuchMessage = errors.New("the game no longer has its type of message; register that again to have it delivered")

func (w *Worker) readCall(r *wire.Reader, n entry) *call {
	c := &call{
		entry: n, kept: true, madeAt: r.Tick(), order: r.Uvarint(), sentBy: r.Node(),
		from: r.EntityID(), to: r.EntityID(), tell: r.EntityID(), target: r.EntityID(),
		name: store.Name{Kind: r.Text(), Text: r.Text()}, transaction: r.Bool(),
	}
	for range r.Below(maxMembers + 1) {
		c.members = append(c.members, r.EntityID())
	}
	c.failure = readFailure(r)
	c.message = w.readMessage(r)
	if c.message == nil {
		r.Fail(errNoSuchMessage)
	}
	return c
}

// appendCalls appends calls for another worker. Their records must have been sealed.
func (w *Worker) appendCalls(b []byte, calls []*call) []byte {
	b = wire.AppendUvarints(b, uint64(len(calls)))
	for _, c := range calls {
		b = wire.AppendID(b, c.id)
		b = wire.AppendUvarints(b, uint64(c.generation))
		b = w.appendCall(b, c)
		b = wire.AppendBool(b, c.kept)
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
		c.job = uint32(r.Uvarint())
		c.ask = readAsk(r)
		calls = append(calls, c)
	}
	if r.Err() != nil {
		return nil
	}
	return calls
}
