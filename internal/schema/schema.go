// Package schema describes a game's kinds and messages, and turns their Go values into bytes and back.
// Reflection builds each plan once, at start-up. Values are matched to Go types by field name, so a
// reader whose struct differs gets the right values or an error. It knows nothing of entities' lives.
package schema

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/relevance"
)

// Schema is what a client must know to read a world. It is sent as JSON.
type Schema struct {
	Game  string `json:"game"`
	Kinds []Kind `json:"kinds"`
	// Inputs and Commands go from client to server, and Events the other way. Each is numbered by its place.
	Inputs   []Message `json:"inputs"`
	Commands []Message `json:"commands"`
	Events   []Message `json:"events"`

	// Data is what the game has shared, by name.
	Data map[string]json.RawMessage `json:"data,omitempty"`

	// Classes are what budgets count. Clients are not told.
	Classes []relevance.Class `json:"-"`
}

// Kind is the part of a kind of entity that leaves its worker.
type Kind struct {
	Name string `json:"name"`
	// Axes holds those of the letters x, y and z that are sent, and Step their precision in metres.
	Axes string  `json:"axes"`
	Step float64 `json:"step"`
	// Rotation is "none", "yaw" or "whole".
	Rotation string `json:"rotation"`
	// Velocity says that clients may read the kind's velocity.
	Velocity bool `json:"velocity"`
	// Fields are the replicated fields, numbered by their place.
	Fields  []Field  `json:"fields"`
	Streams []Stream `json:"streams,omitempty"`
	// Shape is nil for a kind that cannot be hit.
	Shape *geom.Shape `json:"shape,omitempty"`

	// Range is the kind's own range, or 0 for the world's. Clients are not told.
	Range float64 `json:"-"`
	// Steered says that the kind handles input.
	Steered bool `json:"-"`
	// Open says, for each command, whether any holder may send it.
	Open []bool `json:"-"`
	// Class is an index into the schema's classes.
	Class int `json:"-"`
	// HasStanding and HasTraits say which values gateways get after the Fields, in that order.
	HasStanding bool `json:"-"`
	HasTraits   bool `json:"-"`
}

// Stream is a field that the game encodes itself. Streams are numbered by their place.
type Stream struct {
	Name     string   `json:"name"`
	Owner    bool     `json:"owner,omitempty"`
	Delivery Delivery `json:"-"`
}

// IsOpen reports whether any holder may send the kind a command, given its bytes.
func (k *Kind) IsOpen(command []byte) bool {
	number, _ := binary.Uvarint(command)
	return number < uint64(len(k.Open)) && k.Open[number]
}

// Sight returns the distance at which the kind is seen, given the world's range.
func (k *Kind) Sight(worldRange float64) float64 {
	if k.Range > 0 {
		return k.Range
	}
	return worldRange
}

// Message is an input, a command or an event.
type Message struct {
	Name  string `json:"name"`
	Type  *Type  `json:"type"`
	Reply *Type  `json:"reply,omitempty"`
	// Action marks an input that is sent once, and cannot stand.
	Action bool `json:"action,omitempty"`
}

// Field is a named part of a kind or a struct.
type Field struct {
	Name string `json:"name"`
	Type *Type  `json:"type"`
	// Owner keeps a kind's field from every client but its owner.
	Owner    bool     `json:"owner,omitempty"`
	Delivery Delivery `json:"-"`
	History
}

// Validate refuses a schema, such as one from the network, that the codecs cannot work from.
func (s *Schema) Validate() error {
	var errs []error
	for _, k := range s.Kinds {
		if !(k.Step > 0) || math.IsInf(k.Step, 0) {
			errs = append(errs, fmt.Errorf("kind %q has a step of %v", k.Name, k.Step))
		}
		for _, f := range k.Fields {
			errs = append(errs, f.Type.validate(0))
		}
	}
	for _, messages := range [][]Message{s.Inputs, s.Commands, s.Events} {
		for _, m := range messages {
			errs = append(errs, m.Type.validate(0))
			if m.Reply != nil {
				errs = append(errs, m.Reply.validate(0))
			}
		}
	}
	return errors.Join(errs...)
}
