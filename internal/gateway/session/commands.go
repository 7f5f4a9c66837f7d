package session

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// maxCommands limits those of a client that wait for a worker.
const maxCommands = 1024

var errTooFast = errors.New("too many commands a second")

// commands is a client's commands, on their way to whichever workers have their targets. One batch is out at a time,
// which keeps their order wherever they run.
type commands struct {
	// The first unanswered of the queue are the batch that is with the worker sentTo.
	queue      []stream.Command
	unanswered int
	sentTo     wire.Node
	// next is the number that the next command gets. The present connection counts its commands from first.
	first, next uint64
	allowance   allowance
}

func (q *commands) dropOldest() { q.queue = slices.Delete(q.queue, 0, 1) }

// readCommand queues a command, or refuses it. An error means that the command is malformed.
func (t *Table) readCommand(now time.Duration, c *Client, in *wire.Reader) error {
	q := &c.commands
	m := stream.Command{Client: c.id, Number: q.next}
	m.Target = in.EntityID()
	m.Message = bytes.Clone(in.Rest())
	q.next++
	refusal, malformed := checkMessage(t.config.Schema.Commands, m.Message)
	afforded := false
	if len(q.queue) < maxCommands {
		afforded = q.allowance.spend(now, 1, t.settings.CommandsPerSecond, t.settings.CommandsPerSecond)
	}
	if !afforded {
		refusal = errTooFast
		c.charge(now, refusalCost)
	}
	switch {
	case malformed != nil:
		return malformed
	case refusal != nil:
		t.failCommand(c, &m, stream.Refused, refusal.Error())
	default:
		q.queue = append(q.queue, m)
	}
	return nil
}

// sendCommands sends the next batch: the oldest commands, as far as their targets are on one worker.
func (t *Table) sendCommands(c *Client) {
	q := &c.commands
	if q.unanswered > 0 && !t.workers.View().Gone(q.sentTo) {
		return
	}
	for ; q.unanswered > 0; q.unanswered-- {
		t.failCommand(c, &q.queue[0], stream.Unknown, "a worker was lost")
		q.dropOldest()
	}
	for q.unanswered < len(q.queue) {
		m := &q.queue[q.unanswered]
		m.First = q.unanswered == 0
		worker, refusal := t.routeCommand(c, m)
		if refusal != "" {
			// A refusal waits until its command is the oldest, and until the session has all its entities.
			if !m.First || c.avatarDeadline != 0 {
				return
			}
			t.failCommand(c, m, stream.Refused, refusal)
			q.dropOldest()
			continue
		}
		to := t.workers.To(worker)
		if to == nil || !m.First && worker != q.sentTo {
			return
		}
		to.Records = m.Append(to.Records)
		q.sentTo = worker
		q.unanswered++
	}
}

// routeCommand returns the worker for a command, or why the command is refused. It returns neither if the command must wait.
func (t *Table) routeCommand(c *Client, m *stream.Command) (worker wire.Node, refusal string) {
	if m.Target == 0 {
		if !c.greeting.isGreeted() {
			return 0, ""
		}
		return t.workers.PickForCommand(c.workerSeed(), m.Message), ""
	}
	// A client must not learn that an entity exists unless it holds that entity.
	const gone = "the entity is gone"
	e, known := t.world.Entity(m.Target)
	switch {
	case !known:
		return 0, gone
	case e.Owner == c.id && e.Gone:
		return 0, gone
	case e.Owner == c.id:
		return e.Worker, ""
	case !c.feed.Holds(m.Target):
		return 0, gone
	case e.Gone || !e.Kind.IsOpen(m.Message):
		return 0, "the entity is not yours"
	}
	return e.Worker, ""
}

// takeResult takes a worker's answer to the oldest command. One that missed its target stays in the queue, for the next batch.
func (t *Table) takeResult(from wire.Node, m stream.Result) {
	c := t.byID[m.Client]
	if c == nil || c.commands.unanswered == 0 || c.commands.sentTo != from {
		return
	}
	c.commands.unanswered--
	if m.Outcome != stream.Missed {
		c.commands.dropOldest()
		c.tellResult(m.Number, m.Outcome, m.Data)
	}
}

// failCommand answers a command in the gateway's own name.
func (t *Table) failCommand(c *Client, m *stream.Command, outcome stream.Outcome, reason string) {
	t.config.Faults["command refused"]++
	c.tellResult(m.Number, outcome, []byte(reason))
}

// tellResult says nothing of a command that came on an earlier connection.
func (c *Client) tellResult(number uint64, outcome stream.Outcome, data []byte) {
	if number < c.commands.first {
		return
	}
	message := wire.AppendUvarints([]byte{protocol.MsgResult}, number-c.commands.first, uint64(outcome))
	c.tell(append(message, data...))
}
