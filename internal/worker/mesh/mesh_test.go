package mesh

import (
	"fmt"
	"testing"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/peer"
)

func TestAViewLinksTheOtherWorkersAndTheGateways(t *testing.T) {
	m := newMesh(t, 1, 2, self, 4, 5)
	expectNodes(t, "peers", m.Peers, 1, 5)
	expectNodes(t, "gateways", m.Gateways, 2, 4)
	expect(t, "peer 5", m.Peer(5), m.Peers[1])
	expect(t, "gateway 2", m.Gateway(2), m.Gateways[0])
	expect(t, "a gateway as a peer", m.Peer(2), nil)
	expect(t, "a link to itself", m.Link(self), nil)
	expect(t, "oldest beside worker 1", m.IsOldest(), false)

	take(t, m, view(2, 2, self, 4, 5))
	expect(t, "oldest without worker 1", m.IsOldest(), true)
}

func TestOnlyANewerViewIsTaken(t *testing.T) {
	for version, taken := range map[uint64]bool{4: false, 5: false, 6: true} {
		m := newMesh(t, self)
		present := view(5, self)
		take(t, m, present)

		m.SetView(view(version, self))
		expect(t, "the view before TakeView", m.View, present)
		before := m.TakeView(nil, nil)
		expect(t, fmt.Sprint("version ", version, " is taken"), m.View != present, taken)
		expect(t, "the last view is returned", before == present, taken)
	}
}

func TestALinkKeepsItsRecordsAndItsAgeUntilTheViewAdmitsItsNode(t *testing.T) {
	m := newMesh(t, self)
	m.Receive(5, []byte("early"))
	l := m.Link(5)
	m.clock.Tick += 4
	take(t, m, view(2, self, 4))
	expect(t, "the peer before it is admitted", m.Peer(5), nil)
	expect(t, "live", m.IsLive(l), true)

	take(t, m, view(3, self, 4, 5))
	m.Receive(5, []byte(", late"))
	expect(t, "the peer", m.Peer(5), l)
	expect(t, "age", l.Age(), 4)
	expect(t, "records", received(t, l), "early, late")
}

func TestALinkFromBeforeTheFirstTickAgesFromTheFirstView(t *testing.T) {
	m := New(self, &clock.Clock{}, false)
	m.Receive(1, nil)
	m.clock.Tick = 5000
	take(t, m, view(1, 1, self))
	expect(t, "age", m.Peer(1).Age(), 0)
}

func TestLostNodesAreToldOfWhileStillListedAndThenForgotten(t *testing.T) {
	m := newMesh(t, 1, 2, self, 4, 5)
	lostPeer := m.Peer(1)
	var lost []string
	m.SetView(view(2, self, 4, 5))
	m.TakeView(
		func(l *Link) { lost = append(lost, fmt.Sprint("gateway ", l.Node, " of ", Nodes(m.Gateways))) },
		func(l *Link) { lost = append(lost, fmt.Sprint("peer ", l.Node, " of ", Nodes(m.Peers))) },
	)
	expect(t, "lost", fmt.Sprintf("%q", lost), `["gateway 2 of [2 4]" "peer 1 of [1 5]"]`)
	expectNodes(t, "peers", m.Peers, 5)
	expectNodes(t, "gateways", m.Gateways, 4)
	expect(t, "live", m.IsLive(lostPeer), false)
	expect(t, "staying", m.IsStaying(1), false)

	m.Receive(1, []byte("late"))
	expect(t, "the link after late records", m.Link(1), nil)
	expect(t, "sent", sent(m, 1), "")
}

func TestANodeThatCameAndWentBetweenViewsIsForgotten(t *testing.T) {
	m := newMesh(t, self)
	m.Receive(5, []byte("brief"))
	take(t, m, view(2, self, 7))
	expect(t, "the link", m.Link(5), nil)
}

