package gateway

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unique"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Apply takes the records of one or more whole ticks from the worker. An error means that they are corrupt.
func (g *Gateway) Apply(records []byte) error {
	r := wire.NewReader(records)
	for r.Len() > 0 {
		switch op := stream.Op(r.Byte()); op {
		case stream.OpFlatMove, stream.OpMove:
			if at := g.known(&r, stream.ReadID(&r)); at != 0 {
				m := stream.Move{Pose: g.entities[at].raw}
				m.Read(&r, op)
				g.move(at, &pose.Update{Tick: g.tick, Pose: m.Pose}, m.Final)
			}
		case stream.OpTick:
			var m stream.Tick
			m.Read(&r)
			g.tick, g.utc, g.ticking = m.Tick, m.UTC, true
		case stream.OpSnapshot:
			var m stream.Snapshot
			if m.Read(&r, len(g.config.Schema.Kinds)); r.Err() == nil {
				g.applySnapshot(&m)
			}
		case stream.OpRate, stream.OpField, stream.OpDrop, stream.OpEvent:
			g.applyToEntity(op, &r)
		default:
			g.applyToClient(op, &r)
		}
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("the stream from the worker: %w", err)
	}
	return nil
}

func (g *Gateway) known(r *wire.Reader, id wire.EntityID) ref {
	at := g.index[id]
	if at == 0 {
		r.Fail(fmt.Errorf("entity %d was never introduced", id))
	}
	return at
}

func (g *Gateway) applyToEntity(op stream.Op, r *wire.Reader) {
	switch op {
	case stream.OpRate:
		var m stream.Rate
		m.Read(r)
		g.setRate(g.known(r, m.ID), m)
	case stream.OpField:
		var m stream.Field
		m.Read(r)
		if at := g.known(r, m.ID); at != 0 && m.Index < len(g.entities[at].fields) {
			g.setField(at, m.Index, m.Value)
		}
	case stream.OpDrop:
		if at := g.known(r, stream.ReadID(r)); at != 0 {
			g.mark(at, gone)
		}
	default:
		var m stream.Event
		m.Read(r)
		switch {
		case m.ID == 0:
			g.tell(m.To, notice{message: append([]byte{protocol.MsgNotice}, m.Message...)})
		case m.To == 0:
			g.events = append(g.events, notice{entity: g.known(r, m.ID), message: bytes.Clone(m.Message)})
		default:
			g.tell(m.To, notice{entity: g.known(r, m.ID), message: bytes.Clone(m.Message)})
		}
	}
}

// applyToClient ignores records for a client that has gone, which the worker may not know yet.
func (g *Gateway) applyToClient(op stream.Op, r *wire.Reader) {
	switch op {
	case stream.OpAvatar:
		var m stream.Avatar
		if m.Read(r); g.byID[m.Client] != nil {
			c := g.byID[m.Client]
			c.avatar, c.displaced = m.ID, true
			g.tell(c.id, notice{message: wire.AppendID([]byte{protocol.MsgAvatar}, m.ID)})
		}
	case stream.OpFocus:
		var m stream.Focus
		if m.Read(r); g.byID[m.Client] != nil {
			g.byID[m.Client].setPoints(unique.Make(m.Space), m.Points, &g.settings.Interest)
		}
	case stream.OpResult:
		var m stream.Result
		m.Read(r)
		g.tellResult(m)
	case stream.OpKick:
		var m stream.Kick
		if m.Read(r); g.byID[m.Client] != nil && g.byID[m.Client].kicked == nil {
			g.byID[m.Client].kicked, g.byID[m.Client].kickedAt = &closing{"kicked", m.Reason}, g.now
		}
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
}

func (g *Gateway) tellResult(m stream.Result) {
	message := wire.AppendBool(binary.AppendUvarint([]byte{protocol.MsgResult}, m.Number), m.Refused)
	g.tell(m.Client, notice{message: append(message, m.Data...)})
}

// applySnapshot adds an entity. One that is known, even if dropped since the last Step, is brought up
// to date instead, so that no client ever has two copies.
func (g *Gateway) applySnapshot(m *stream.Snapshot) {
	at, in := g.index[m.ID], unique.Make(m.Space)
	if at == 0 {
		kind := &g.config.Schema.Kinds[m.Kind]
		e := &entity{id: m.ID, kind: kind, number: m.Kind, owner: m.Owner, fields: make([]field, len(kind.Fields)), member: -1}
		for axis, name := range "xyz" {
			e.axes[axis] = strings.ContainsRune(kind.Axes, name)
		}
		at = g.add(e)
		g.places[at] = place{space: in, sight: kind.Sight(g.settings.Interest.Range)}
		g.motions[at] = motion{tick: -1, phase: m.Phase}
		if c := g.byID[m.Owner]; c != nil {
			c.gained = append(c.gained, at)
		}
	}
	if g.places[at].space != in {
		g.places[at].space = in
		g.mark(at, respaced)
	}
	if m.Sudden {
		g.mark(at, sudden)
	}
	g.setRate(at, m.Rate)
	g.move(at, &m.Update, true)
	fields := wire.NewReader(m.Fields)
	for i := range g.entities[at].fields {
		g.setField(at, i, fields.Blob())
	}
	g.news[at] = g.news[at]&^gone | rerated
}

func (g *Gateway) setRate(at ref, m stream.Rate) {
	if at != 0 {
		g.places[at].priority, g.places[at].updateInterval = m.Priority, m.UpdateInterval
		g.mark(at, rerated)
	}
}

func (g *Gateway) move(at ref, u *pose.Update, isFinal bool) {
	e, p, m := g.entities[at], &g.places[at], &g.motions[at]
	first := m.tick < 0
	if !first && u.Jumps != e.raw.Jumps {
		g.mark(at, sudden)
	}
	e.raw, p.position = u.Pose, pose.Vector(u.Position, e.kind.Step)
	key := cellKey{p.space, stream.Wide}
	if p.sight <= g.settings.Interest.Range {
		key.cell = stream.CellAt(p.position)
	}
	g.file(at, key)

	for axis, sent := range e.axes {
		if !sent {
			u.Position[axis], u.Velocity[axis] = 0, 0
		}
	}
	// A move that is too small to show, or is along an axis that is not sent, says nothing new.
	if !first && e.history.latest().Pose == u.Pose && (u.Tick == m.tick || u.Still() && !isFinal) {
		return
	}
	e.history.add(u)
	if g.news[at]&moved == 0 {
		m.previous = m.tick
	}
	// Half a unit comes off, or rounding could push a speed that is exactly at a limit over it.
	speed := (pose.Vector(u.Velocity, 1).Length() - 0.5) * e.kind.Step / pose.VelocityScale * float64(g.settings.TickRate)
	m.tick, m.speedCap = u.Tick, uint16(g.settings.Interest.SpeedCap(speed, g.settings.TickRate))
	if g.mark(at, moved); isFinal {
		g.mark(at, final)
	}
}

func (g *Gateway) setField(at ref, i int, value []byte) {
	e := g.entities[at]
	f, t := &e.fields[i], e.kind.Fields[i].Type
	if bytes.Equal(f.value, value) {
		return
	}
	if t.Sort == schema.Map && f.value != nil {
		f.delta = t.Diff(f.value, value)
	}
	g.version++
	f.value, f.version, f.before = append(f.value[:0], value...), g.version, f.version
	g.mark(at, changed)
}
