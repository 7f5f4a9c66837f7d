package throng

import "github.com/throng/throng/internal/wire"

// Attach has the entity ride another, from where it stands. It then moves and turns with that, and is handed over, held, drawn and
// rewound with it. Both must be in the running transaction. It fails with [ErrCycle] if the entity carries the mount.
func (e *Entity) Attach(mount ID) error { return e.own().Attach(wire.EntityID(mount)) }

// Detach has the entity stand on its own, where it is. So does a teleport, the end of its mount, or its being stored with an account.
func (e *Entity) Detach() { e.own().Detach() }

// Mount returns the entity that this one rides, or 0.
func (e *Entity) Mount() ID { return ID(e.own().Mount()) }

// Body returns the entity's pose on its mount, or with none, in the world. That is the pose which a client predicts, so give it to
// the step function. The entity's own methods are always in the world's terms.
func (e *Entity) Body() Body { return aboard{e} }

type aboard struct{ e *Entity }

func (a aboard) Position() (p Vec3) {
	a.e.own().Aboard(func() { p = a.e.Position() })
	return p
}

func (a aboard) Yaw() (yaw float64) {
	a.e.own().Aboard(func() { yaw = a.e.Yaw() })
	return yaw
}

func (a aboard) Rotation() (q Quat) {
	a.e.own().Aboard(func() { q = a.e.Rotation() })
	return q
}

func (a aboard) SetPosition(p Vec3) { a.e.own().Aboard(func() { a.e.SetPosition(p) }) }

func (a aboard) Move(by Vec3) { a.e.own().Aboard(func() { a.e.Move(by) }) }

func (a aboard) SetYaw(yaw float64) { a.e.own().Aboard(func() { a.e.SetYaw(yaw) }) }

func (a aboard) SetRotation(q Quat) { a.e.own().Aboard(func() { a.e.SetRotation(q) }) }
