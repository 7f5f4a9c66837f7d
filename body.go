package throng

// Body is the pose of an entity, from [Entity.Body], or of a client's prediction of its avatar. A function that moves a Body can be
// called from the server's input handler and from the client's step, so that server and client cannot differ.
type Body interface {
	Position() Vec3
	SetPosition(Vec3)
	// Move adds to the position, and turns the body to face that way.
	Move(by Vec3)
	Yaw() float64
	SetYaw(float64)
	Rotation() Quat
	SetRotation(Quat)
}

var _ Body = (*Entity)(nil)
