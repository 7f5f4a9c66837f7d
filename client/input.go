package client

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
)

const (
	// maxCatchUp is the most inputs that one Update makes, however long the frame was.
	maxCatchUp = 8
	// maxActions limits the actions that wait to be sent, one a tick. Any more would be too old for lag compensation.
	maxActions = 4
)

// inputs is the state from which the client makes one input on each tick.
type inputs struct {
	standing   tickInput            // What SetInput has set.
	actions    []tickInput          // The actions that wait for a tick, oldest first.
	unacked    []protocol.Input     // The inputs that the server has not acknowledged, oldest first.
	firstInput protocol.InputNumber // The number of unacked[0].
	inputDue   bool                 // An input has been made since the last packet.

	// inputClock is in ticks. An input is made each time that it passes a whole number.
	inputClock float64
	// slack is how many ticks the server has asked inputClock to lose. The clock runs slow until it has lost them.
	slack        float64
	inputsMadeAt time.Duration
}

// tickInput is one tick's input as it is sent, with the game's own values for the step function of [Predict].
type tickInput struct {
	protocol.Input
	action, message any
}

// encodeInput returns an input or an action as bytes, and a copy of its value.
func (c *Client) encodeInput(input any, action bool) ([]byte, any, error) {
	if !c.Joined() {
		return nil, nil, ErrNotJoined
	}
	data, described, err := c.encode("input or action", c.welcome.Schema.Inputs, input, protocol.MaxInput)
	if err != nil {
		return nil, nil, err
	}
	if described.Action != action {
		return nil, nil, fmt.Errorf("%s cannot be sent so: Act takes an action, and SetInput an input", described.Name)
	}
	return data, reflect.Indirect(reflect.ValueOf(input)).Interface(), nil
}

// SetInput sets the input that is sent, once a tick, from now on; nil stops that. Its type must have the
// name of one of the game's inputs, and its fields are matched by name. A field that the server lacks, at any depth, is an
// error, and a field that only the server has is sent as zero.
func (c *Client) SetInput(input any) error {
	if input == nil {
		c.standing = tickInput{}
		return nil
	}
	data, value, err := c.encodeInput(input, false)
	if err == nil {
		c.standing.Message = data
		c.standing.message = value
	}
	return err
}

// Act sends one of the game's actions, such as a shot. It runs just before the next standing input, and its
// hit queries see the world as it is drawn now (lag compensation).
//
// aim is where those queries will look. The server tests the few entities nearest to the aim exactly as they are drawn,
// however rarely their updates come, unless they are quiet. With the zero probe, no entity is treated in that way.
func (c *Client) Act(action any, aim geom.Probe) error {
	data, value, err := c.encodeInput(action, true)
	if err != nil {
		return err
	}
	if c.Reconnecting() {
		return ErrReconnecting
	}
	if len(c.actions) == maxActions {
		return ErrBusy
	}
	input := protocol.Input{Action: data, View: c.clock.time(), Sightings: c.sightings(&aim)}
	c.actions = append(c.actions, tickInput{Input: input, action: value})
	return nil
}

// makeInputs adds one input for each tick that has passed. The world is still as it was last drawn.
func (c *Client) makeInputs() {
	passed := (c.now - c.inputsMadeAt).Seconds() * float64(c.welcome.TickRate)
	slowed := min(c.slack, passed*maxSlew)
	before := math.Floor(c.inputClock)
	c.inputClock = c.inputClock + passed - slowed
	c.slack -= slowed
	c.inputsMadeAt = c.now
	ticks := int(min(math.Floor(c.inputClock)-before, maxCatchUp))
	for range ticks {
		for _, h := range c.hooks {
			if h.OnTick != nil {
				h.OnTick()
			}
		}
		c.makeInput(c.clock.time())
	}
	c.dropInputs(max(0, len(c.unacked)-protocol.MaxInputs))
}

// makeInput makes one tick's input from the oldest waiting action and the standing input, and predicts its outcome.
func (c *Client) makeInput(view pose.Time) {
	m := tickInput{Input: protocol.Input{View: view}}
	if len(c.actions) > 0 {
		m = c.actions[0]
		c.actions = slices.Delete(c.actions, 0, 1)
	}
	m.Message = c.standing.Message
	m.message = c.standing.message
	m.HasView = true
	if c.prediction != nil {
		c.prediction.advance(c.nextInput(), &m)
	}
	if m.Message != nil || m.Action != nil || m.Predicted {
		c.unacked = append(c.unacked, m.Input)
		c.inputDue = true
	}
}

// nextInput returns the number that the next input will have.
func (c *Client) nextInput() protocol.InputNumber {
	return c.firstInput + protocol.InputNumber(len(c.unacked))
}

// ackInputs drops the inputs that the server has. wantedLow is the low byte of the number of the input that it wants next.
func (c *Client) ackInputs(wantedLow uint8) {
	next := c.nextInput()
	wanted := next - protocol.InputNumber(uint8(next)-wantedLow)
	if wanted > c.firstInput {
		c.dropInputs(int(wanted - c.firstInput))
	}
}

// dropInputs stops repeating the n oldest inputs.
func (c *Client) dropInputs(n int) {
	c.unacked = slices.Delete(c.unacked, 0, n)
	c.firstInput += protocol.InputNumber(n)
}
