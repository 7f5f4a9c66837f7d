package pose

import "github.com/throng/throng/internal/wire"

// Fine is how many parts drawing cuts a tick, a step and a unit of angle into.
const Fine = 256

// Time is a moment or a span of server time, in 1/Fine ticks.
type Time int64

// At returns the time at which a tick falls.
func At(tick wire.Tick) Time { return Time(tick) * Fine }

// Drawn is a pose between updates. Position, Yaw and Rotation are in 1/Fine of a Pose's units.
type Drawn struct {
	Position [3]int64
	Yaw      int64
	Rotation [4]int64
	Velocity [3]int32
	Jumps    uint8
}

// Carried returns p moved along its velocity for a span, which may be negative.
func (p *Pose) Carried(span Time) Drawn {
	d := Drawn{Yaw: int64(p.Yaw) * Fine, Velocity: p.Velocity, Jumps: p.Jumps}
	for i, v := range p.Velocity {
		d.Position[i] = int64(p.Position[i])*Fine + int64(v)*int64(span)/VelocityScale
	}
	for i, v := range p.Rotation {
		d.Rotation[i] = int64(v) * Fine
	}
	return d
}

// Between returns the pose at a time from a's tick up to b's.
func Between(a, b *Update, at Time) Drawn {
	ticks := int64(b.Tick - a.Tick)
	if a.Still() {
		ticks = min(ticks, travelTicks(&a.Pose, &b.Pose))
	}
	elapsed := max(0, int64(at-At(b.Tick))+ticks*Fine)
	d := a.Carried(0)
	if elapsed == 0 {
		return d
	}
	for i := range d.Position {
		d.Position[i] += (int64(b.Position[i]) - int64(a.Position[i])) * elapsed / ticks
	}
	for i, v := range aligned(b.Rotation, a.Rotation) {
		d.Rotation[i] += (int64(v) - int64(a.Rotation[i])) * elapsed / ticks
	}
	d.Yaw += int64(shortArc(b.Yaw-a.Yaw, Turn)) * elapsed / ticks
	if !b.Still() {
		d.Velocity = b.Velocity
	}
	return d
}

// travelTicks estimates how long before b an entity left its rest at a, which may have lasted hours.
func travelTicks(a, b *Pose) int64 {
	var distance, speed int64
	for i, v := range b.Velocity {
		distance += abs(int64(b.Position[i]) - int64(a.Position[i]))
		speed += abs(int64(v))
	}
	if speed == 0 {
		return turnTicks
	}
	return max(1, (distance*VelocityScale+speed/2)/speed)
}

// turnTicks is the most that a move with no velocity, such as a turn on the spot, is spread over.
const turnTicks = 12

func abs(v int64) int64 { return max(v, -v) }
