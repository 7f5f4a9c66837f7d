package throng

import "github.com/throng/throng/internal/wire"

// Attach has the entity ride a mount, from where it stands. The rider then moves and turns with the mount, and is handed over, held, drawn and
// rewound with it. Both must be members of the running transaction. Attach fails with [ErrCycle] if the entity carries the mount.
func (e *Entity) Attach(mount ID) error { return e.own().Attach(wire.EntityID(mount)) }

// Detach has the entity stand on its own, where it is. A rider is also detached when it teleports, when its mount despawns,
// and when it is stored with an account.
func (e *Entity) Detach() { e.own().Detach() }

// Mount returns the entity that this one rides, or 0.
func (e *Entity) Mount() ID { return ID(e.own().Mount()) }

// Body returns the entity's pose relative to its mount, or its pose in the world if it has no mount. That is the pose which a client
// predicts, so give it to the step function. The entity's own methods always use world coordinates.
func (e *Entity) Body() Body { return aboard{e} }

// aboard is the [Body] that works in the frame of an entity's mount.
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
