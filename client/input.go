package client

import (
	"cmp"
	"errors"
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
	// maxActions limits those that wait for a tick each. Any more would be too old to be compensated.
	maxActions = 4
	// sightingReach is how near, in metres, an entity must be to an aim to be worth naming. A projectile is aimed ahead of its target.
	sightingReach = 10
)

// ErrBusy refuses an action while several are waiting: they go one a tick.
var ErrBusy = errors.New("too many actions are waiting")

// inputs is what the client does on each tick.
type inputs struct {
	standing   move
	actions    []move
	unacked    []protocol.Input // oldest first
	firstInput protocol.InputNumber
	inputDue   bool

	// inputClock is in ticks. It runs slow while there is slack, which the server has asked for.
	inputClock, slack float64
	inputsMadeAt      time.Duration
}

// move is an input as it is sent, with the game's values for the step function.
type move struct {
	protocol.Input
	action, message any
}

func (c *Client) encodeInput(input any, action bool) ([]byte, any, error) {
	if !c.Joined() {
		return nil, nil, ErrNotJoined
	}
	data, described, err := c.encode("input or action", c.welcome.Schema.Inputs, input, protocol.MaxInput)
	if err == nil && described.Action != action {
		err = fmt.Errorf("%s cannot be sent so: Act takes an action, and SetInput an input", described.Name)
	}
	if err != nil {
		return nil, nil, err
	}
	return data, reflect.Indirect(reflect.ValueOf(input)).Interface(), nil
}

// SetInput sets the input that is sent, once a tick, from now on; nil stops that. Its type must have the
// name of one of the game's inputs, and its fields are matched by name. A field that the server lacks, at any depth, is an
// error, and a field that only the server has is sent as zero.
func (c *Client) SetInput(input any) error {
	if input == nil {
		c.standing = move{}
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
// hit queries see the world as it is drawn now. aim is where they will look: the few entities nearest to it are
// tested exactly as they are drawn, however rarely their updates come, unless they are quiet. The zero probe names none.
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
	c.actions = append(c.actions, move{action: value, Input: protocol.Input{Action: data, View: c.clock.time(), Sightings: c.sightings(&aim)}})
	return nil
}

func (c *Client) sightings(aim *geom.Probe) (sightings []protocol.Sighting) {
	type near struct {
		slot      int
		gap, away float64
	}
	var all []near
	for slot, e := range c.slots {
		if e != nil && aim.Valid() && e.kind.Shape != nil && e.id != c.avatar && !e.Quiet() {
			position := e.Pose().Position
			if gap := max(0, aim.Distance(position)-e.kind.Shape.Reach()); gap <= sightingReach {
				all = append(all, near{slot, gap, position.Distance(aim.From())})
			}
		}
	}
	slices.SortFunc(all, func(a, b near) int { return cmp.Or(cmp.Compare(a.gap, b.gap), cmp.Compare(a.away, b.away)) })
	for _, n := range all {
		// A rider's pose is drawn from its mount's, so those go together or not at all.
		named := sightings
		for e := c.slots[n.slot]; e != nil; e = e.mount {
			slot := protocol.Slot(slices.Index(c.slots, e))
			if c.at(slot) == e && !slices.ContainsFunc(named, func(s protocol.Sighting) bool { return s.Slot == slot }) {
				named = append(named, protocol.Sighting{Slot: slot, Sight: e.track.Sight()})
			}
		}
		if len(named) > protocol.MaxSightings {
			break
		}
		sightings = named
	}
	return sightings
}

// makeInputs adds one input for each tick that has passed. The world is still as it was last drawn.
func (c *Client) makeInputs() {
	passed := (c.now - c.inputsMadeAt).Seconds() * float64(c.welcome.TickRate)
	slowed := min(c.slack, passed*maxSlew)
	before := math.Floor(c.inputClock)
	c.inputClock = c.inputClock + passed - slowed
	c.slack = c.slack - slowed
	c.inputsMadeAt = c.now
	for range int(min(math.Floor(c.inputClock)-before, maxCatchUp)) {
		for _, h := range c.hooks {
			if h.OnTick != nil {
				h.OnTick()
			}
		}
		c.makeInput(c.clock.time())
	}
	c.dropInputs(max(0, len(c.unacked)-protocol.MaxInputs))
}

func (c *Client) makeInput(view pose.Time) {
	m := move{Input: protocol.Input{View: view}}
	if len(c.actions) > 0 {
		m = c.actions[0]
		c.actions = slices.Delete(c.actions, 0, 1)
	}
	m.Message = c.standing.Message
	m.message = c.standing.message
	m.HasView = true
	if c.prediction != nil {
		c.prediction.advance(c.firstInput+protocol.InputNumber(len(c.unacked)), &m)
	}
	if m.Message != nil || m.Action != nil || m.Predicted {
		c.unacked = append(c.unacked, m.Input)
		c.inputDue = true
	}
}

func (c *Client) ackInputs(wanted uint8) {
	next := c.firstInput + protocol.InputNumber(len(c.unacked))
	if upTo := next - protocol.InputNumber(uint8(next)-wanted); upTo > c.firstInput {
		c.dropInputs(int(upTo - c.firstInput))
	}
}

func (c *Client) dropInputs(n int) {
	c.unacked, c.firstInput = slices.Delete(c.unacked, 0, n), c.firstInput+protocol.InputNumber(n)
}
