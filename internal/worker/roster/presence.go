package roster

import (
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// farewellPatience is how long a client's entities, and its account's next session, wait for its leave hook to run on another worker.
const farewellPatience = 500 * time.Millisecond

// presence is the debt of a leave hook. It is saved together with what the join hook did, and its tombstone with what the
// leave hook did. So the leave hook runs once for each time that the join hook is kept, whatever crashes.
type presence struct {
	saving.Entry
	Who
}

// presences are the debts that this worker holds, and the leave hooks on other workers that it is waiting for.
type presences struct {
	held map[wire.ClientID][]*presence
	// restored are the clients of the presences that a recovery has found, until it is known whether they are still connected.
	restored []wire.ClientID
	// The farewell of a client, or of an account's last session, is awaited until a tick.
	awaitedClients  map[wire.ClientID]wire.Tick
	awaitedAccounts map[string]wire.Tick
	// farewelled are the clients with entities here whose leave hook has run since the last Tend.
	farewelled []wire.ClientID
}

func newPresences() presences {
	return presences{
		held:            map[wire.ClientID][]*presence{},
		awaitedClients:  map[wire.ClientID]wire.Tick{},
		awaitedAccounts: map[string]wire.Tick{},
	}
}

func (ps *presences) forget(now wire.Tick) {
	maps.DeleteFunc(ps.awaitedClients, func(_ wire.ClientID, until wire.Tick) bool { return until <= now })
	maps.DeleteFunc(ps.awaitedAccounts, func(_ string, until wire.Tick) bool { return until <= now })
}

// AppendRecord implements saving.Member.
func (p *presence) AppendRecord(gs *saving.Groups, log []byte) []byte {
	return gs.AppendEntry(log, &p.Entry, func(b []byte) []byte {
		saved := record.Presence{Client: p.Client, Name: p.Name, Account: p.Account, Claims: p.Claims}
		return saved.Append(append(b, record.PresenceEntry))
	})
}

func (r *Roster) savePresence(p *presence) {
	r.groups.SaveWithWorld(p, &p.Entry)
	r.groups.Hurry()
}

func (r *Roster) addPresence(who Who) {
	if !r.world.HasLeaveHook() {
		return
	}
	p := &presence{Who: who}
	r.presences.held[who.Client] = append(r.presences.held[who.Client], p)
	r.savePresence(p)
}

// RestorePresence takes up a leave hook that a lost worker owed.
func (r *Roster) RestorePresence(entry saving.Entry, saved record.Presence) {
	identity := stream.Identity{Name: saved.Name, Account: saved.Account, Claims: saved.Claims}
	p := &presence{Entry: entry, Who: Who{Client: saved.Client, Identity: identity}}
	r.presences.held[p.Client] = append(r.presences.held[p.Client], p)
	r.presences.restored = append(r.presences.restored, p.Client)

	news := peer.Presence{Client: p.Client, Account: p.Account}
	r.TakePresence(news)
	r.groups.AnnounceToAll(news)
}

// TakePresence keeps a new session from joining before the leave hook of a session that a crash has ended.
func (r *Roster) TakePresence(m peer.Presence) {
	if r.sessions[m.Client] == nil {
		r.expectFarewell(m.Client, m.Account)
	}
}

// isOwedLeaveHook reports whether some worker has yet to run the leave hook for a session.
func (r *Roster) isOwedLeaveHook(s *Session) bool {
	hasJoined := s.memo.Greeted || r.presences.held[s.Client] != nil
	return hasJoined && !s.farewelled && r.world.HasLeaveHook()
}

func (r *Roster) expectFarewell(client wire.ClientID, account string) {
	until := r.clock.After(farewellPatience)
	r.presences.awaitedClients[client] = until
	if account != "" {
		r.presences.awaitedAccounts[account] = until
	}
}

// TakeFarewell hears that a session's leave hook has run.
func (r *Roster) TakeFarewell(m peer.Farewell) {
	delete(r.presences.awaitedClients, m.Client)
	delete(r.presences.awaitedAccounts, m.Account)
	s := r.sessions[m.Client]
	switch {
	case s != nil:
		s.farewelled = true
	case r.world.Owns(m.Client):
		r.presences.farewelled = append(r.presences.farewelled, m.Client)
	}
}

// runLeaveHooks pays what this worker owes for a client that has gone.
func (r *Roster) runLeaveHooks(client wire.ClientID) {
	held := r.presences.held[client]
	delete(r.presences.held, client)
	for _, p := range held {
		r.world.RunLeaveHook(p.Who, func() { r.endPresence(p) })
	}
}

func (r *Roster) endPresence(p *presence) {
	p.Done = true
	r.savePresence(p)
	news := peer.Farewell{Client: p.Client, Account: p.Account}
	r.TakeFarewell(news)
	r.groups.AnnounceToAll(news)
}

// abandon puts away the entities of a client that has left, unless its leave hook is still to run.
func (r *Roster) abandon(client wire.ClientID) {
	if r.clock.Tick >= r.presences.awaitedClients[client] || r.clock.Stopping() {
		r.world.Abandon(client)
	}
}

// tendPresences ends the restored sessions that turn out to be over, and puts away the entities that were waiting for a farewell.
func (r *Roster) tendPresences() {
	r.presences.restored = slices.DeleteFunc(r.presences.restored, r.decideOnRestored)
	farewelled := r.presences.farewelled
	r.presences.farewelled = nil
	for _, client := range farewelled {
		if r.HasLeft(client) {
			r.abandon(client)
		}
	}
}

// decideOnRestored dismisses the client of a restored presence if it has left. It reports false while that is not known.
func (r *Roster) decideOnRestored(client wire.ClientID) (decided bool) {
	if r.mesh.IsSettled() && r.HasLeft(client) {
		r.Dismiss(client)
		return true
	}
	return r.sessions[client] != nil
}
