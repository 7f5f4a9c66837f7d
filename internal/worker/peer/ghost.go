package peer

import (
	"encoding/binary"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/wants"
)

// Ghost makes a ghost of an entity on another worker, or brings one up to date.
type Ghost struct {
	ID       wire.EntityID
	Has      GhostParts
	Position geom.Vec3
	Yaw      float64
	Velocity [3]int32

	// The rest is there only if Has says so.

	Rotation geom.Quat
	// Fields are all the entity's carried fields, or with GhostDelta, their change.
	Fields []byte
	// Carried is what the entity has from other builds.
	Carried record.Carried
	Origin  GhostOrigin
	Past    []pose.Update
}

// GhostParts says which parts a Ghost has.
type GhostParts byte

// The parts of a Ghost. GhostAsleep and GhostDelta have no bytes of their own.
const (
	GhostAsleep GhostParts = 1 << iota
	GhostFields
	GhostWhole
	GhostPast
	GhostRotation
	GhostCarried
	GhostDelta
)

// GhostOrigin is what it takes to make a new ghost. A Ghost with GhostWhole has it.
type GhostOrigin struct {
	Generation wire.Generation
	// Kind is the kind's number in the sender's build.
	Kind  uint64
	Owner wire.ClientID
	Space string
	Mount wire.EntityID
}

// Append implements Record.
func (m *Ghost) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(append(b, opGhost), uint64(m.ID))
	b = append(b, byte(m.Has))
	b = wire.AppendFloats(b, m.Position.X, m.Position.Y, m.Position.Z, m.Yaw)
	b = wire.AppendVarints(b, m.Velocity[:]...)
	if m.Has&GhostRotation != 0 {
		b = wire.AppendFloats(b, m.Rotation.X, m.Rotation.Y, m.Rotation.Z, m.Rotation.W)
	}
	if m.Has&GhostFields != 0 {
		b = wire.AppendBlob(b, m.Fields)
	}
	if m.Has&GhostCarried != 0 {
		b = m.Carried.Append(b)
	}
	if m.Has&GhostWhole != 0 {
		b = wire.AppendUvarints(b, uint64(m.Origin.Generation), m.Origin.Kind)
		b = wire.AppendID(b, m.Origin.Owner)
		b = wire.AppendBlob(b, m.Origin.Space)
		b = wire.AppendID(b, m.Origin.Mount)
	}
	if m.Has&GhostPast != 0 {
		b = appendPast(b, m.Past)
	}
	return b
}

// read leaves alone the parts that the record does not have.
func (m *Ghost) read(r *wire.Reader) {
	m.ID = wire.EntityID(r.Uint64())
	m.Has = GhostParts(r.Byte())
	m.Position = geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()}
	m.Yaw = r.Float()
	m.Velocity = [3]int32{int32(r.Varint()), int32(r.Varint()), int32(r.Varint())}
	if m.Has&GhostRotation != 0 {
		m.Rotation = geom.Quat{X: r.Float(), Y: r.Float(), Z: r.Float(), W: r.Float()}
	}
	if m.Has&GhostFields != 0 {
		m.Fields = r.Blob()
	}
	if m.Has&GhostCarried != 0 {
		m.Carried = record.ReadCarried(r)
	}
	if m.Has&GhostWhole != 0 {
		m.Origin = GhostOrigin{Generation: r.Generation(), Kind: r.Uvarint(), Owner: r.ClientID(), Space: r.Text(), Mount: r.EntityID()}
	}
	if m.Has&GhostPast != 0 {
		m.Past = readPast(r, m.Past[:0])
	}
}

// Unghost takes a ghost away, or says which worker its entity has gone to.
type Unghost struct {
	ID         wire.EntityID
	Generation wire.Generation
	// To is the entity's next worker, or 0 if the ghost is to go.
	To        wire.Node
	Despawned bool
}

// Append implements Record.
func (m Unghost) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opUnghost), m.ID)
	b = wire.AppendUvarints(b, uint64(m.Generation), uint64(m.To))
	return wire.AppendBool(b, m.Despawned)
}

// Want asks for ghosts beyond the ghost band, or ends that. Package wants says how it works with the four records below.
type Want struct {
	Subject wants.Subject
	On      bool
}

// Append implements Record.
func (m Want) Append(b []byte) []byte {
	b = m.Subject.Append(append(b, opWant))
	return wire.AppendBool(b, m.On)
}

// Round asks a worker to say when it has sent all the ghosts that are wanted so far, going by a view that is at least as new as View.
type Round struct{ Round, View uint64 }

// Append implements Record.
func (m Round) Append(b []byte) []byte {
	return wire.AppendUvarints(append(b, opRound), m.Round, m.View)
}

// RoundAnswer answers a Round, and names the workers that are to echo it.
type RoundAnswer struct {
	Round  uint64
	Echoes []wire.Node
}

// Append implements Record.
func (m RoundAnswer) Append(b []byte) []byte {
	b = wire.AppendUvarints(append(b, opRoundAnswer), m.Round)
	return appendNodes(b, m.Echoes)
}

// PleaseEcho follows a handover that has not been accepted. It asks for an Echo to be sent to a third worker.
type PleaseEcho struct {
	To    wire.Node
	Round uint64
}

// Append implements Record.
func (m PleaseEcho) Append(b []byte) []byte {
	return wire.AppendUvarints(append(b, opPleaseEcho), uint64(m.To), m.Round)
}

// Echo says that the sender has all that another worker had handed it when that worker answered a round.
type Echo struct {
	OnBehalfOf wire.Node
	Round      uint64
}

// Append implements Record.
func (m Echo) Append(b []byte) []byte {
	return wire.AppendUvarints(append(b, opEcho), uint64(m.OnBehalfOf), m.Round)
}
