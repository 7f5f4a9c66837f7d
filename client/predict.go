package client

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxReplay is more inputs than any usable round trip holds.
	maxReplay = 256
	// smoothing is how long a correction takes to show in full.
	smoothing = 100 * time.Millisecond
)

// Predict has the client move its avatar at once, without waiting for the server. step must do to the body and
// the fields what the server does with each input, and is called again for each that follows a correction, so it
// must do nothing else. It gets any action first, with a delta of 0, and then the standing input, each as it was given.
//
// F is a struct of the avatar's fields that step reads or changes, matched by name, or struct{} for none. The result
// points to their predicted values. The avatar's [Entity.Pose] is the predicted one, with corrections smoothed.
func Predict[F any](c *Client, step func(body throng.Body, fields *F, input any, delta float64)) *F {
	fields := new(F)
	c.prediction = &prediction{client: c, fields: reflect.ValueOf(fields).Elem()}
	c.prediction.step = func(input any, delta float64) { step(&c.prediction.body, fields, input, delta) }
	return fields
}

// prediction is the avatar as it will be once the server has run every input made so far.
type prediction struct {
	client *Client
	step   func(input any, delta float64)

	avatar         *Entity
	body, previous body
	fields         reflect.Value
	bound          []boundField
	mask           uint64
	jumps          uint8
	// trim goes with the predicted rotation, for the frame that the avatar gives its riders.
	trim int32

	moves     []move // those that a correction may come for
	firstMove protocol.InputNumber

	// offset is what is drawn less what is predicted, as of correctedAt.
	offset      geom.Vec3
	correctedAt time.Duration
	scratch     []byte
}

type boundField struct {
	index []int
	codec *schema.Codec
}

// adopt starts from what the server has sent of a new avatar. The first correction makes that exact.
func (p *prediction) adopt(e *Entity) (err error) {
	p.avatar = e
	p.bound = nil
	p.mask = 0
	p.moves = nil
	p.offset = geom.Vec3{}
	if e == nil {
		return nil
	}
	p.restart()
	if p.fields.Kind() != reflect.Struct {
		return fmt.Errorf("cannot predict a %v; use a struct of the avatar's fields", p.fields.Type())
	}
	for _, own := range reflect.VisibleFields(p.fields.Type()) {
		if own.IsExported() && !own.Anonymous && schema.Find(e.kind.Fields, own.Name) < 0 {
			return fmt.Errorf("cannot predict %s.%s; the server sends no such field", e.kind.Name, own.Name)
		}
	}
	for i, f := range e.kind.Fields {
		own, found := p.fields.Type().FieldByNameFunc(f.Answers)
		if !found || !own.IsExported() {
			continue
		}
		if i >= 64 {
			return fmt.Errorf("cannot predict %s.%s; only a kind's first 64 sent fields can be", e.kind.Name, f.Name)
		}
		codec, err := schema.Bind(f.Type, own.Type, e.kind.Name+"."+f.Name)
		if err != nil {
			return err
		}
		p.bound = append(p.bound, boundField{own.Index, codec})
		p.mask = p.mask | 1<<i
		_ = codec.Decode(e.fields[i], p.fields.FieldByIndex(own.Index)) // it was checked as it came
	}
	return nil
}

// restart takes the avatar's newest pose, which is on its mount if it has one.
func (p *prediction) restart() {
	update := p.avatar.track.Latest()
	latest := p.avatar.convert(update.Carried(0))
	p.body = body{protocol.Body{Position: latest.Position, Yaw: latest.Yaw, Rotation: latest.Rotation}}
	p.jumps = update.Jumps
	p.previous = p.body
	p.offset = geom.Vec3{}
	p.trim = update.Yaw
}

// retrim does to the trim what the server will. Once the server's rotation has caught up, the server's trim stands.
func (p *prediction) retrim() {
	const sameRotation = 1 - 1e-6
	update := p.avatar.track.Latest()
	sent := p.avatar.convert(update.Carried(0)).Rotation
	if math.Abs(sent.Inverse().Mul(p.body.Rotation()).W) > sameRotation {
		p.trim = update.Yaw
	} else {
		p.trim = pose.Retrim(p.body.Rotation(), p.trim)
	}
}

