package worker

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// newcomerTime is how long a worker may not yet have heard from a gateway that then dies.
const newcomerTime = 10 * time.Second

// roster is which gateway has each client. Every worker keeps one, and they agree because the highest term
// wins and a client that has left for any of them has left for all.
type roster struct {
	sessions map[wire.ClientID]*session
	// byAccount has each account's sessions, earliest first. All but the last are on their way out.
	byAccount  map[string][]*session
	admissions []*admission
	clearances []clearance
	// left has the clients that have left lately, each until a tick.
	left map[wire.ClientID]departure
	// nowhere is the link of the sessions whose gateway has gone.
	nowhere link
	spent   stream.Spent
}

func newRoster() roster {
	return roster{sessions: map[wire.ClientID]*session{}, byAccount: map[string][]*session{}, left: map[wire.ClientID]departure{}}
}

// put adds a session, or notes that it has moved, in which case a kick may have been lost on the way.
func (r *roster) put(s *session) {
	s.replaced = false
	if r.sessions[s.Client] == nil && s.Account != "" {
		at, _ := slices.BinarySearchFunc(r.byAccount[s.Account], s, compareSessions)
		r.byAccount[s.Account] = slices.Insert(r.byAccount[s.Account], at, s)
	}
	r.sessions[s.Client] = s
}

func (r *roster) drop(client wire.ClientID) {
	s := r.sessions[client]
	if s == nil {
		return
	}
	delete(r.sessions, client)
	r.byAccount[s.Account] = slices.DeleteFunc(r.byAccount[s.Account], func(other *session) bool { return other == s })
	if len(r.byAccount[s.Account]) == 0 {
		delete(r.byAccount, s.Account)
	}
}

type departure struct {
	until wire.Tick
	why   string // if it was kicked
}

// home returns the gateway that must know a client's entities, or nil.
func (w *Worker) home(client wire.ClientID) *link {
	if s := w.sessions[client]; s != nil {
		return find(w.gateways, s.link.node)
	}
	if _, left := w.left[client]; left {
		return nil
	}
	return find(w.gateways, client.Gateway())
}

// rehome makes a change to a session, and takes its entities from the gateway that had it to the one that has.
func (w *Worker) rehome(client wire.ClientID, change func()) {
	var before [][]*link
	for _, e := range w.owned[client] {
		before = append(before, slices.Clone(w.audience(e, 0)))
	}
	change()
	for i, e := range w.owned[client] {
		w.tellDifference(e, before[i], false)
	}
}

func (w *Worker) moveSession(s *session, to *link, term uint64) {
	w.rehome(s.Client, func() {
		w.put(s)
		s.link = to
		s.term = term
	})
}

// hasLeft is false for a client that this worker may yet hear of.
func (w *Worker) hasLeft(client wire.ClientID) bool {
	if _, left := w.left[client]; left || w.sessions[client] != nil {
		return left
	}
	l := w.links[client.Gateway()]
	return (w.view.Gone(client.Gateway()) || l != nil && client <= l.lastClient) &&
		w.knowsAllClients() &&
		!slices.ContainsFunc(w.peers, func(p *link) bool { return p.roster != w.view.Roster })
}

// enrol gives a session to a gateway, and returns nil if that cannot have it.
func (w *Worker) enrol(l *link, m *stream.Join) *session {
	s := w.sessions[m.Client]
	gone, left := w.left[m.Client]
	switch known := s != nil; {
	case left || m.Asks && w.hasLeft(m.Client):
		l.out = stream.AppendEnded(l.out, m.Client, gone.why)
		return nil
	case known && s.link != l && s.term >= m.Term:
		l.out = stream.Moved{Client: m.Client, Term: s.term}.Append(l.out)
		return nil
	case known && s.link != l:
		s.link.out = stream.Moved{Client: m.Client, Term: m.Term}.Append(s.link.out)
	case !known:
		s = &session{Session: Session{m.Client, m.Identity}, joined: m.Tick}
	}
	w.moveSession(s, l, m.Term)
	if m.Client.Gateway() == l.node {
		l.lastClient = max(l.lastClient, m.Client)
	}
	if m.Asks {
		l.out = stream.AppendAdopted(l.out, m.Client, &s.memo)
	}
	return s
}

