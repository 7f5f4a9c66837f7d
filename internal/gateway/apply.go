package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unique"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Apply takes the records of one or more whole ticks from a worker. An error means that they are corrupt.
func (g *Gateway) Apply(worker wire.Node, records []byte) error {
	if g.view.Gone(worker) {
		return nil
	}
	from := g.meet(worker)
	r := wire.NewReader(records)
	for r.Len() > 0 {
		record := r.Peek()
		switch op := stream.Op(r.Byte()); op {
		case stream.OpTick:
			from.latest.Read(&r)
			if from.latest.Tick > g.tick {
				g.tick = from.latest.Tick
				g.utc = from.latest.UTC
			}
		case stream.OpSnapshot:
			if m, known := g.readSnapshot(worker, &r); known {
				g.beginStay(from, &m, record[:len(record)-r.Len()])
			}
		case stream.OpFlatMove, stream.OpMove, stream.OpRate, stream.OpField, stream.OpChunk, stream.OpDrop, stream.OpHanded, stream.OpEvent:
			peek := r
			id := stream.ReadID(&peek)
			at, early := g.route(worker, id)
			g.applyToEntity(worker, op, &r, at, from.latest.Tick)
			if early != nil {
				early.add(from.latest.Tick, record[:len(record)-r.Len()])
			} else if op == stream.OpHanded && len(g.stays) > 0 {
				g.startStay(id)
			}
		default:
			g.applyToClient(worker, op, &r)
		}
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("the stream from worker %d: %w", worker, err)
	}
	return nil
}

// applyToEntity reads a record, and applies it unless at is 0.
func (g *Gateway) applyToEntity(worker wire.Node, op stream.Op, r *wire.Reader, at ref, tick wire.Tick) {
	e := g.entities[at]
	switch op {
	case stream.OpFlatMove, stream.OpMove:
		m := stream.Move{ID: stream.ReadID(r)}
		if e != nil {
			m.Pose = e.raw
		}
		m.Read(r, op)
		if e != nil {
			g.move(at, &pose.Update{Tick: tick, Pose: m.Pose}, m.Final)
		}
	case stream.OpRate:
		var m stream.Rate
		m.Read(r)
		g.setRate(at, m)
	case stream.OpField:
		var m stream.Field
		m.Read(r)
		if e != nil {
			g.setField(worker, at, m.Index, m.Value)
		}
	case stream.OpChunk:
		var m stream.Chunk
		m.Read(r)
		if e != nil && m.Index < len(e.feeds) {
			g.takeChunk(at, &m)
		}
	case stream.OpDrop:
		stream.ReadID(r)
		if e != nil {
			g.mark(at, gone)
		}
	case stream.OpHanded:
		var m stream.Handed
		m.Read(r)
		if e != nil {
			e.sender = e.worker
			e.worker = m.To
			e.generation = m.Generation
			g.awaited = append(g.awaited, awaited{m.ID, m.Generation, g.now})
			g.resendInputs(e, m.NextInput)
		}
	default:
		var m stream.Event
		m.Read(r)
		if len(m.Traits) > 0 && g.config.Filter == nil {
			r.Fail(errors.New("an event has traits, and the game has no filter"))
			return
		}
		if (at != 0 || m.ID == 0) && g.translateEvent(worker, &m) {
			g.takeEvent(at, &m)
		}
	}
}

func (g *Gateway) takeEvent(at ref, m *stream.Event) {
	if m.ID == 0 {
		g.tell(m.To, notice{message: append([]byte{protocol.MsgNotice}, m.Message...)})
	}
	if at == 0 {
		return
	}
	n := notice{entity: at, traits: g.entities[at].traits, message: bytes.Clone(m.Message)}
	if len(m.Traits) > 0 {
		n.traits = g.config.Filter.Decode(m.Traits)
	}
	if m.To == 0 {
		g.events = append(g.events, n)
	} else {
		g.tell(m.To, n)
	}
}

// applyToClient ignores records for a client that has gone, which the worker may not know yet.
func (g *Gateway) applyToClient(worker wire.Node, op stream.Op, r *wire.Reader) {
	switch op {
	case stream.OpJoined:
		if c := g.byID[stream.ReadClient(r)]; c != nil {
			c.greeted = true
			g.remember(c)
		}
	case stream.OpFocus:
		var m stream.Focus
		m.Read(r)
		if g.byID[m.Client] != nil {
			g.byID[m.Client].setPoints(unique.Make(m.Space), m.Points, &g.settings.Interest)
			g.remember(g.byID[m.Client])
		}
	case stream.OpAdopted:
		var memo stream.Memo
		id, _ := stream.ReadClient(r), r.Byte()
		memo.Read(r)
		g.takeAdopted(worker, id, &memo)
	case stream.OpMoved:
		var m stream.Moved
		m.Read(r)
		g.takeMoved(m)
	case stream.OpEnded:
		g.takeEnded(stream.ReadClient(r), r.Text())
	case stream.OpResult:
		var m stream.Result
		m.Read(r)
		g.takeResult(worker, m)
	case stream.OpAdvice:
		var m stream.Advice
		m.Read(r)
		if g.byID[m.Client] != nil && len(m.Message) > 0 {
			waiting := &g.byID[m.Client].advice[min(m.Message[0]-protocol.MsgCorrection, 1)]
			*waiting = append((*waiting)[:0], m.Message...)
		}
	case stream.OpSubscribe, stream.OpUnsubscribe, stream.OpControl:
		g.takeTie(stream.Tie{Op: op, Client: stream.ReadClient(r), ID: r.EntityID()})
	case stream.OpAnswer:
		var m stream.Answer
		m.Read(r)
		if r.Err() == nil {
			if done := g.takeAsk(m.Number); done != nil {
				done(m)
			}
		}
	case stream.OpKick:
		var m stream.Kick
		m.Read(r)
		if g.byID[m.Client] != nil && g.byID[m.Client].kicked == nil {
			g.byID[m.Client].kicked = &closing{"kicked", cmp.Or(m.Reason, "kicked")}
			g.byID[m.Client].kickedAt = g.now
		}
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
}

func (g *Gateway) tellResult(m stream.Result) {
	if c := g.byID[m.Client]; c != nil && m.Number >= c.firstCommand {
		message := wire.AppendUvarints([]byte{protocol.MsgResult}, m.Number-c.firstCommand, uint64(m.Outcome))
		g.tell(m.Client, notice{message: append(message, m.Data...)})
	}
}
