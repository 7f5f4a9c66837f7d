package session

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// keptInputs is how many of a client's newest inputs are kept, to send again after a handover.
const keptInputs = 2 * protocol.MaxInputs

// inputs is a client's inputs, on their way to the worker that has its avatar. The client numbers them one way. The
// gateway numbers those that it forwards in its own way, without gaps.
type inputs struct {
	// next is the client's number for the next input that is wanted, and ackDue says that the client should be told it.
	next      protocol.InputNumber
	ackDue    bool
	allowance allowance
	// The kept inputs for the present avatar are numbered from firstKept up to forwarded.
	firstKept, forwarded uint64
	// afterGap says that the next input to be forwarded does not follow the last that the worker has.
	afterGap bool
	kept     [keptInputs][]byte
}

// startAfresh forgets the kept inputs, for the next will go to an entity that should not wait for them.
func (in *inputs) startAfresh() {
	in.firstKept = in.forwarded
	in.afterGap = true
}

// InputAck returns the number of the next input that is wanted, and whether the client should be told it.
func (c *Client) InputAck() (next protocol.InputNumber, due bool) {
	return c.inputs.next, c.inputs.ackDue
}

// InputAckSent says that the client has been sent what InputAck returned.
func (c *Client) InputAckSent() { c.inputs.ackDue = false }

// readInputs passes on the inputs that are new. Any that were lost beyond repeating are skipped.
func (t *Table) readInputs(now time.Duration, c *Client, payload []byte) error {
	first, all, err := protocol.ReadInputs(t.inputs, payload, c.inputs.next, t.tick())
	t.inputs = all
	if err != nil || c.phase != playing {
		return err
	}
	for i := range all {
		c.inputs.ackDue = true
		number := first + protocol.InputNumber(i)
		if number < c.inputs.next {
			continue
		}
		c.inputs.next = number + 1
		if err := t.takeInput(now, c, number, &all[i]); err != nil {
			return err
		}
	}
	return nil
}

// takeInput forwards a new input, or drops it. An error means that the input is malformed.
func (t *Table) takeInput(now time.Duration, c *Client, number protocol.InputNumber, in *protocol.Input) error {
	errMessage := t.screenInput(&in.Message, false)
	errAction := t.screenInput(&in.Action, true)
	if err := cmp.Or(errMessage, errAction); err != nil {
		return err
	}
	if t.workers.Congested() {
		t.config.Faults["worker not listening"]++
		return nil
	}
	if afforded := c.inputs.allowance.spend(now, 1, 2*t.settings.TickRate, inputBurst); !afforded {
		t.config.Faults["too many inputs"]++
		return nil
	}
	if avatar, known := t.world.Entity(c.avatar); known {
		t.forwardInput(c, avatar.Worker, t.boundInput(c, number, in))
	}
	return nil
}

// screenInput empties a message that is refused. An action that came as a standing input, or the reverse, would run twice
// in a tick, so that is refused too.
func (t *Table) screenInput(message *[]byte, action bool) (malformed error) {
	if len(*message) == 0 {
		return nil
	}
	refusal, malformed := checkMessage(t.config.Schema.Inputs, *message)
	if malformed != nil {
		return malformed
	}
	number, _ := binary.Uvarint(*message)
	if refusal != nil || t.config.Schema.Inputs[number].Action != action {
		t.config.Faults["input refused"]++
		*message = nil
	}
	return nil
}

// boundInput returns an input as a worker gets it. The result is valid until the next call.
func (t *Table) boundInput(c *Client, number protocol.InputNumber, in *protocol.Input) *stream.Frame {
	t.input = stream.Frame{
		Action: in.Action, Message: in.Message, Compensated: in.HasView,
		Predicted: in.Predicted, Number: uint16(number), Check: in.Check, Mask: in.Mask,
		Sightings: t.input.Sightings[:0], Unheld: t.input.Unheld[:0],
	}
	c.feed.BoundClaims(&t.input, in)
	return &t.input
}

// forwardInput keeps an input, and sends it unless the avatar's worker is gone.
func (t *Table) forwardInput(c *Client, worker wire.Node, input *stream.Frame) {
	in := &c.inputs
	kept := &in.kept[in.forwarded%keptInputs]
	*kept = input.Append((*kept)[:0])
	to := t.workers.To(worker)
	if to != nil {
		record := stream.Input{ID: c.avatar, From: c.id, Number: in.forwarded, Resent: in.afterGap, Message: *kept}
		to.Records = record.Append(to.Records)
	}
	in.afterGap = to == nil
	in.forwarded++
	if in.forwarded-in.firstKept > keptInputs {
		in.firstKept = in.forwarded - keptInputs
	}
}

// ResendInputs follows an entity to another worker, if it is its owner's avatar, with the inputs from next on.
func (t *Table) ResendInputs(owner wire.ClientID, entity wire.EntityID, worker wire.Node, next uint64) {
	c := t.byID[owner]
	to := t.workers.To(worker)
	if c == nil || c.avatar != entity || to == nil {
		return
	}
	in := &c.inputs
	in.firstKept = max(in.firstKept, min(next, in.forwarded))
	// With none to send now, the worker must hear from the next input that it need not wait for any that it missed.
	in.afterGap = in.firstKept == in.forwarded
	for n := in.firstKept; n < in.forwarded; n++ {
		record := stream.Input{ID: entity, From: c.id, Number: n, Resent: true, Message: in.kept[n%keptInputs]}
		to.Records = record.Append(to.Records)
	}
}
