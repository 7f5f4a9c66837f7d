package mesh

import (
	"testing"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/clock"
)

func TestABuildMayBeToldBeforeOrAfterItsNodeIsLinked(t *testing.T) {
	other := &builds.Other{}
	m := New(self, &clock.Clock{}, true)
	m.Meet(1, other)
	take(t, m, view(1, 1, self, 5))
	expect(t, "the build that was told before", m.Peer(1).Other, other)
	expect(t, "needs to meet worker 1", m.NeedsToMeet(1), false)
	expect(t, "needs to meet worker 5", m.NeedsToMeet(5), true)
	expect(t, "needs to meet a node that is gone", m.NeedsToMeet(2), false)
	expect(t, "has met all but one", m.HasMetAll(), false)

	m.Meet(5, other)
	expect(t, "the build that was told after", m.Peer(5).Other, other)
	expect(t, "has met all", m.HasMetAll(), true)

	take(t, m, view(2, self, 5))
	expect(t, "builds that are remembered", len(m.met), 1)
}

func TestWhichWorkerIsTheOldestOfItsBuild(t *testing.T) {
	other := &builds.Other{}
	for name, c := range map[string]struct {
		older, younger    *builds.Other
		oldest, hasOthers bool
	}{
		"one build":               {nil, nil, false, false},
		"the older has another":   {other, nil, true, true},
		"the younger has another": {nil, other, false, true},
	} {
		m := newMesh(t, 1, self, 5)
		m.Meet(1, c.older)
		m.Meet(5, c.younger)
		expect(t, name+": oldest", m.IsOldestOfItsBuild(), c.oldest)
		expect(t, name+": has other builds", m.HasOtherBuilds(), c.hasOthers)
	}
}

func TestPickPeer(t *testing.T) {
	for name, c := range map[string]struct {
		spread wire.EntityID
		change func(*Mesh)
		want   wire.Node
	}{
		"the id chooses":             {1, func(*Mesh) {}, 5},
		"a large id wraps":           {1<<63 + 3, func(*Mesh) {}, 1},
		"one that does not suit":     {2, func(*Mesh) {}, 1},
		"one that has retired":       {0, func(m *Mesh) { m.Peer(1).TakeRetired() }, 5},
		"one that is being drained":  {0, func(m *Mesh) { m.View.Member(1).Leaving = true }, 5},
		"no build is known":          {0, func(m *Mesh) { m.mustMeet = true }, 0},
		"there are no other workers": {0, func(m *Mesh) { take(t, m, view(2, self, 8)) }, 0},
	} {
		m := newMesh(t, 1, self, 5, 7)
		c.change(m)
		got := m.PickPeer(c.spread, func(p *Link) bool { return p.Node != 7 })
		expect(t, name, got, m.Peer(c.want))
	}
}

func TestPickBuildChoosesOnlyAmongOtherBuilds(t *testing.T) {
	m := newMesh(t, 1, self, 5, 7)
	wanted := &builds.Other{}
	m.Meet(5, &builds.Other{})
	m.Meet(7, wanted)
	expect(t, "any build", m.PickBuild(0, func(*builds.Other) bool { return true }), m.Peer(5))
	expect(t, "one build", m.PickBuild(0, wanted.Is), m.Peer(7))
}
