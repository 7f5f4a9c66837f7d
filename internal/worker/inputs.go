package worker

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
)

const (
	// maxInputs limits an avatar's queued inputs. Beyond it, the oldest is dropped.
	maxInputs = 2 * protocol.MaxInputs
	// maxCredit is the most ticks without input that a client may make up for later.
	maxCredit = 8
	// inputGrace is how many ticks an avatar may go without input before it counts as having stopped.
	// A late packet should not look like a halt to everyone else.
	inputGrace = 6
	// correctEvery is the least ticks between two corrections. After one surprise, every check is wrong until the client has heard of it.
	correctEvery = 3
)

// inputs runs each avatar's inputs at the pace of the tick, and tells its client when the client's prediction or its clock is wrong.
// It owns each avatar's queue. It does not choose the avatar; the gateway does.
type inputs struct {
	clock      *clock.Clock
	faults     *faults.Log
	game       *Definition
	handlers   *handlers
	leavers    *leavers
	past       *past
	population *population
	roster     *roster.Roster

	// avatars are the entities that have a queue.
	avatars []*Entity
	// These buffers save the steady tick from allocating.
	frame           stream.Frame
	fields, message []byte
}

func (in *inputs) giveQueue(e *Entity, q *inputQueue) {
	e.more().inputs = q
	in.avatars = append(in.avatars, e)
}

// dropQueue follows a change of owner.
func (in *inputs) dropQueue(e *Entity) {
	in.avatars = without(in.avatars, e)
	e.rare.inputs = nil
	e.steered = false
}

// takeOver gives an avatar that has arrived its queue, with credit for the ticks that the avatar was on its way.
func (in *inputs) takeOver(e *Entity, m *peer.Inputs, from *mesh.Link, missedTicks int) {
	q := unpackInputs(m)
	q.credit += missedTicks
	if from.Other != nil {
		for i, input := range q.waiting {
			q.waiting[i], _ = translateInput(from.Other.Hears, input, e.kind.Name)
		}
	}
	in.giveQueue(e, q)
}

// takeInput ignores an input that has missed its avatar, or that follows one that has. The gateway sends those again,
// unless they are older than it keeps.
func (in *inputs) takeInput(gateway *mesh.Link, m stream.Input) {
	e := in.population.live(m.ID)
	if e == nil || e.owner != m.From {
		return
	}
	if e.more().inputs == nil {
		in.giveQueue(e, &inputQueue{next: m.Number, lastRanAt: in.clock.Tick - inputGrace - 1})
	}
	q := e.rare.inputs
	gapWillBeFilled := m.Number > q.next && !m.Resent && m.Number-q.next <= maxInputs
	if m.Number < q.next || gapWillBeFilled {
		return
	}
	if gateway.Other != nil {
		m.Message = in.translate(gateway.Other, e, m.Message)
		if m.Message == nil {
			return
		}
	}
	q.next = m.Number + 1
	if len(q.waiting) == maxInputs {
		in.dropOldest(q)
	}
	q.push(m.Message)
}

// translate returns an input from a gateway of another build in this build's form, or nil if the avatar is going to that build to run it.
func (in *inputs) translate(from *builds.Other, e *Entity, input []byte) []byte {
	translated, whole := translateInput(from.Hears, input, e.kind.Name)
	if whole {
		return translated
	}
	_, runsThere := translateInput(from.Self, input, e.kind.Name)
	if runsThere && in.leavers.moveForBuild(e, from.Is) {
		return nil
	}
	in.faults.Count("input refused")
	return translated
}

func (in *inputs) dropOldest(q *inputQueue) {
	in.faults.Add("input queue full", 1)
	q.pop()
}

// runAll runs one input for each avatar, and a second while the avatar's queue is long and it has time in hand.
func (in *inputs) runAll() {
	in.avatars = slices.DeleteFunc(in.avatars, func(e *Entity) bool { return !e.life.isLive() })
	usual := in.clock.Settings.InputQueueTicks
	for _, e := range in.avatars {
		q := e.rare.inputs
		q.credit = min(q.credit+1, maxCredit)
		if len(q.waiting) > 0 {
			in.runOldest(e, q)
		}
		if len(q.waiting) > usual && q.credit > 0 {
			in.runOldest(e, q)
		}
		// With no time in hand a long queue would never shorten, and would be felt as lag for ever.
		if len(q.waiting) > usual+maxCredit {
			in.dropOldest(q)
		}
		in.pace(e, q)
	}
}

