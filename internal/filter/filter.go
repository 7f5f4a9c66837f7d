// Package filter is how a gateway calls the one piece of game code that it runs: the function that hides
// and pins entities. It also describes the streams that tell of other entities, and so must obey
// that function. It holds no state.
package filter

import (
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// Filter is a game's filter, with the type of its traits hidden.
type Filter struct {
	// Decode turns the bytes of an entity's traits into a value that is never changed.
	Decode func(data []byte) any
	Judge  func(viewer, entity *Subject) relevance.Verdict
	// NewSplitter returns a splitter for one of an entity's streams, or nil if that tells of no other entity. The kind and
	// the stream are indexes in the schema.
	NewSplitter func(kind, stream int, id wire.EntityID) Splitter
}

// Subject is one side of the question. Traits is nil for one that has none.
type Subject struct {
	ID           wire.EntityID
	Kind, Space  string
	Owner        wire.ClientID
	Position     geom.Vec3
	Party, Guild uint64
	Traits       any
}
