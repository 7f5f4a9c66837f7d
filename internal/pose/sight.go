package pose

import (
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Sight is all that a drawn pose is made from, besides the updates that it names. With it, a server can draw
// exactly what a client did.
type Sight struct {
	// Time is the server time that is shown.
	Time Time
	// The pose lies between the updates of From and To. If those ticks are the same, the pose is carried on from that update for Span.
	From, To wire.Tick
	Span     Time
	// Offset is the error in position and yaw that is being blended away.
	Offset [4]int64
}

// Draw returns the pose, given the two updates.
func (s *Sight) Draw(from, to *Update) (d Drawn) {
	if s.From == s.To {
		d = from.Carried(s.Span)
	} else {
		d = Between(from, to, s.Time)
	}
	for i := range d.Position {
		d.Position[i] += s.Offset[i]
	}
	d.Yaw += s.Offset[3]
	return d
}

// Place returns the position in metres, for a kind with the given step.
func (d *Drawn) Place(step float64) geom.Vec3 { return Vector(d.Position, step/Fine) }

// Turned returns the whole rotation, and the heading from −π to π.
func (d *Drawn) Turned() (geom.Quat, float64) {
	if r := d.Rotation; r != [4]int64{} {
		q := geom.Quat{X: float64(r[0]), Y: float64(r[1]), Z: float64(r[2]), W: float64(r[3])}.Unit()
		return q, q.Yaw()
	}
	yaw := math.Remainder(float64(d.Yaw)*2*math.Pi/(Turn*Fine), 2*math.Pi)
	return geom.FromYaw(yaw), yaw
}
