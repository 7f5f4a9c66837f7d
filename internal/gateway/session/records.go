package session

import (
	"fmt"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Apply reads the rest of a worker's record about a session, and acts on it. It ignores a record for a client that has gone,
// which the worker may not know yet. Any other sort of record makes the reader fail.
func (t *Table) Apply(worker wire.Node, op stream.Op, in *wire.Reader) {
	switch op {
	case stream.OpJoined:
		id := stream.ReadClient(in)
		if c := t.byID[id]; c != nil {
			c.greeting = c.greeting.next(joinHookRan)
			t.remember(c)
		}
	case stream.OpFocus:
		var m stream.Focus
		m.Read(in)
		if c := t.byID[m.Client]; c != nil {
			c.setFocus(m.Space, m.Points)
			t.remember(c)
		}
	case stream.OpSubscribe, stream.OpUnsubscribe, stream.OpControl:
		m := stream.Tie{Op: op}
		m.Client = stream.ReadClient(in)
		m.ID = in.EntityID()
		t.takeTie(m)
	case stream.OpResult:
		var m stream.Result
		m.Read(in)
		t.takeResult(worker, m)
	case stream.OpAdopted:
		id := stream.ReadClient(in)
		in.Byte() // the memo is a whole record, so this is its Op
		var memo stream.Memo
		memo.Read(in)
		t.takeAdopted(worker, id, &memo)
	case stream.OpMoved:
		var m stream.Moved
		m.Read(in)
		t.takeMoved(m)
	case stream.OpEnded:
		id := stream.ReadClient(in)
		why := in.Text()
		t.takeEnded(id, why)
	case stream.OpKick:
		var m stream.Kick
		m.Read(in)
		t.takeKick(m)
	default:
		in.Fail(fmt.Errorf("unknown record %d", op))
	}
}
