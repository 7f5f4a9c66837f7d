package worker

import (
	"github.com/throng/throng/internal/delta"
)

// largeBytes is the size from which an entity's fields are published and ghosted by their changes.
// Below it, encoding them whole is no dearer than finding out what has changed.
const largeBytes = 256

// largeState is what an entity keeps once any encoding of its fields has been large.
type largeState struct {
	// published has the published fields that are large, by their index. The others are empty here. The publisher owns it.
	published []delta.Value
	// saved belongs to the archive. It is nil until the entity's record is large enough to be saved by its changes.
	saved *savedChanges
}

// enlarge returns an entity's large state, which it makes if there is none. From then on, each commit works out what has changed.
func (e *Entity) enlarge() *largeState {
	rare := e.more()
	if rare.large == nil {
		rare.large = &largeState{}
	}
	return rare.large
}

func (e *Entity) isLarge() bool { return e.rare != nil && e.rare.large != nil }

// largeField returns a published field if it is kept apart from the entity's other published fields, or nil.
func (e *Entity) largeField(i int) *delta.Value {
	if !e.isLarge() || i >= len(e.rare.large.published) {
		return nil
	}
	if v := &e.rare.large.published[i]; v.Size(e.kind.Fields[i].Type) > 0 {
		return v
	}
	return nil
}

// publishedField returns a field as it was last published, given the field's blob in Entity.published.
func (e *Entity) publishedField(i int, blob []byte) []byte {
	if v := e.largeField(i); v != nil {
		return v.Bytes(e.kind.Fields[i].Type)
	}
	return blob
}
