package mesh

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/peer"
)

// Mesh is one worker's links. Other parts read its exported fields, and never change them.
type Mesh struct {
	Self wire.Node
	View *directory.View
	// Peers are the other workers of the view, and Gateways its gateways, each oldest first.
	Peers, Gateways []*Link

	clock    *clock.Clock
	nextView *directory.View
	// links also has the nodes that have sent something, and that the view has yet to admit.
	links map[wire.Node]*Link
	// met has the build of each node that has told it. The build is nil if it is this one.
	met map[wire.Node]*builds.Other
	// mustMeet says that other nodes may run other builds, so that a node's build is unknown until it is in met.
	mustMeet bool
	// open says that this worker has heard from every gateway that there was when it joined.
	open bool

	// recovered is the latest membership known to be restored. settled is recovered as of the start of the tick,
	// by when the gateways have been told of all that the recovery brought.
	recovered, settled uint64
}

// New returns a mesh with an empty view. With mustMeet, the driver tells it each node's build through Meet.
func New(self wire.Node, c *clock.Clock, mustMeet bool) *Mesh {
	return &Mesh{
		Self:     self,
		View:     &directory.View{},
		clock:    c,
		links:    map[wire.Node]*Link{},
		met:      map[wire.Node]*builds.Other{},
		mustMeet: mustMeet,
	}
}

// Peer returns the link to another worker of the view, or nil.
func (m *Mesh) Peer(n wire.Node) *Link { return find(m.Peers, n) }

// Gateway returns the link to a gateway of the view, or nil.
func (m *Mesh) Gateway(n wire.Node) *Link { return find(m.Gateways, n) }

// Link returns the link to any node that is not gone, or nil if this worker has yet to hear of the node.
func (m *Mesh) Link(n wire.Node) *Link { return m.links[n] }

// IsLive reports whether a link's node has yet to leave the view.
func (m *Mesh) IsLive(l *Link) bool { return m.links[l.Node] == l }

// HasRetired reports whether a worker that is still in the view has said that it will read nothing more.
func (m *Mesh) HasRetired(n wire.Node) bool {
	l := m.links[n]
	return l != nil && l.retired
}

// IsOldest reports whether this worker is the oldest of the view.
func (m *Mesh) IsOldest() bool { return m.View.Workers[0] == m.Self }

// IsStaying reports whether a node is in the view, and is not being drained.
func (m *Mesh) IsStaying(n wire.Node) bool {
	member := m.View.Member(n)
	return member != nil && !member.Leaving
}

func (m *Mesh) link(n wire.Node) *Link {
	if m.links[n] == nil {
		m.links[n] = &Link{Node: n, Other: m.met[n], clock: m.clock, since: m.clock.Tick}
	}
	return m.links[n]
}

// Receive keeps a node's records for ReadAll. Those of a node that is gone are ignored.
func (m *Mesh) Receive(from wire.Node, records []byte) {
	if !m.View.Gone(from) {
		l := m.link(from)
		l.in = append(l.in, records...)
	}
}

// Output returns this tick's records for a node.
func (m *Mesh) Output(to wire.Node) []byte {
	if l := m.links[to]; l != nil {
		return l.Out
	}
	return nil
}

// Broadcast sends a record to every other worker.
func (m *Mesh) Broadcast(record peer.Record) {
	for _, p := range m.Peers {
		p.Send(record)
	}
}

// SetView keeps the directory's latest view for TakeView.
func (m *Mesh) SetView(v *directory.View) { m.nextView = v }

// TakeView goes on to the latest view, and returns the one before it. It returns nil if there is no newer view.
// First it calls lose for each link whose node has left, while Peers and Gateways still list the link.
func (m *Mesh) TakeView(loseGateway, losePeer func(*Link)) (before *directory.View) {
	if m.nextView == nil || m.nextView.Version <= m.View.Version {
		return nil
	}
	before = m.View
	m.View = m.nextView
	for _, l := range m.Gateways {
		if m.View.Gone(l.Node) {
			loseGateway(l)
		}
	}
	for _, p := range m.Peers {
		if m.View.Gone(p.Node) {
			losePeer(p)
		}
	}
	m.relink()
	return before
}

