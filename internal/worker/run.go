package worker

import (
	"cmp"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/calls"
)

// run says whose code is running, and why. Every hook and handler has one.
type run struct {
	// logic names the hook or the message, for reports.
	logic string
	// entity is the one whose own code it is. A transaction has members instead, and a hook of the world has neither.
	entity  *Entity
	members []*Entity
	// leadMember gives a transaction its space and its random numbers.
	leadMember *Entity
	// behind is how many ticks ago the run fell due, if that was while its entity was between two workers.
	behind wire.Tick
	caller wire.EntityID
	// call is the one that is being handled, if any.
	call   *calls.Call
	sender wire.ClientID
	input  *stream.Frame
	// hasWholeWorld marks a start hook. No other worker has any entity then, so no query has to wait.
	hasWholeWorld bool
}

// lead returns the entity whose space and random numbers the run has, or nil.
func (r *run) lead() *Entity { return cmp.Or(r.entity, r.leadMember) }

// member returns one of a transaction's entities, or nil.
func (r *run) member(id wire.EntityID) *Entity {
	for _, e := range r.members {
		if e.id == id {
			return e
		}
	}
	return nil
}

// outcome is how a run ended. Only a run that is kept has changed anything.
type outcome uint8

const (
	kept outcome = iota
	// failed is a transaction that has returned an error.
	failed
	panicked
	// postponed says that a query needs ghosts that have not come yet. The run must be repeated on a later tick.
	postponed
	// skipped says that the run did not begin, because its entity's life had ended or its message could not be handled.
	skipped
)

// chance is a random generator and a count of children. The world has one. So has each entity, which hands it on to its
// children, so that they do not depend on which worker made them.
type chance struct {
	seed     uint64
	children uint32
}

// NextRandom steps a SplitMix64 generator, whose whole state is one word.
func NextRandom(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	z := *state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
