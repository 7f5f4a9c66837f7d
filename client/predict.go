package client

import (
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
)

const (
	// maxReplay is the most inputs that are kept to run again after a correction. No usable round trip holds as many.
	maxReplay = 256
	// smoothing is how long a correction takes to show in full.
	smoothing = 100 * time.Millisecond
)

// Predict turns on client-side prediction: the client moves its avatar at once, without waiting for the server.
//
// step must do to the body and the fields what the server does with each input. After a correction, step is called again
// for each later input, so it must have no other effect. On each tick it gets any action first, with a delta of 0, and then
// the standing input. Each has the type that was passed to [Client.Act] or [Client.SetInput].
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

	avatar   *Entity
	body     body          // The pose after the last input.
	previous body          // The pose before the last input.
	fields   reflect.Value // The game's struct of predicted fields.
	bound    []boundField
	mask     uint64 // A bit for each of the kind's fields that is predicted.
	jumps    uint8  // The avatar's counter of teleports, as the server last gave it.
	// trim and the predicted rotation together give the heading of the frame that the avatar's riders are in.
	trim int32

	history      []tickInput          // The inputs that a correction may yet come for.
	historyStart protocol.InputNumber // The number of history[0].

	// offset is the drawn position less the predicted position, as of correctedAt. It fades to nothing.
	offset      geom.Vec3
	correctedAt time.Duration
	scratch     []byte
}

// boundField is a field of the game's struct that is matched to one of the avatar's.
type boundField struct {
	index []int
	codec *schema.Codec
}

// adopt starts from what the server has sent of a new avatar. The first correction makes the prediction exact.
func (p *prediction) adopt(e *Entity) error {
	p.avatar = e
	p.bound = nil
	p.mask = 0
	p.history = nil
	p.offset = geom.Vec3{}
	if e == nil {
		return nil
	}
	p.restart()
	return p.bindFields(e)
}

// bindFields matches the game's struct to the avatar's fields, and fills the struct from them.
func (p *prediction) bindFields(e *Entity) error {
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
		p.bound = append(p.bound, boundField{index: own.Index, codec: codec})
		p.mask |= 1 << i
		_ = codec.Decode(e.field(i), p.fields.FieldByIndex(own.Index)) // The value was checked when it arrived.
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

// advance runs an input, and adds to the input a check by which the server can tell whether the outcome was right.
func (p *prediction) advance(number protocol.InputNumber, m *tickInput) {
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
	excess := max(0, len(p.history)+1-maxReplay)
	p.history = append(p.history[excess:], *m)
	p.historyStart = number + 1 - protocol.InputNumber(len(p.history))
	p.scratch = p.scratch[:0]
	for _, f := range p.bound {
		p.scratch = f.codec.Append(p.scratch, p.fields.FieldByIndex(f.index))
	}
	m.Predicted = true
	m.Mask = p.mask
	m.Check = protocol.Check(p.avatar.kind, uint16(number), &p.body.exact, p.scratch)
}

func (p *prediction) run(m *tickInput) {
	p.previous = p.body
	if m.action != nil {
		p.step(m.action, 0)
	}
	if m.message != nil {
		p.step(m.message, 1/float64(p.client.TickRate()))
	}
}

// pose returns the pose to draw. It is part of the way through the last input, so that frames between ticks are smooth.
func (p *prediction) pose() Pose {
	c := p.client
	_, part := math.Modf(c.inputClock)
	step := p.body.Position().Sub(p.previous.Position())
	position := p.body.Position().Sub(step.Scale(1 - part))
	offsetLeft := max(0, 1-float64(c.now-p.correctedAt)/float64(smoothing))
	position = position.Add(p.offset.Scale(offsetLeft))
	drawn := Pose{Position: position, Yaw: p.body.Yaw(), Rotation: p.body.Rotation()}
	if p.avatar.kind.Velocity {
		drawn.Velocity = step.Scale(float64(c.TickRate()))
	}
	return drawn
}

// Predicted returns the exact pose that the next action will start from on the server. For any entity but a
// predicted avatar, it returns the newest pose that has arrived. A predicted rider is placed on its mount as the mount is drawn.
func (e *Entity) Predicted() Pose {
	if !e.isPredicted() {
		return e.latest()
	}
	p := e.client.prediction
	exact := p.pose()
	exact.Position = p.body.Position()
	return e.inWorld(exact, (*Entity).drawnFrame)
}
