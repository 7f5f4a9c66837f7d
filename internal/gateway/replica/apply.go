package replica

import (
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Apply reads and applies a worker's records for as long as they are about ticks or entities. It leaves any other record
// unread. latest is the newest tick that the worker has told of, which Apply keeps up to date. A corrupt record makes the
// reader fail.
func (r *Replica) Apply(worker wire.Node, latest *stream.Tick, in *wire.Reader) {
	for in.Len() > 0 {
		rest := in.Peek()
		switch op := stream.Op(rest[0]); op {
		case stream.OpTick:
			in.Byte()
			latest.Read(in)
			if latest.Tick > r.frame.Tick {
				r.frame.Tick = latest.Tick
				r.frame.UTC = latest.UTC
			}
		case stream.OpSnapshot:
			in.Byte()
			if m, known := r.readSnapshot(worker, in); known {
				r.beginStay(worker, latest.Tick, &m, rest[:len(rest)-in.Len()])
			}
		case stream.OpFlatMove, stream.OpMove, stream.OpRate, stream.OpField, stream.OpChunk, stream.OpDrop, stream.OpHanded, stream.OpEvent:
			in.Byte()
			peek := *in
			id := stream.ReadID(&peek)
			at, early := r.route(worker, id)
			r.applyToEntity(worker, op, in, at, latest.Tick)
			if early != nil {
				early.add(latest.Tick, rest[:len(rest)-in.Len()])
			} else if op == stream.OpHanded && len(r.stays) > 0 {
				r.startStays(id)
			}
		default:
			return
		}
	}
}

// applyToEntity reads a record, and applies it unless at is 0.
func (r *Replica) applyToEntity(worker wire.Node, op stream.Op, in *wire.Reader, at Ref, tick wire.Tick) {
	e := r.frame.Entities[at]
	switch op {
	case stream.OpFlatMove, stream.OpMove:
		m := stream.Move{ID: stream.ReadID(in)}
		if e != nil {
			m.Pose = e.Raw
		}
		m.Read(in, op)
		if e != nil {
			r.move(at, &pose.Update{Tick: tick, Pose: m.Pose}, m.Final)
		}
	case stream.OpRate:
		var m stream.Rate
		m.Read(in)
		if e != nil {
			r.setRate(at, m)
		}
	case stream.OpField:
		var m stream.Field
		m.Read(in)
		switch {
		case e == nil:
		case !m.IsDelta:
			r.setField(worker, at, m.Index, m.Value)
		default:
			if err := r.patchField(at, &m); err != nil {
				in.Fail(err)
			}
		}
	case stream.OpChunk:
		var m stream.Chunk
		m.Read(in)
		if e != nil && m.Index < len(e.Streams) {
			r.takeChunk(at, &m)
		}
	case stream.OpDrop:
		stream.ReadID(in)
		if e != nil {
			r.mark(at, Gone)
		}
	case stream.OpHanded:
		var m stream.Handed
		m.Read(in)
		if e != nil {
			r.handOver(e, m)
		}
	default:
		r.readEvent(worker, in, at)
	}
}