// runOldest leaves the input in its queue if its handler is postponed.
func (in *inputs) runOldest(e *Entity, q *inputQueue) {
	f := &in.frame
	r := wire.NewReader(q.waiting[0])
	f.Read(&r, len(in.game.kinds))
	in.population.touch(e)
	in.past.beginInput()
	// The action goes first, so that it starts from where the client saw itself.
	if !q.actionRan && !in.runMessage(e, f, f.Action) {
		return
	}
	q.actionRan = true
	if !in.runMessage(e, f, f.Message) {
		return
	}
	q.prediction = prediction{unchecked: f.Predicted, number: f.Number, check: f.Check, mask: f.Mask}
	q.credit--
	q.lastRanAt = in.clock.Tick
	q.pop()
	e.steered = true
}

func (in *inputs) runMessage(e *Entity, f *stream.Frame, message []byte) (done bool) {
	if len(message) == 0 || !e.life.isLive() {
		return true
	}
	result := in.handlers.handle(run{entity: e, input: f}, game.Input, message)
	if result.err != nil {
		in.faults.Count("input refused")
	}
	return result.outcome != postponed
}

// pace asks a client to slow down if its queue has stayed long for a whole second, as it does when the client's clock is fast.
func (in *inputs) pace(e *Entity, q *inputQueue) {
	q.shortest = min(q.shortest, len(q.waiting))
	if in.clock.Tick%wire.Tick(in.clock.Settings.TickRate) != 0 {
		return
	}
	if surplus := q.shortest - in.clock.Settings.InputQueueTicks; surplus > 0 {
		in.advise(e.owner, binary.AppendUvarint([]byte{protocol.MsgPace}, uint64(surplus)))
	}
	q.shortest = math.MaxInt32
}

// checkPrediction sends an avatar's exact state to its client, if the client predicted another state.
// The avatar has run an input in this tick, and has been published.
func (in *inputs) checkPrediction(e *Entity) {
	q := e.rare.inputs
	if q.prediction.unchecked {
		q.prediction.unchecked = false
		e.Aboard(func() { in.correct(e, q) })
	}
}

func (in *inputs) correct(e *Entity, q *inputQueue) {
	if in.clock.Tick < q.correctedAt+correctEvery {
		return
	}
	predicted := &q.prediction
	in.fields = in.appendMasked(in.fields[:0], e, predicted.mask)
	m := protocol.Correction{
		ID:     e.id,
		Number: predicted.number,
		Body:   protocol.Body{Position: e.position, Yaw: e.yaw},
		Jumps:  e.update.Jumps,
		Mask:   predicted.mask,
		Fields: in.fields,
	}
	if e.kind.WholeRotation {
		m.Body.Rotation = e.Rotation()
	}
	if protocol.Check(&e.kind.Kind, predicted.number, &m.Body, m.Fields) == predicted.check {
		return
	}
	m.Body.Rotation = e.Rotation()
	q.correctedAt = in.clock.Tick
	in.message = m.Append(in.message[:0])
	in.advise(e.owner, in.message)
}

// appendMasked appends the published fields that a mask picks. The mask counts the fields as the client's gateway has them.
func (in *inputs) appendMasked(b []byte, e *Entity, mask uint64) []byte {
	published := wire.NewReader(e.published)
	gateway := in.roster.Home(e.owner)
	if gateway == nil || gateway.Other == nil {
		for i := range e.kind.Fields {
			blob := published.Blob()
			if mask>>i&1 != 0 {
				b = append(b, e.publishedField(i, blob)...)
			}
		}
		return b
	}
	published = wire.NewReader(e.allPublished())
	sent := gateway.Other.Speaks.Kinds[e.kind.Index].Sent
	for i, value := range sent.Values(func(*schema.Type) []byte { return published.Blob() }) {
		if mask>>i&1 != 0 {
			b = append(b, value...)
		}
	}
	return b
}

func (in *inputs) advise(client wire.ClientID, message []byte) {
	if s := in.roster.Session(client); s != nil {
		gateway := s.Gateway()
		gateway.Out = stream.Advice{Client: client, Message: message}.Append(gateway.Out)
	}
}

// check requires that each queue is within its limit, and is run once in a tick.
func (in *inputs) check() error {
	queues := 0
	for e := range in.population.all() {
		if e.life.isLive() && e.rare != nil && e.rare.inputs != nil {
			queues++
		}
	}
	for _, e := range in.avatars {
		if len(e.rare.inputs.waiting) > maxInputs {
			return e.blame(errors.New("its queue of inputs is over the limit"))
		}
		if e.life.isLive() {
			queues--
		}
	}
	if queues != 0 {
		return errors.New("an avatar is listed twice, or not at all")
	}
	return nil
}
