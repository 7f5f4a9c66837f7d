package roster

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// An orphan is a session whose gateway has gone, or has let go of it. It waits for its client to resume through another gateway.

func (r *Roster) isOrphan(s *Session) bool { return s.gateway == &r.noGateway }

func (r *Roster) orphan(s *Session) {
	r.move(s, &r.noGateway, s.term)
	s.endsAt = r.clock.After(r.clock.Settings.ResumeWindow)
}

// orphans returns all orphans, in the order of their ids.
func (r *Roster) orphans() (all []*Session) {
	for _, s := range r.sessions {
		if r.isOrphan(s) {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Compare(a.Client, b.Client) })
	return all
}

// HasOrphans reports whether any session has no gateway.
func (r *Roster) HasOrphans() bool { return len(r.orphans()) > 0 }

// LoseGateway makes orphans of the sessions of a gateway that is gone.
func (r *Roster) LoseGateway(gateway *mesh.Link) {
	for _, s := range r.sessions {
		if s.gateway == gateway {
			r.orphan(s)
		}
	}
	delete(r.lastClient, gateway.Node)
}

// LosePeer forgets a worker that is gone.
func (r *Roster) LosePeer(p *mesh.Link) { delete(r.toldOrphans, p.Node) }

// ShareOrphans follows a change of nodes. It tells each new worker of the orphans, since no gateway will.
func (r *Roster) ShareOrphans() {
	orphans := r.orphans()
	for _, p := range r.mesh.Peers {
		if p.Age() < r.clock.Ticks(newcomerTime) {
			for _, s := range orphans {
				p.Send(s.asOrphan())
			}
		}
		p.Send(peer.Roster{Version: r.mesh.View.Roster})
	}
}

func (s *Session) asOrphan() peer.Orphan {
	join := stream.Join{Client: s.Client, Identity: s.Identity, Tick: s.joinedAt, Term: s.term}
	return peer.Orphan{Until: s.endsAt, Join: join, Memo: s.memo}
}

// TakeOrphan takes another worker's word that a session has no gateway, unless this worker knows better.
func (r *Roster) TakeOrphan(m peer.Orphan) {
	s := r.sessions[m.Join.Client]
	if r.leftLately(m.Join.Client) || s != nil && s.term > m.Join.Term {
		return
	}
	endsAt := m.Until
	switch {
	case s == nil:
		s = newSession(&m.Join)
		s.memo = m.Memo
	case r.isOrphan(s):
		endsAt = min(endsAt, s.endsAt)
	}
	r.move(s, &r.noGateway, m.Join.Term)
	s.endsAt = endsAt
}

// TakeRoster notes that another worker has told of all its orphans.
func (r *Roster) TakeRoster(from *mesh.Link, m peer.Roster) { r.toldOrphans[from.Node] = m.Version }

func (r *Roster) knowsAllOrphans() bool {
	return !slices.ContainsFunc(r.mesh.Peers, func(p *mesh.Link) bool { return r.toldOrphans[p.Node] != r.mesh.View.Roster })
}
