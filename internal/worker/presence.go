package worker

import (
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// farewellPatience is how long a client's entities, and its account's next session, wait for its leave hook to run on another worker.
const farewellPatience = 500 * time.Millisecond

// presence is the debt of a leave hook. It is saved together with what the join hook did, and its tombstone with what the
// leave hook did, so the one runs once for each time that the other is kept, whatever crashes.
type presence struct {
	entry
	Session
}

// presences are those that this worker holds, and the leave hooks that it is waiting for.
type presences struct {
	held map[wire.ClientID][]*presence
	// restored are the clients of those that a recovery has found, until it is known whether they are still connected.
	restored []wire.ClientID
	// The farewell of a client, or of an account's last session, is awaited until a tick.
	awaitedClients  map[wire.ClientID]wire.Tick
	awaitedAccounts map[string]wire.Tick
	// farewelled are the clients whose leave hook has run since the last Admit.
	farewelled []wire.ClientID
}

func newPresences() presences {
	return presences{held: map[wire.ClientID][]*presence{}, awaitedClients: map[wire.ClientID]wire.Tick{}, awaitedAccounts: map[string]wire.Tick{}}
}

func (p *presence) appendRecord(w *Worker, log []byte) []byte {
	return w.appendEntry(log, &p.entry, func(b []byte) []byte {
		b = wire.AppendID(append(b, record.PresenceEntry), p.Client)
		for _, text := range [...]string{p.Name, p.Account, p.Claims} {
			b = wire.AppendBlob(b, text)
		}
		return b
	})
}

func readPresence(r *wire.Reader, n entry) *presence {
	return &presence{n, Session{r.ClientID(), stream.Identity{Name: r.Text(), Account: r.Text(), Claims: r.Text()}}}
}

// savePresence puts a presence, as it now is, in the world's group.
func (w *Worker) savePresence(p *presence) {
	p.generation++
	w.linkToWorld(w.join(p, &p.cause, true, nil))
	w.saver.wantNow = true
}

func (w *Worker) addPresence(s Session) {
	if w.game.Leave == nil {
		return
	}
	p := &presence{Session: s}
	w.presences.held[s.Client] = append(w.presences.held[s.Client], p)
	w.savePresence(p)
}

func (w *Worker) restorePresence(p *presence) {
	ps := &w.presences
	ps.held[p.Client] = append(ps.held[p.Client], p)
	ps.restored = append(ps.restored, p.Client)
	w.expectRestored(p.Client, p.Account)
	for _, peer := range w.peers {
		w.announce(peer, opPresence, appendWho(nil, p.Session))
	}
}

func appendWho(b []byte, s Session) []byte {
	return wire.AppendBlob(wire.AppendID(b, s.Client), s.Account)
}

// expectRestored keeps a new session from joining before the leave hook of one that a crash has ended.
func (w *Worker) expectRestored(client wire.ClientID, account string) {
	if w.sessions[client] == nil {
		w.expectFarewell(client, account)
	}
}

func (w *Worker) expectFarewell(client wire.ClientID, account string) {
	until := w.tick + w.ticks(farewellPatience)
	w.presences.awaitedClients[client] = until
	if account != "" {
		w.presences.awaitedAccounts[account] = until
	}
}

func (w *Worker) takeFarewell(client wire.ClientID, account string) {
	ps := &w.presences
	delete(ps.awaitedClients, client)
	delete(ps.awaitedAccounts, account)
	if s := w.sessions[client]; s != nil {
		s.farewelled = true
	} else if len(w.owned[client]) > 0 {
		ps.farewelled = append(ps.farewelled, client)
	}
}

// runLeaveHooks pays what this worker owes for a client that has gone.
func (w *Worker) runLeaveHooks(client wire.ClientID) {
	held := w.presences.held[client]
	delete(w.presences.held, client)
	for _, p := range held {
		w.runWorld(run{logic: "OnLeave"}, func() {
			// A later build may have no hook.
			if w.game.Leave != nil {
				w.game.Leave(w, p.Session)
			}
			w.later(w.linkRunToWorld)
		}, func(outcome) { w.endPresence(p) })
	}
}

func (w *Worker) endPresence(p *presence) {
	p.done = true
	w.savePresence(p)
	w.takeFarewell(p.Client, p.Account)
	for _, peer := range w.peers {
		w.announce(peer, opFarewell, appendWho(nil, p.Session))
	}
}

// tendPresences ends the restored sessions that turn out to be over, and puts away the entities that were waiting for a farewell.
func (w *Worker) tendPresences() {
	ps := &w.presences
	ps.restored = slices.DeleteFunc(ps.restored, func(client wire.ClientID) bool {
		left := w.isSettled() && w.hasLeft(client)
		if left {
			w.dismiss(client)
		}
		return left || w.sessions[client] != nil
	})
	farewelled := ps.farewelled
	ps.farewelled = nil
	for _, client := range farewelled {
		if w.hasLeft(client) {
			w.abandonAll(client)
		}
	}
}

func (ps *presences) forget(now wire.Tick) {
	maps.DeleteFunc(ps.awaitedClients, func(_ wire.ClientID, until wire.Tick) bool { return until <= now })
	maps.DeleteFunc(ps.awaitedAccounts, func(_ string, until wire.Tick) bool { return until <= now })
}
