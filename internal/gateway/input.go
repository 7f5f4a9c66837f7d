package gateway

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// readInputs passes on the inputs that are new. Any that were lost beyond repeating are skipped.
func (g *Gateway) readInputs(now time.Duration, c *Client, payload []byte) error {
	first, inputs, err := protocol.ReadInputs(g.inputs, payload, c.nextInput, g.tick)
	g.inputs = inputs
	if err != nil || !c.welcomed {
		return err
	}
	for i := range inputs {
		in, number := &inputs[i], first+protocol.InputNumber(i)
		c.inputAckDue = true
		if number < c.nextInput {
			continue
		}
		c.nextInput = number + 1
		if err := cmp.Or(g.checkInput(&in.Message, false), g.checkInput(&in.Action, true)); err != nil {
			return err
		}
		if avatar := g.index[c.avatar]; g.congested {
			g.stats.Faults["worker not listening"]++
		} else if !c.inputAllowance.spend(now, 1, 2*g.settings.TickRate, inputBurst) {
			g.stats.Faults["too many inputs"]++
		} else if avatar != 0 {
			g.forwardInput(c, avatar, number, in)
		}
	}
	return nil
}

// checkInput empties a message that is refused. One in the wrong place would run twice in a tick.
func (g *Gateway) checkInput(message *[]byte, action bool) error {
	if len(*message) == 0 {
		return nil
	}
	refusal, malformed := check(g.config.Schema.Inputs, *message)
	if number, _ := binary.Uvarint(*message); malformed == nil && (refusal != nil || g.config.Schema.Inputs[number].Action != action) {
		g.stats.Faults["input refused"]++
		*message = nil
	}
	return malformed
}

func (g *Gateway) forwardInput(c *Client, avatar ref, number protocol.InputNumber, in *protocol.Input) {
	f := &g.frame
	*f = stream.Frame{
		Action: in.Action, Message: in.Message, Compensated: in.HasView,
		Predicted: in.Predicted, Number: uint16(number), Check: in.Check, Mask: in.Mask, Sightings: f.Sightings[:0], Unheld: f.Unheld[:0],
	}
	for id := range idsIn(in.Action) {
		if at := g.index[id]; at != 0 && !c.held.has(int(at)) {
			f.Unheld = append(f.Unheld, id)
		}
	}
	if in.HasView {
		f.View = g.boundView(c, in.View)
		for i := range in.Sightings {
			g.takeSighting(c, avatar, in.Sightings, i)
		}
	}
	e := g.entities[avatar]
	kept := &c.kept[c.forwarded%keptInputs]
	*kept = f.Append((*kept)[:0])
	to := g.source(e.worker)
	if to != nil {
		to.out = stream.Input{ID: e.id, From: c.id, Number: c.forwarded, Resent: c.renumbered, Message: *kept}.Append(to.out)
	}
	c.forwarded = c.forwarded + 1
	c.renumbered = to == nil
	c.firstKept = max(c.firstKept+keptInputs, c.forwarded) - keptInputs
}

// resendInputs follows an avatar to another worker, with the inputs from next on.
func (g *Gateway) resendInputs(e *entity, next uint64) {
	c, to := g.byID[e.owner], g.source(e.worker)
	if c == nil || c.avatar != e.id || to == nil {
		return
	}
	c.firstKept = max(c.firstKept, min(next, c.forwarded))
	c.renumbered = c.firstKept == c.forwarded // or the worker would wait for any that it missed
	for n := c.firstKept; n < c.forwarded; n++ {
		to.out = stream.Input{ID: e.id, From: c.id, Number: n, Resent: true, Message: c.kept[n%keptInputs]}.Append(to.out)
	}
}

// boundView cuts a client's claim, the time from its view to now, to what its round trip makes likely. The view
// goes on as a moment, so that the wait in the worker's queue is added after the cut and cannot be claimed.
func (g *Gateway) boundView(c *Client, view pose.Time) pose.Time {
	// A client sends on its next tick what it saw on its last frame, and repeats that if it is lost.
	const slackTicks = 3
	s, now := g.settings, pose.At(g.tick)
	ticks, fraction := s.EstimateClaim(c.conn.RoundTrip() + s.RewindTolerance)
	likely := pose.At(wire.Tick(ticks+slackTicks+(s.TickRate-1)/g.sendRate())) + pose.Time(fraction)
	longest := pose.At(wire.Tick(s.Ticks(max(time.Second, s.MaxRewind))))
	switch claim := now - view; {
	case claim < 0:
		g.stats.Faults["view in the future"]++
		return now
	case claim > longest && likely > longest:
		g.stats.Faults["view capped"]++
		return now - longest
	case claim > likely:
		g.stats.Faults["view cut"]++
		return now - likely
	}
	return view
}
