package causes

import (
	"slices"

	"github.com/throng/throng/internal/store"
)

// Member is something that has a record in the store.
type Member interface {
	// Needless reports whether it will never have anything more to write.
	Needless() bool
}

// Group is what an entity or a call depends on. While it is open, it lists the members that must be saved together.
// Once it is sealed, it stands for a place in the chain. A nil group depends on nothing.
type Group[M Member] struct {
	// mergedInto is set once it has become part of another.
	mergedInto *Group[M]
	members    []M
	sealed     bool
	mark       Mark
}

func (g *Group[M]) root() *Group[M] {
	for g != nil && g.mergedInto != nil {
		g = g.mergedInto
	}
	return g
}

// Open reports whether the group has yet to be sealed.
func (g *Group[M]) Open() bool { return g != nil && !g.root().sealed }

// Same reports whether two groups have become one.
func (g *Group[M]) Same(other *Group[M]) bool { return g.root() == other.root() }

// Len returns the number of an open group's members.
func (g *Group[M]) Len() int {
	if g == nil {
		return 0
	}
	return len(g.root().members)
}

// Groups is one worker's groups, and its chain.
type Groups[M Member] struct {
	*Chain
	// open has every open group, and some that have been sealed or merged since.
	open []*Group[M]
	// sealed is the last result of Sealed, which many may share.
	sealed *Group[M]
}

// Mark returns the place in the chain that a group depends on. An open one depends on all of it.
func (gs *Groups[M]) Mark(g *Group[M]) Mark {
	g = g.root()
	switch {
	case g == nil:
		return 0
	case g.sealed:
		return g.mark
	}
	return gs.Now()
}

// Sealed returns a group that depends on every segment so far, or nil if there is none.
func (gs *Groups[M]) Sealed() *Group[M] {
	if !gs.Unsaved(gs.Now()) {
		return nil
	}
	if gs.sealed == nil || gs.sealed.mark != gs.Now() {
		gs.sealed = &Group[M]{sealed: true, mark: gs.Now()}
	}
	return gs.sealed
}

// Join returns a group that depends on all that two do. If both are open, they become one. The result is nil if all of that is durable.
func (gs *Groups[M]) Join(a, b *Group[M]) *Group[M] {
	a = gs.unsaved(a)
	b = gs.unsaved(b)
	switch {
	case a == b || b == nil:
		return a
	case a == nil:
		return b
	case !a.sealed && !b.sealed:
		return merge(a, b)
	case !a.sealed || b.sealed && a.mark >= b.mark:
		return a
	}
	return b
}

func (gs *Groups[M]) unsaved(g *Group[M]) *Group[M] {
	g = g.root()
	if g != nil && g.sealed && !gs.Unsaved(g.mark) {
		return nil
	}
	return g
}

// merge moves the smaller group into the larger, so that no member is moved often and no path to a root is long.
func merge[M Member](a, b *Group[M]) *Group[M] {
	if cap(a.members) < cap(b.members) {
		a, b = b, a
	}
	a.members = appendSwept(a.members, M.Needless, b.members...)
	b.members = nil
	b.mergedInto = a
	return a
}

// Begin returns an open group that depends on all that another does, which may be that one.
func (gs *Groups[M]) Begin(g *Group[M]) *Group[M] {
	if g.Open() {
		return g.root()
	}
	g = &Group[M]{}
	gs.open = appendSwept(gs.open, (*Group[M]).finished, g)
	return g
}

func (g *Group[M]) finished() bool { return g.sealed || g.mergedInto != nil }

// Add is Begin for a group with one more member.
func (gs *Groups[M]) Add(g *Group[M], member M) *Group[M] {
	g = gs.Begin(g)
	g.members = appendSwept(g.members, M.Needless, member)
	return g
}

// appendSwept makes room by taking out what is needless, before it takes more memory.
func appendSwept[T any](list []T, needless func(T) bool, more ...T) []T {
	const fewest = 64
	if len(list)+len(more) > cap(list) && len(list) >= fewest {
		list = slices.DeleteFunc(list, needless)
		list = slices.Grow(list, len(list)/2)
	}
	return append(list, more...)
}

// JoinAll makes one group of all that are open, and returns it, or nil.
func (gs *Groups[M]) JoinAll() (all *Group[M]) {
	for _, g := range gs.open {
		if !g.finished() {
			all = gs.Join(all, g)
		}
	}
	gs.open = slices.DeleteFunc(gs.open, (*Group[M]).finished)
	return all
}

// AnyOpen reports whether any group has yet to be sealed.
func (gs *Groups[M]) AnyOpen() bool {
	return slices.ContainsFunc(gs.open, func(g *Group[M]) bool { return !g.finished() })
}

// SealGroup ends an open group. record gives the segment that holds its members as they are now.
func (gs *Groups[M]) SealGroup(g *Group[M], record func(members []M) store.Segment) {
	g = g.root()
	gs.Seal(record(g.members))
	g.members = nil
	g.sealed = true
	g.mark = gs.Now()
}
