package gateway

import (
	"math"
	"strings"
	"unique"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// applySnapshot adds an entity. One that is known is brought up to date instead, so its clients see no break.
func (g *Gateway) applySnapshot(worker wire.Node, m *stream.Snapshot) {
	at, in := g.index[m.ID], unique.Make(m.Space)
	if at == 0 {
		kind := &g.config.Schema.Kinds[m.Kind]
		e := &entity{id: m.ID, kind: kind, number: m.Kind, owner: m.Owner, fields: make([]field, len(kind.Fields)), feeds: make([]feed, len(kind.Streams)), member: -1}
		for axis, name := range "xyz" {
			e.axes[axis] = strings.ContainsRune(kind.Axes, name)
		}
		g.addSplitters(e)
		at = g.add(e)
		g.places[at] = place{id: m.ID, space: in, sight: kind.Sight(g.settings.Interest.Range), class: uint16(kind.Class), priority: m.Priority}
		g.uncounted = append(g.uncounted, at)
		g.motions[at] = motion{tick: -1, phase: m.Phase}
		if c := g.byID[m.Owner]; c != nil {
			c.gained = append(c.gained, at)
			c.owns = append(c.owns, at)
		}
		if g.following[m.ID] > 0 {
			g.mark(at, stirred)
		}
	}
	e := g.entities[at]
	if e.owner != m.Owner {
		g.reown(at, m.Owner)
	}
	if e.rides != m.Mount || pose.FrameOf(e.raw.Jumps) != pose.FrameOf(m.Update.Jumps) {
		e.rides = m.Mount
		g.places[at].frame++
		g.mark(at, respaced|stirred)
	}
	if e.rides != 0 && !e.listed {
		e.listed, g.riders = true, append(g.riders, rider{at, e})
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
	for i := 0; fields.Len() > 0 && fields.Err() == nil; i++ {
		g.setField(worker, at, i, fields.Blob())
	}
	if g.dialects[worker] != nil {
		g.zeroMissing(at)
	}
	// The inputs that a crash has undone are not run again.
	next := uint64(0)
	if m.From == 0 {
		next = math.MaxUint64
	}
	if moved := e.worker != worker || e.sender != 0 || e.generation != m.Generation; moved {
		e.worker = worker
		e.sender = 0
		e.generation = m.Generation
		g.resendInputs(e, next)
	}
}

func (g *Gateway) setRate(at ref, m stream.Rate) {
	if at == 0 {
		return
	}
	p := &g.places[at]
	if p.priority != m.Priority {
		g.mark(at, stirred)
	}
	p.priority = m.Priority
	p.updateInterval = m.UpdateInterval
	g.mark(at, rerated)
}

// locate notes where an entity is in the world.
func (g *Gateway) locate(at ref, position geom.Vec3) {
	p := &g.places[at]
	key := cellKey{p.space, stream.Wide}
	p.position = position
	if g.entities[at].kind.Range <= g.wideBeyond {
		key.cell = stream.CellAt(position)
	}
	g.file(at, key)
}

func (g *Gateway) move(at ref, u *pose.Update, isFinal bool) {
	e := g.entities[at]
	m := &g.motions[at]
	first := m.tick < 0
	if !first && u.Jumps != e.raw.Jumps {
		g.mark(at, sudden)
	}
	e.raw = u.Pose
	if e.rides == 0 {
		g.locate(at, pose.Vector(u.Position, e.kind.Step))
	}
	for axis, sent := range e.axes {
		if !sent {
			u.Position[axis] = 0
			u.Velocity[axis] = 0
		}
	}
	// A move that is too small to show, or is along an axis that is not sent, says nothing new.
	if u.Tick < m.tick || !first && e.history.Latest().Pose == u.Pose && (u.Tick == m.tick || u.Still() && !isFinal) {
		return
	}
	e.history.Add(u, historyTicks, pose.Baselines)
	if g.news[at]&moved == 0 {
		m.previous = m.tick
	}
	// Half a unit comes off, or rounding could push a speed that is exactly at a limit over it.
	speed := (pose.Vector(u.Velocity, 1).Length() - 0.5) * e.kind.Step / pose.VelocityScale * float64(g.settings.TickRate)
	m.tick, m.speedCap = u.Tick, uint16(g.settings.Interest.SpeedCap(speed, g.settings.TickRate))
	g.mark(at, moved)
	if isFinal {
		g.mark(at, final)
	}
}
