package gatewaytest

import (
	"slices"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// The kinds of [Schema].
const (
	// Walker has the fields Name, Secret and Score. Secret is for its owner, and Score is rated.
	Walker = iota
	// Radio has one stream, and takes the command from any client that holds it.
	Radio
	// Tower is seen from beyond the world's range.
	Tower
)

// The fields of a Walker.
const (
	Name = iota
	Secret
	Score
)

// The inputs of [Schema]. Jump is an action.
const (
	Steer = iota
	Jump
)

// Schema returns a game in which every field and message is a string, and a step of position is a metre. It has one
// command and one event.
func Schema() *schema.Schema {
	text := &schema.Type{Sort: schema.String}
	fields := []schema.Field{
		{Name: "Name", Type: text},
		{Name: "Secret", Type: text, Owner: true},
		{Name: "Score", Type: text, Delivery: schema.Rated},
	}
	streams := []schema.Stream{{Name: "Sound", Delivery: schema.EveryChunk}}
	return &schema.Schema{
		Game: "test",
		Kinds: []schema.Kind{
			Walker: {Name: "Walker", Axes: "xz", Step: 1, Rotation: "none", Fields: fields, Open: []bool{false}},
			Radio:  {Name: "Radio", Axes: "xz", Step: 1, Rotation: "none", Streams: streams, Open: []bool{true}},
			Tower:  {Name: "Tower", Axes: "xz", Step: 1, Rotation: "none", Range: 1000, Open: []bool{false}},
		},
		Inputs:   []schema.Message{Steer: {Name: "Steer", Type: text}, Jump: {Name: "Jump", Type: text, Action: true}},
		Commands: []schema.Message{{Name: "Say", Type: text}},
		Events:   []schema.Message{{Name: "Shout", Type: text}},
		Classes:  []relevance.Class{{Name: "thing"}},
	}
}

// Value returns the bytes of one of the game's fields.
func Value(text string) []byte { return wire.AppendBlob(nil, text) }

// Fields returns the fields of a snapshot.
func Fields(texts ...string) (blobs []byte) {
	for _, text := range texts {
		blobs = wire.AppendBlob(blobs, Value(text))
	}
	return blobs
}

// Snapshot returns a snapshot of a Walker that stands in the space "town", some metres along the x axis.
func Snapshot(id wire.EntityID, tick wire.Tick, x int32) *stream.Snapshot {
	return &stream.Snapshot{
		Rate:   stream.Rate{ID: id, Priority: relevance.Normal, UpdateInterval: 1},
		Kind:   Walker,
		Space:  "town",
		Update: pose.Update{Tick: tick, Pose: pose.Pose{Position: [3]int32{x}}},
		Fields: Fields("name", "secret", "score"),
	}
}

// Move returns the record of a move to some metres along the x axis.
func Move(id wire.EntityID, x int32) []byte {
	return stream.AppendMove(nil, id, false, &pose.Pose{Position: [3]int32{x}}, &pose.Pose{})
}

// Set returns the record of a change to one of a Walker's fields.
func Set(id wire.EntityID, field int, text string) []byte {
	return stream.Field{ID: id, Index: field, Value: Value(text)}.Append(nil)
}

// Message returns the bytes of one of the game's inputs, commands or events.
func Message(number byte, text string) []byte { return wire.AppendBlob([]byte{number}, text) }

// Text undoes [Message], and returns "" for no message.
func Text(message []byte) string {
	in := wire.NewReader(message)
	in.Byte()
	return in.Text()
}

// View returns a view in which only some workers are live. Every other node up to the highest of them is gone.
func View(membership uint64, workers ...wire.Node) *directory.View {
	view := &directory.View{Version: membership, Membership: membership, Workers: workers, Newest: slices.Max(workers)}
	for _, worker := range workers {
		view.Members = append(view.Members, directory.Member{Node: worker})
	}
	return view
}