func (w *Worker) leave(l *link, m stream.Leave) {
	switch s := w.sessions[m.Client]; {
	case s != nil && s.link != l:
	case !m.Moved:
		w.end(m.Client, m.Why)
	case s != nil:
		w.orphan(s)
	}
}

// end is the end of a session.
func (w *Worker) end(client wire.ClientID, why string) {
	s := w.sessions[client]
	w.rehome(client, func() {
		w.drop(client)
		w.left[client] = departure{w.tick + w.ticks(w.settings.ResumeWindow+newcomerTime), cmp.Or(why, w.left[client].why)}
	})
	if s != nil && w.game.Leave != nil && !s.farewelled && (s.memo.Greeted || w.presences.held[client] != nil) {
		w.expectFarewell(client, s.Account)
	}
	w.runLeaveHooks(client)
	w.abandonAll(client)
}

// orphan keeps a session with no gateway, for its client to resume through another.
func (w *Worker) orphan(s *session) {
	w.moveSession(s, &w.nowhere, s.term)
	s.until = w.tick + w.ticks(w.settings.ResumeWindow)
}

func (w *Worker) orphans() (all []*session) {
	for _, s := range w.sessions {
		if s.link == &w.nowhere {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *session) int { return int(a.Client - b.Client) })
	return all
}

// shareOrphans follows a change of nodes. No gateway will tell a new worker of these sessions.
func (w *Worker) shareOrphans() {
	orphans := w.orphans()
	for _, p := range w.peers {
		for i := 0; i < len(orphans) && int64(w.tick-p.since) < w.settings.Ticks(newcomerTime); i++ {
			w.sendOrphan(p, orphans[i])
		}
		p.out = wire.AppendUvarints(w.begin(p, opRoster), w.view.Roster)
	}
}

func (w *Worker) sendOrphan(p *link, s *session) {
	join := stream.Join{Client: s.Client, Identity: s.Identity, Tick: s.joined, Term: s.term}
	p.out = s.memo.Append(join.Append(wire.AppendVarints(w.begin(p, opOrphan), s.until)))
}

func (w *Worker) readOrphan(r *wire.Reader) {
	var m stream.Join
	var memo stream.Memo
	until, _ := r.Tick(), r.Byte()
	m.Read(r)
	r.Byte()
	memo.Read(r)
	s := w.sessions[m.Client]
	if _, left := w.left[m.Client]; left || s != nil && s.term > m.Term {
		return
	}
	if s == nil {
		s = &session{Session: Session{m.Client, m.Identity}, joined: m.Tick, memo: memo}
	} else if s.link == &w.nowhere {
		until = min(until, s.until)
	}
	w.moveSession(s, &w.nowhere, m.Term)
	s.until = until
}

// dismissLeft ends the sessions that have waited too long, and finds the entities of clients whose leaving this
// worker never heard of.
func (w *Worker) dismissLeft() {
	maps.DeleteFunc(w.left, func(_ wire.ClientID, d departure) bool { return d.until < w.tick })
	for _, s := range w.orphans() {
		if s.until <= w.tick {
			w.end(s.Client, s.kickedFor)
		}
	}
	var left []wire.ClientID
	for client, owned := range w.owned {
		if w.hasLeft(client) && slices.ContainsFunc(owned, func(e *Entity) bool { return !e.visiting }) {
			left = append(left, client)
		}
	}
	slices.Sort(left)
	for _, client := range left {
		w.dismiss(client)
	}
}

// dismiss puts away the entities of a client that has left. A gateway that thinks otherwise must not keep it without them.
func (w *Worker) dismiss(client wire.ClientID) {
	if _, known := w.left[client]; !known {
		for _, l := range w.gateways {
			l.out = stream.AppendEnded(l.out, client, "")
		}
	}
	w.end(client, "")
}
