package feed

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// This file is about the entities that belong to a feed's client. The client always holds those, with their owner's fields.

// Gain adds a new entity to the client's own.
func (f *Feed) Gain(at replica.Ref) {
	f.owns = append(f.owns, at)
	f.gained = append(f.gained, at)
}

// GainFromOther makes an entity the client's own. If the client holds it, it leaves and enters again with the owner's fields.
func (f *Feed) GainFromOther(at replica.Ref) {
	f.Gain(at)
	f.reowned = append(f.reowned, at)
}

// LoseToOther takes an entity from the client's own. It leaves, and may enter again without the owner's fields.
func (f *Feed) LoseToOther(at replica.Ref) {
	isLost := func(own replica.Ref) bool { return own == at }
	f.owns = slices.DeleteFunc(f.owns, isLost)
	f.gained = slices.DeleteFunc(f.gained, isLost)
	f.reowned = append(f.reowned, at)
}

// Reclaim replaces the client's own entities, for a session that has come from another gateway. Which is the oldest is not
// known, so the avatar that it had there goes first, and the others in the order of their ids.
func (f *Feed) Reclaim(owned []replica.Ref, avatar wire.EntityID) {
	order := func(at replica.Ref) wire.EntityID {
		if id := f.config.Frame.Entities[at].ID; id != avatar {
			return id
		}
		return 0
	}
	f.owns = slices.SortedFunc(slices.Values(owned), func(a, b replica.Ref) int { return cmp.Compare(order(a), order(b)) })
	f.gained = slices.Clone(f.owns)
}

// OwnsAny reports whether the client has any entity.
func (f *Feed) OwnsAny() bool { return len(f.owns) > 0 }

// PickAvatar forgets those of the client's entities that are gone, and so must be called in every Step. Of the rest it
// returns the game's choice, or else the oldest that handles input, or else the oldest.
func (f *Feed) PickAvatar(chosen wire.EntityID) wire.EntityID {
	frame := f.config.Frame
	f.owns = slices.DeleteFunc(f.owns, frame.IsGone)
	if len(f.owns) == 0 {
		return 0
	}
	if chosen != 0 && slices.Contains(f.owns, frame.Index[chosen]) {
		return chosen
	}
	for _, at := range f.owns {
		if e := frame.Entities[at]; e.Kind.Steered {
			return e.ID
		}
	}
	return frame.Entities[f.owns[0]].ID
}

// dropReowned has each entity that the client has been given or has lost leave, with its riders. They come back with it too.
func (l *Lane) dropReowned(f *Feed) {
	for _, at := range f.reowned {
		for _, member := range slices.Backward(l.frame.CrewOf(at)) {
			if !f.holds(member) || !l.frame.Bears(at, member) {
				continue
			}
			if l.frame.Entities[member].Owner == f.client {
				f.gained = append(f.gained, member)
			}
			i := f.slotOf(member)
			l.flush(f, i)
			f.slots[i].flags |= hidden
			l.leave(f, i)
		}
		f.nextFullDecision = 0
	}
	f.reowned = f.reowned[:0]
}

// admitOwn lets in the entities that the client has gained. One whose mount has yet to come waits for it.
func (l *Lane) admitOwn(f *Feed) {
	waiting := f.gained[:0]
	for _, at := range f.gained {
		l.enter(f, at, &ranking.Decision{Interval: relevance.EveryUpdate})
		if !f.holds(at) && l.frame.Entities[at].Stranded && !l.frame.IsGone(at) {
			waiting = append(waiting, at)
		}
	}
	f.gained = waiting
}
