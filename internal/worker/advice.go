package worker

import (
	"encoding/binary"
	"math"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// correctEvery is in ticks. After one surprise, every check is wrong until the client has heard of it.
const correctEvery = 3

// expectation is what a client predicted of the last input that ran.
type expectation struct {
	due           bool
	number, check uint16
	mask          uint64
	correctedAt   wire.Tick
}

// correct sends an avatar's exact state to its client, if that predicted another. The entity has been published.
func (w *Worker) correct(e *Entity, x *expectation) {
	x.due = false
	m := protocol.Correction{
		ID: e.id, Number: x.number, Body: protocol.Body{Position: e.position, Yaw: e.yaw}, Jumps: e.update.Jumps, Mask: x.mask, Fields: w.value[:0],
	}
	if e.kind.wholeRotation {
		m.Body.Rotation = e.Rotation()
	}
	// The mask counts the fields as the client's gateway has them.
	published := wire.NewReader(e.published)
	if l := w.home(e.owner); l != nil && l.other != nil {
		for i, value := range l.other.speaks.Kinds[e.kind.index].Sent.Values(func(*schema.Type) []byte { return published.Blob() }) {
			if x.mask>>i&1 != 0 {
				m.Fields = append(m.Fields, value...)
			}
		}
	} else {
		for i := range e.kind.Fields {
			if value := published.Blob(); x.mask>>i&1 != 0 {
				m.Fields = append(m.Fields, value...)
			}
		}
	}
	w.value = m.Fields
	if w.tick >= x.correctedAt+correctEvery && protocol.Check(&e.kind.Kind, x.number, &m.Body, m.Fields) != x.check {
		m.Body.Rotation = e.Rotation()
		x.correctedAt, w.fields = w.tick, m.Append(w.fields[:0])
		w.advise(e.owner, w.fields)
	}
}

// pace asks a client to slow down if its queue has stayed long for a whole second, as it does when its clock is fast.
func (w *Worker) pace(e *Entity, q *inputQueue) {
	q.shortest = min(q.shortest, len(q.waiting))
	if w.tick%wire.Tick(w.settings.TickRate) == 0 {
		if surplus := q.shortest - w.settings.InputQueueTicks; surplus > 0 {
			w.advise(e.owner, binary.AppendUvarint([]byte{protocol.MsgPace}, uint64(surplus)))
		}
		q.shortest = math.MaxInt32
	}
}

func (w *Worker) advise(client wire.ClientID, message []byte) {
	if s := w.sessions[client]; s != nil {
		s.link.out = stream.Advice{Client: client, Message: message}.Append(s.link.out)
	}
}
