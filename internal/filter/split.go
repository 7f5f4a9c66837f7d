package filter

import "github.com/throng/throng/internal/wire"

// Splitter reads a stream whose changes may tell of entities other than its own. It belongs to one stream of one
// entity on one gateway, and gets each change once, in order. A keyframe must tell of no other entity.
type Splitter interface {
	// Split appends the parts of a change, which may share its memory. now is the gateway's tick.
	Split(parts []Part, change []byte, now wire.Tick) []Part
}

// Part is one message in a stream's change, in each form that a client may need.
type Part struct {
	Data []byte
	// Subject is the other entity that the part tells of. If it is 0, every client gets Data, and the rest is unused.
	Subject wire.EntityID
	// Since is the earliest tick at which the part may show its subject.
	Since wire.Tick
	// Standalone is set if Data builds on the last part that had a subject. It says the same to a client that lacks that part.
	Standalone []byte
	// Withheld is for a client from which the subject is hidden, and WithheldFromOwner for such a client that owns the stream's entity.
	Withheld, WithheldFromOwner []byte
}
