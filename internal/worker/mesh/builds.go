package mesh

import (
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
)

// NeedsToMeet reports whether a node is live, and has yet to tell its build.
func (m *Mesh) NeedsToMeet(n wire.Node) bool {
	_, met := m.met[n]
	return !met && !m.View.Gone(n)
}

// Meet notes a node's build, which is nil if it is this one.
func (m *Mesh) Meet(n wire.Node, other *builds.Other) {
	m.met[n] = other
	if l := m.links[n]; l != nil {
		l.Other = other
	}
}

// HasMet reports whether this worker knows which build another runs.
func (m *Mesh) HasMet(p *Link) bool {
	_, met := m.met[p.Node]
	return met || !m.mustMeet
}

// HasMetAll reports whether this worker knows the build of every other.
func (m *Mesh) HasMetAll() bool {
	return !slices.ContainsFunc(m.Peers, func(p *Link) bool { return !m.HasMet(p) })
}

// HasOtherBuilds reports whether any other worker is known to run another build.
func (m *Mesh) HasOtherBuilds() bool {
	return slices.ContainsFunc(m.Peers, func(p *Link) bool { return p.Other != nil })
}

// IsOldestOfItsBuild reports whether no older worker runs this worker's build.
func (m *Mesh) IsOldestOfItsBuild() bool {
	return !slices.ContainsFunc(m.Peers, func(p *Link) bool { return p.Node < m.Self && p.Other == nil })
}

// PickPeer returns a worker that is staying and passes a test, or nil. An id spreads the choices over the workers.
func (m *Mesh) PickPeer(spread wire.EntityID, suits func(*Link) bool) *Link {
	for i := range m.Peers {
		p := m.Peers[(int(spread%1024)+i)%len(m.Peers)]
		available := !p.retired && m.IsStaying(p.Node) && m.HasMet(p)
		if available && suits(p) {
			return p
		}
	}
	return nil
}

// PickBuild is PickPeer among the workers of other builds.
func (m *Mesh) PickBuild(spread wire.EntityID, suits func(*builds.Other) bool) *Link {
	return m.PickPeer(spread, func(p *Link) bool { return p.Other != nil && suits(p.Other) })
}
