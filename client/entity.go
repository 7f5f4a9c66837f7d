package client

import (
	"fmt"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Entity is the client's copy of an entity. After the entity has left, its last values stay readable.
type Entity struct {
	client  *Client
	id      throng.ID
	kind    *schema.Kind
	owned   bool
	space   throng.Space
	mount   *Entity
	entered wire.Tick
	track   pose.Track
	// fields has each field's encoded value. One that this client does not get is empty.
	fields []delta.Value
}

// Pose is where an entity is. Any part that the entity's kind does not send reads as zero, or as the identity rotation.
type Pose struct {
	Position geom.Vec3
	// Velocity is in metres a second.
	Velocity geom.Vec3
	// Yaw is from −π to π.
	Yaw      float64
	Rotation geom.Quat
}

// ID returns the entity's id.
func (e *Entity) ID() throng.ID { return e.id }

// Kind returns the name of the entity's kind.
func (e *Entity) Kind() string { return e.kind.Name }

// Owned reports whether the entity belongs to this client.
func (e *Entity) Owned() bool { return e.owned }

// Space returns the space that the entity is in.
func (e *Entity) Space() throng.Space { return e.space }

// Quiet reports whether the server has stopped sending the entity's movement, so that its last pose stands.
func (e *Entity) Quiet() bool { return e.track.Gap() == 0 }

// Pose returns the pose to draw, as of the last Update.
func (e *Entity) Pose() Pose {
	if e.isPredicted() {
		return e.inWorld(e.client.prediction.pose(), (*Entity).drawnFrame)
	}
	return e.inWorld(e.convert(e.track.Drawn()), (*Entity).drawnFrame)
}

// isPredicted reports whether the entity is the avatar that the client predicts.
func (e *Entity) isPredicted() bool {
	p := e.client.prediction
	return p != nil && p.avatar == e
}

// Shape returns the entity's shape for hit queries, or the zero value if its kind has none.
func (e *Entity) Shape() (shape geom.Shape) {
	if e.kind.Shape != nil {
		shape = *e.kind.Shape
	}
	return shape
}

// DrawnTick returns the server tick that Pose shows. It is earlier than [Client.DrawnTick] for an entity whose
// updates come far apart.
func (e *Entity) DrawnTick() float64 {
	return e.client.DrawnTick() - float64(e.track.Extra())/pose.Fine
}

// Latest returns the newest pose that has arrived, and the server tick on which the entity had that pose.
func (e *Entity) Latest() (Pose, int64) {
	latest := e.track.Latest()
	return e.latest(), int64(latest.Tick)
}

func (e *Entity) latest() Pose {
	return e.inWorld(e.convert(e.track.Latest().Carried(0)), (*Entity).latestFrame)
}

// convert turns a pose in whole steps into one in metres and radians.
func (e *Entity) convert(d pose.Drawn) Pose {
	p := Pose{Position: d.Place(e.kind.Step)}
	if e.kind.Velocity {
		p.Velocity = pose.Vector(d.Velocity, e.kind.Step*float64(e.client.TickRate())/pose.VelocityScale)
	}
	p.Rotation, p.Yaw = d.Turned()
	return p
}

// gets reports whether this client is sent a field.
func (e *Entity) gets(i int) bool { return e.owned || !e.kind.Fields[i].Owner }

func (e *Entity) field(i int) []byte { return e.fields[i].Bytes(e.kind.Fields[i].Type) }

// Field returns a field's value in the form that [Payload.Value] gives, or nil if the client does not get it.
func (e *Entity) Field(name string) any {
	i := schema.Find(e.kind.Fields, name)
	if i < 0 || !e.gets(i) {
		return nil
	}
	return Payload{layout: e.kind.Fields[i].Type, data: e.field(i)}.Value()
}

// Decode sets the struct that v points to from the entity's fields, matched by name. The game's own
// struct will do. Fields that the client does not get become zero. A field whose type differs from the server's is
// an error, unless both are numbers and the value fits.
func (e *Entity) Decode(v any) error {
	to, err := zeroed(v)
	if err != nil {
		return err
	}
	layout := &schema.Type{Sort: schema.Struct, Fields: e.kind.Fields}
	codec, err := e.client.codecs.bind(e.kind, layout, to.Type(), e.kind.Name)
	if err != nil {
		return err
	}
	for i := range e.fields {
		if !e.gets(i) {
			continue
		}
		r := wire.NewReader(e.field(i))
		codec.ReadField(&r, to, i)
		if r.Err() != nil {
			return fmt.Errorf("%s.%s: %w", e.kind.Name, e.kind.Fields[i].Name, r.Err())
		}
	}
	return nil
}
