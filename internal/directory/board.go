package directory

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

// Board makes each view from the last. Every directory decides by a Board, and differs only in where views and leases are kept.
type Board struct {
	View   *View
	placer placer
}

// nextView replaces the view with a copy of the next version, for the caller to change.
func (b *Board) nextView() *View {
	next := *b.View
	next.Version++
	next.Workers = slices.Clone(next.Workers)
	next.Gateways = slices.Clone(next.Gateways)
	next.Members = slices.Clone(next.Members)
	b.View = &next
	return b.View
}

// Admit adds a node. A worker that joins others gets its cells at a later Place.
func (b *Board) Admit(m Member) {
	v := b.nextView()
	v.Members = append(v.Members, m)
	v.Newest = m.Node
	v.Roster = v.Version
	if m.Gateway {
		v.Gateways = append(v.Gateways, m.Node)
	} else {
		v.Workers = append(v.Workers, m.Node)
		v.Membership = v.Version
	}
	v.reassign()
}

// Remove gives a node up.
func (b *Board) Remove(n wire.Node) {
	m := b.View.Member(n)
	if m == nil {
		return
	}
	v := b.nextView()
	isRemoved := func(other wire.Node) bool { return other == n }
	v.Members = slices.DeleteFunc(v.Members, func(other Member) bool { return other.Node == n })
	v.Workers = slices.DeleteFunc(v.Workers, isRemoved)
	v.Gateways = slices.DeleteFunc(v.Gateways, isRemoved)
	v.Roster = v.Version
	if !m.Gateway {
		v.Membership = v.Version
	}
	v.reassign()
}

// Drain marks a node as leaving, and takes its cells away if any worker is staying.
func (b *Board) Drain(n wire.Node) {
	if m := b.View.Member(n); m != nil && !m.Leaving {
		v := b.nextView()
		v.Member(n).Leaving = true
		v.reassign()
	}
}

// reassign finds owners for the cells of the workers that are gone or leaving.
func (v *View) reassign() {
	nextOwners := v.Staying()
	if len(nextOwners) == 0 {
		nextOwners = v.Workers
	}
	for _, s := range v.Stretches {
		if !slices.Contains(nextOwners, s.Owner) {
			v.Stretches = withoutOwner(v.Stretches, s.Owner, nextOwners)
		}
	}
	if len(v.Stretches) == 0 && len(nextOwners) > 0 {
		v.Stretches = []Stretch{{Owner: nextOwners[0]}}
	}
}

// Report notes what a worker's cells cost.
func (b *Board) Report(n wire.Node, costs []Cost) {
	if b.placer.costs == nil {
		b.placer.costs = map[wire.Node][]Cost{}
	}
	b.placer.costs[n] = costs
}

// Place moves cells, if that is called for.
func (b *Board) Place(now time.Duration) {
	if stretches := b.placer.plan(now, b.View); stretches != nil {
		v := b.nextView()
		v.Stretches = stretches
	}
}
