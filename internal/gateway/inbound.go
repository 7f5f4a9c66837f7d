package gateway

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

var errTooFast = errors.New("too many commands a second")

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
	m := stream.Command{Client: c.id, Number: c.nextCommand, Target: r.EntityID(), Message: r.Rest()}
	c.nextCommand++
	refusal, malformed := check(g.config.Schema.Commands, m.Message)
	if refusal == nil && !c.commands.AllowN(time.Unix(0, 0).Add(now), 1) {
		refusal = errTooFast
	}
	switch {
	case malformed != nil:
		return malformed
	case refusal != nil:
		g.stats.Faults["command refused"]++
		g.tellResult(stream.Result{Client: c.id, Number: m.Number, Refused: true, Data: []byte(refusal.Error())})
	default:
		g.out = m.Append(g.out)
	}
	return nil
}

// readInputs passes on the inputs that are new. Any that were lost beyond repeating are skipped.
func (g *Gateway) readInputs(c *Client, payload []byte) error {
	first, inputs, err := protocol.ReadInputs(g.inputs[:0], payload, c.nextInput)
	if g.inputs = inputs; err != nil || !c.joined {
		return err
	}
	for i, input := range inputs {
		number := first + protocol.InputNumber(i)
		if c.inputAckDue = true; number < c.nextInput {
			continue
		}
		c.nextInput = number + 1
		switch refusal, malformed := check(g.config.Schema.Inputs, input); {
		case malformed != nil:
			return malformed
		case refusal != nil:
			g.stats.Faults["input refused"]++
		default:
			g.out = stream.Input{Client: c.id, Message: input}.Append(g.out)
		}
	}
	return nil
}
