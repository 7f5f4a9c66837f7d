package roster

import (
	"slices"
	"testing"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/parttest"
)

func TestTheStagesOfHosting(t *testing.T) {
	events := [...]hostingEvent{askedToHost, tokenGood, joinHookRan}
	for before, after := range map[hosting][len(events)]hosting{
		listed:        {checkingToken, listed, listed},
		checkingToken: {checkingToken, accepted, checkingToken},
		accepted:      {accepted, accepted, welcomed},
		welcomed:      {accepted, welcomed, welcomed},
	} {
		for i, event := range events {
			if got := before.after(event); got != after[i] {
				t.Errorf("stage %d and event %d lead to stage %d, and should lead to %d", before, event, got, after[i])
			}
		}
	}
}

func TestASessionIsLetInOnceItsTokenIsKnownToBeGood(t *testing.T) {
	for stage, want := range map[hosting]bool{listed: false, checkingToken: false, accepted: true, welcomed: true} {
		s := Session{hosting: stage}
		if s.isLetIn() != want {
			t.Errorf("at stage %d, isLetIn is %t", stage, !want)
		}
		s.memo.Greeted = true
		if !s.isLetIn() {
			t.Errorf("at stage %d, a session that has been greeted is not let in", stage)
		}
	}
}

func TestSessionsAreOrderedByTickAndThenByClient(t *testing.T) {
	ordered := []*Session{
		{joinedAt: 1, Who: Who{Client: 9}},
		{joinedAt: 2, Who: Who{Client: 3}},
		{joinedAt: 2, Who: Who{Client: 4}},
	}
	for i := range len(ordered) - 1 {
		if byJoining(ordered[i], ordered[i+1]) >= 0 {
			t.Errorf("session %d does not come before the next", i)
		}
	}
}

// noEntities is enough of a World to list sessions.
type noEntities struct{ World }

func (noEntities) Rehome(_ wire.ClientID, change func()) { change() }

func TestCheckFindsListsThatDisagree(t *testing.T) {
	for says, corrupt := range map[string]func(*Roster){
		"has left, and still has a session": func(r *Roster) { r.left[1] = departure{} },
		"which is gone":                     func(r *Roster) { r.sessions[1].gateway = &mesh.Link{Node: 7} },
		"is not listed under its account":   func(r *Roster) { r.byAccount["ada"] = r.byAccount["ada"][:1] },
		"are out of order":                  func(r *Roster) { slices.Reverse(r.byAccount["ada"]) },
		"lists a session that has ended":    func(r *Roster) { delete(r.sessions, 1) },
	} {
		t.Run(says, func(t *testing.T) {
			w := parttest.New(t, parttest.Options{Gateways: []wire.Node{8}})
			r := New(w.Clock, w.Mesh, w.Groups, w.Saver, noEntities{})
			for _, client := range []wire.ClientID{1, 2} {
				r.TakeJoin(w.Mesh.Gateway(8), stream.Join{Client: client, Identity: stream.Identity{Account: "ada"}})
			}
			w.Assert(r.Check() == nil, "the roster begins sound")
			corrupt(r)
			w.AssertBroken(r.Check(), says)
		})
	}
}
