package feed

import "github.com/throng/throng/internal/gateway/replica"

// This file picks out, from the entities that must be decided on at once, those that concern one client.

// changes is the entities that the client must decide on in this Step.
type changes struct {
	// changedHeld are those that it holds. changedOthers has all that it could come to hold, and may have some twice.
	changedHeld, changedOthers []replica.Ref
}

// listChanges stops once there are so many that a full decision will be made instead.
func (l *Lane) listChanges(f *Feed) {
	l.changedHeld = l.changedHeld[:0]
	l.changedOthers = l.changedOthers[:0]
	if l.frame.ToRedecideByPlace.IsEmpty() {
		for _, at := range l.frame.ToRedecide {
			l.listChange(f, at)
		}
		return
	}
	l.listHeldChanges(f)
	for _, id := range f.subscriptions {
		if at := l.frame.Index[id]; l.frame.News[at]&replica.Redecide != 0 && !f.holds(at) {
			l.changedOthers = append(l.changedOthers, at)
		}
	}
	for _, focus := range f.foci {
		for at := range l.frame.ToRedecideByPlace.Near(focus.Space, focus.At) {
			if l.tooManyChanges() {
				return
			}
			if !f.holds(at) {
				l.changedOthers = append(l.changedOthers, at)
			}
		}
	}
}

func (l *Lane) listChange(f *Feed, at replica.Ref) {
	if f.holds(at) {
		l.changedHeld = append(l.changedHeld, at)
	} else {
		l.changedOthers = append(l.changedOthers, at)
	}
}

// listHeldChanges cannot go by place, since an entity may have jumped far away. It goes through the shorter of two lists.
func (l *Lane) listHeldChanges(f *Feed) {
	if len(l.frame.ToRedecide) < len(f.slots) {
		for _, at := range l.frame.ToRedecide {
			if f.holds(at) {
				l.changedHeld = append(l.changedHeld, at)
			}
		}
		return
	}
	for _, s := range f.slots {
		if l.frame.News[s.entity]&replica.Redecide != 0 {
			l.changedHeld = append(l.changedHeld, s.entity)
		}
	}
}

func (c *changes) changeCount() int { return len(c.changedHeld) + len(c.changedOthers) }

func (c *changes) tooManyChanges() bool { return c.changeCount() > manyToRedecide }