func TestOpenIsSaidOnceToEachWorkerAfterEveryGatewayHasIntroducedItself(t *testing.T) {
	m := newMesh(t, 1, 2, self, 4)
	m.Gateway(2).TakeIntroduced()
	m.SayOpen()
	expect(t, "with a gateway still to hear from", sent(m, 1), "")

	m.Gateway(4).TakeIntroduced()
	m.SayOpen()
	expect(t, "with all heard from", sent(m, 1), "Tick Open")

	// A gateway that joins later does not close the worker again.
	m.ClearPeers()
	take(t, m, view(2, 1, 2, self, 4, 5, 6))
	m.SayOpen()
	expect(t, "to the worker that was told", sent(m, 1), "")
	expect(t, "to a new worker", sent(m, 5), "Tick Open")
}

func TestAWorkerThatWasAloneWaitsForItsGatewaysToo(t *testing.T) {
	m := newMesh(t, self)
	m.SayOpen()
	take(t, m, view(2, self, 4, 5))
	m.SayOpen()
	expect(t, "sent", sent(m, 5), "")
}

func TestRetiringReplacesAllThatWasToBeSent(t *testing.T) {
	m := newMesh(t, 1, 2, self, 5)
	m.BeginGateways()
	m.Peer(1).Send(peer.Borrow{ID: 1})
	m.Retire()
	expect(t, "to worker 1", sent(m, 1), "Tick Retired")
	expect(t, "to worker 5", sent(m, 5), "Tick Retired")
	expect(t, "bytes for the gateway", len(m.Output(2)), 0)
}

func TestAPeerIsOpenOrRetiredOnceItSaysSo(t *testing.T) {
	m := newMesh(t, 1, self, 5)
	m.Peer(1).TakeOpen()
	m.Peer(5).TakeRetired()
	for _, p := range m.Peers {
		expect(t, "open", p.IsOpen(), p.Node == 1)
		expect(t, "retired", p.IsRetired(), p.Node == 5)
		expect(t, "retired, by node", m.HasRetired(p.Node), p.Node == 5)
	}
	expect(t, "an unknown node has retired", m.HasRetired(7), false)
}

func TestARecoverySettlesAtTheStartOfTheNextTick(t *testing.T) {
	m := newMesh(t, 2, self)
	toldSettled := func() uint64 {
		m.BeginGateways()
		r := wire.NewReader(m.Output(2))
		r.Byte() // the op
		var told stream.Tick
		told.Read(&r)
		expect(t, "the gateway's only record", r.End(), nil)
		return told.Settled
	}
	expect(t, "recovered at first", m.IsRecovered(), false)
	m.SetRecovered(1)
	expect(t, "recovered", m.IsRecovered(), true)
	expect(t, "settled within the tick", m.IsSettled(), false)
	expect(t, "for the gateway within the tick", toldSettled(), 0)

	expect(t, "Settle changes it", m.Settle(), true)
	expect(t, "settled", m.IsSettled(), true)
	expect(t, "Settle changes it again", m.Settle(), false)
	expect(t, "for the gateway", toldSettled(), 1)
}

func TestNewsOfARecoveryWaitsForItsView(t *testing.T) {
	m := newMesh(t, 1, self, 5)
	m.TakeRecovered(peer.Recovered{Membership: 2})
	m.TakeRecovered(peer.Recovered{Membership: 1})
	expect(t, "recovered after older news", m.Recovered(), 2)
	expect(t, "Settle ahead of the view", m.Settle(), false)
	expect(t, "settled ahead of the view", m.Settled(), 0)

	take(t, m, view(2, self, 5))
	expect(t, "Settle with the view", m.Settle(), true)
	expect(t, "settled with the view", m.Settled(), 2)
}

func TestCheckFindsLinksThatDoNotMatchTheView(t *testing.T) {
	for name, spoil := range map[string]func(*Mesh){
		"a listed peer is gone":       func(m *Mesh) { m.View = view(2, 2, self) },
		"a listed gateway is gone":    func(m *Mesh) { m.View = view(2, 1, self) },
		"a listed link is a stranger": func(m *Mesh) { m.Peers[0] = &Link{Node: 1} },
		"settled is beyond the view":  func(m *Mesh) { m.settled = 2 },
	} {
		m := newMesh(t, 1, 2, self)
		spoil(m)
		if m.Check() == nil {
			t.Errorf("Check passes when %s", name)
		}
	}
}
