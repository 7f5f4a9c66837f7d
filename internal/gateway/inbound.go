package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxCommands limits those of a client that wait for a worker.
	maxCommands = 1024
	// keptInputs is how many of a client's newest are kept, to send again after a handover.
	keptInputs = 2 * protocol.MaxInputs
)

var errTooFast = errors.New("too many commands a second")

// inbound is a client's inputs and commands, on their way to whichever worker has its entities.
type inbound struct {
	nextInput      protocol.InputNumber
	inputAckDue    bool
	inputAllowance allowance
	// The inputs for the present avatar are numbered from firstKept up to forwarded.
	kept                 [keptInputs][]byte
	firstKept, forwarded uint64
	renumbered           bool // the next does not follow the last
	// advice is the newest correction and the newest pace that are yet to be sent.
	advice [2][]byte

	// The present connection counts its commands from firstCommand.
	firstCommand, nextCommand uint64
	commandAllowance          allowance
	commands                  []stream.Command
	// unanswered of them are with the worker sentTo. One batch at a time keeps their order, wherever they run.
	unanswered int
	sentTo     wire.Node
}

// check tests a client's message against the schema. A value that an honest client could send by
// mistake is refused; bytes that none would send are malformed.
func check(messages []schema.Message, message []byte) (refusal, malformed error) {
	r := wire.NewReader(message)
	number := r.Below(len(messages))
	if r.Err() != nil {
		return nil, fmt.Errorf("unknown input or command: %w", r.Err())
	}
	err := messages[number].Type.Check(r.Rest())
	if err == nil || errors.Is(err, schema.ErrNotFinite) || errors.Is(err, schema.ErrNotText) {
		return err, nil
	}
	return nil, fmt.Errorf("%s: %w", messages[number].Name, err)
}

func (g *Gateway) readCommand(now time.Duration, c *Client, r *wire.Reader) error {
	m := stream.Command{Client: c.id, Number: c.nextCommand, Target: r.EntityID(), Message: bytes.Clone(r.Rest())}
	c.nextCommand++
	refusal, malformed := check(g.config.Schema.Commands, m.Message)
	if limit := g.settings.CommandsPerSecond; len(c.commands) == maxCommands || !c.commandAllowance.spend(now, 1, limit, limit) {
		refusal = errTooFast
		c.charge(now, refusalCost)
	}
	switch {
	case malformed != nil:
		return malformed
	case refusal != nil:
		g.endCommand(&m, stream.Refused, refusal.Error())
	default:
		c.commands = append(c.commands, m)
	}
	return nil
}

func (g *Gateway) endCommand(m *stream.Command, outcome stream.Outcome, reason string) {
	g.stats.Faults["command refused"]++
	g.tellResult(stream.Result{Client: m.Client, Number: m.Number, Outcome: outcome, Data: []byte(reason)})
}

// sendCommands sends the next batch: the oldest commands, as far as their targets are on one worker.
func (g *Gateway) sendCommands(c *Client) {
	if c.unanswered > 0 && !g.view.Gone(c.sentTo) {
		return
	}
	for ; c.unanswered > 0; c.unanswered-- {
		g.endCommand(&c.commands[0], stream.Unknown, "a worker was lost")
		c.commands = slices.Delete(c.commands, 0, 1)
	}
	for c.unanswered < len(c.commands) {
		m := &c.commands[c.unanswered]
		at := g.index[m.Target]
		e := g.entities[at]
		switch allowed := e != nil && g.news[at]&gone == 0 && (e.owner == c.id || c.held.has(int(at)) && e.kind.IsOpen(m.Message)); {
		case m.Target == 0 && !c.greeted:
			return
		case m.Target == 0 || allowed:
			var to *source
			if allowed {
				to = g.source(e.worker)
			} else {
				to = g.source(g.workerForSession(c, m.Message))
			}
			m.First = c.unanswered == 0
			if to == nil || !m.First && to.node != c.sentTo {
				return
			}
			to.out = m.Append(to.out)
			c.sentTo = to.node
			c.unanswered = c.unanswered + 1
			continue
		case c.unanswered > 0 || c.expectsUntil != 0:
			return // its refusal waits until it is the oldest, and is sure
		case e != nil && e.owner != c.id && c.held.has(int(at)): // of any other, it must not learn that it exists
			g.endCommand(m, stream.Refused, "the entity is not yours")
		default:
			g.endCommand(m, stream.Refused, "the entity is gone")
		}
		c.commands = slices.Delete(c.commands, 0, 1)
	}
}

// takeResult leaves a command that missed its target in the queue, for the next batch.
func (g *Gateway) takeResult(from wire.Node, m stream.Result) {
	c := g.byID[m.Client]
	if c == nil || c.unanswered == 0 || c.sentTo != from {
		return
	}
	c.unanswered--
	if m.Outcome != stream.Missed {
		c.commands = slices.Delete(c.commands, 0, 1)
		g.tellResult(m)
	}
}