func (m *Mesh) relink() {
	maps.DeleteFunc(m.links, func(n wire.Node, _ *Link) bool { return m.View.Gone(n) })
	maps.DeleteFunc(m.met, func(n wire.Node, _ *builds.Other) bool { return m.View.Gone(n) })
	for _, l := range m.links {
		l.since = cmp.Or(l.since, m.clock.Tick) // the link was made before the first tick
	}
	m.Gateways = nil
	for _, n := range m.View.Gateways {
		m.Gateways = append(m.Gateways, m.link(n))
	}
	m.Peers = nil
	for _, n := range m.View.Workers {
		if n != m.Self {
			m.Peers = append(m.Peers, m.link(n))
		}
	}
}

// ClearPeers drops the last tick's records for other workers.
func (m *Mesh) ClearPeers() {
	for _, p := range m.Peers {
		p.Out = p.Out[:0]
	}
}

// BeginGateways drops the last tick's records for gateways, and begins this tick's.
func (m *Mesh) BeginGateways() {
	for _, l := range m.Gateways {
		l.Out = stream.Tick{Tick: m.clock.Tick, UTC: m.clock.UTC, Settled: m.settled}.Append(l.Out[:0])
	}
}

// KnowsAllClients reports whether every gateway has told of all its clients.
func (m *Mesh) KnowsAllClients() bool {
	return !slices.ContainsFunc(m.Gateways, func(l *Link) bool { return !l.introduced })
}

// SayOpen tells the other workers once this one knows the gateways' clients and watches. Until then it would tell
// a gateway to drop each entity that it was handed, even a player's own.
func (m *Mesh) SayOpen() {
	if !m.open && len(m.Peers) > 0 {
		m.open = m.KnowsAllClients()
	}
	for _, p := range m.Peers {
		if m.open && !p.toldOpen {
			p.toldOpen = true
			p.Send(peer.Open{})
		}
	}
}

// Retire replaces all that is to be sent with a last record to each other worker.
func (m *Mesh) Retire() {
	for _, l := range m.links {
		l.Out = l.Out[:0]
	}
	m.Broadcast(peer.Retired{})
}

// Recovered returns the latest membership after which all that lost workers had is known to be restored.
func (m *Mesh) Recovered() uint64 { return m.recovered }

// IsRecovered reports whether the present membership has had its recovery.
func (m *Mesh) IsRecovered() bool { return m.recovered == m.View.Membership }

// SetRecovered follows a recovery by this worker.
func (m *Mesh) SetRecovered(membership uint64) { m.recovered = membership }

// TakeRecovered follows a recovery by another worker.
func (m *Mesh) TakeRecovered(news peer.Recovered) { m.recovered = max(m.recovered, news.Membership) }

// Settle begins a tick by bringing Settled up to Recovered, and reports whether that has changed it.
func (m *Mesh) Settle() (changed bool) {
	// News of a recovery can outrun the view that it is for.
	if m.recovered > m.View.Membership || m.settled == m.recovered {
		return false
	}
	m.settled = m.recovered
	return true
}

// Settled returns Recovered as of the start of the tick.
func (m *Mesh) Settled() uint64 { return m.settled }

// IsSettled reports whether the present membership had had its recovery by the start of the tick.
// An entity that no worker has is then not about to be restored.
func (m *Mesh) IsSettled() bool { return m.settled == m.View.Membership }

// Check returns an error if the links do not match the view.
func (m *Mesh) Check() error {
	for _, links := range [...][]*Link{m.Peers, m.Gateways} {
		for _, l := range links {
			if !m.IsLive(l) || m.View.Gone(l.Node) {
				return fmt.Errorf("node %d is gone, and is still linked", l.Node)
			}
		}
	}
	if m.settled > m.View.Membership {
		return fmt.Errorf("membership %d is settled, and the view has only %d", m.settled, m.View.Membership)
	}
	return nil
}