// advance runs an input, and gives it the check of the outcome.
func (p *prediction) advance(number protocol.InputNumber, m *move) {
	if avatar := p.client.Avatar(); avatar != p.avatar {
		if err := p.adopt(avatar); err != nil {
			_ = p.client.end(err)
		}
	}
	if p.avatar == nil {
		return
	}
	p.run(m)
	if p.avatar.kind.Rotation == "whole" {
		p.retrim()
	}
	p.moves = append(p.moves[max(0, len(p.moves)+1-maxReplay):], *m)
	p.firstMove = number + 1 - protocol.InputNumber(len(p.moves))
	p.scratch = p.scratch[:0]
	for _, f := range p.bound {
		p.scratch = f.codec.Append(p.scratch, p.fields.FieldByIndex(f.index))
	}
	m.Predicted, m.Mask, m.Check = true, p.mask, protocol.Check(p.avatar.kind, uint16(number), &p.body.exact, p.scratch)
}

func (p *prediction) run(m *move) {
	p.previous = p.body
	if m.action != nil {
		p.step(m.action, 0)
	}
	if m.message != nil {
		p.step(m.message, 1/float64(p.client.TickRate()))
	}
}

func (c *Client) readCorrection(r *wire.Reader) {
	m := protocol.Correction{ID: r.EntityID()}
	p := c.prediction
	if p == nil || p.avatar == nil || p.avatar.id != throng.ID(m.ID) {
		r.Rest()
		return
	}
	m.Read(r)
	ran := int(wire.Nearest(uint64(m.Number), 16, int64(p.firstMove)) - int64(p.firstMove))
	if r.Err() != nil || m.Mask != p.mask || ran < 0 || ran >= len(p.moves) || pose.FrameOf(m.Jumps) != pose.FrameOf(p.avatar.track.Latest().Jumps) {
		return
	}
	c.stats.Corrections++
	shown, was, fields := p.pose().Position, p.body.Position(), wire.NewReader(m.Fields)
	for _, f := range p.bound {
		f.codec.Read(&fields, p.fields.FieldByIndex(f.index))
	}
	p.body.exact = m.Body
	p.previous, p.moves, p.firstMove = p.body, slices.Delete(p.moves, 0, ran+1), p.firstMove+protocol.InputNumber(ran+1)
	for i := range p.moves {
		p.run(&p.moves[i])
	}
	// The corrections that follow the first for one surprise change nothing, and must not prolong the smoothing.
	if p.body.Position() != was || m.Jumps != p.jumps {
		p.offset = (geom.Vec3{})
		p.correctedAt = c.now
		if m.Jumps == p.jumps {
			p.offset = shown.Sub(p.pose().Position)
		}
	}
	p.jumps = m.Jumps
}

// pose is part of the way through the last input, so that frames between ticks are smooth.
func (p *prediction) pose() Pose {
	c := p.client
	_, part := math.Modf(c.inputClock)
	step := p.body.Position().Sub(p.previous.Position())
	left := max(0, 1-float64(c.now-p.correctedAt)/float64(smoothing))
	pose := Pose{Position: p.body.Position().Sub(step.Scale(1 - part)).Add(p.offset.Scale(left)), Yaw: p.body.Yaw(), Rotation: p.body.Rotation()}
	if p.avatar.kind.Velocity {
		pose.Velocity = step.Scale(float64(c.TickRate()))
	}
	return pose
}

// Predicted returns the exact pose that the next action will start from on the server. For any entity but a
// predicted avatar, it is the newest that has arrived. A mount counts as where it is drawn.
func (e *Entity) Predicted() Pose {
	p := e.client.prediction
	if p == nil || p.avatar != e {
		return e.latest()
	}
	exact := p.pose()
	exact.Position = p.body.Position()
	return e.carried(exact, (*Entity).drawnFrame)
}
