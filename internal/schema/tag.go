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

// The words of a `net` tag, before and after its comma.
var (
	audienceByWord = map[string]Audience{"all": All, "owner": Owner, "local": Local}
	deliveryByWord = map[string]Delivery{
		"":                 Variable,
		"rated":            Rated,
		"stream":           EveryChunk,
		"stream=keyframes": Keyframes,
		"stream=whole":     WholeState,
	}
)

func parseTag(tag reflect.StructTag) (Audience, Delivery, error) {
	value, tagged := tag.Lookup("net")
	if !tagged {
		return Servers, Variable, nil
	}
	who, how, _ := strings.Cut(value, ",")
	audience, knownAudience := audienceByWord[who]
	delivery, knownDelivery := deliveryByWord[how]
	deliversLocal := audience == Local && delivery != Variable
	if !knownAudience || !knownDelivery || deliversLocal {
		return 0, 0, fmt.Errorf(`the tag `+"`net:%q`"+` is unknown; use "all", "owner" or "local", the first two perhaps with ",rated", ",stream", ",stream=keyframes" or ",stream=whole"`, value)
	}
	return audience, delivery, nil
}
