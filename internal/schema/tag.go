package schema

import (
	"fmt"
	"reflect"
	"strings"
)

// Audience is who gets a field, by its `net` tag.
type Audience uint8

// The audiences.
const (
	Servers Audience = iota // no tag: it travels with the entity and is never sent to a client
	All                     // `net:"all"`
	Owner                   // `net:"owner"`
	Local                   // `net:"local"`: it stays in this process
)

// Delivery is how a field reaches its audience, by the second part of its tag.
type Delivery uint8

// The deliveries. The last three are the ratings of a stream.
const (
	Variable Delivery = iota
	Rated
	EveryChunk
	Keyframes
	WholeState
)

// Streams reports whether the game encodes the field itself.
func (d Delivery) Streams() bool { return d >= EveryChunk }

func parseTag(tag reflect.StructTag) (Audience, Delivery, error) {
	value, tagged := tag.Lookup("net")
	if !tagged {
		return Servers, Variable, nil
	}
	who, how, _ := strings.Cut(value, ",")
	audience := map[string]Audience{"all": All, "owner": Owner, "local": Local}[who]
	delivery, known := map[string]Delivery{"": Variable, "rated": Rated, "stream": EveryChunk, "stream=keyframes": Keyframes, "stream=whole": WholeState}[how]
	if audience == Servers || !known || audience == Local && delivery != Variable {
		return 0, 0, fmt.Errorf(`the tag `+"`net:%q`"+` is unknown; use "all", "owner" or "local", the first two perhaps with ",rated", ",stream", ",stream=keyframes" or ",stream=whole"`, value)
	}
	return audience, delivery, nil
}
