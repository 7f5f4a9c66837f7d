package roster

import (
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/saving"
)

// This file takes a session from its gateway's word to the game's join hook, on the one worker that hosts it. The steps are:
// spend the session's token, end its account's earlier sessions on every worker, claim the account's entities, and run the hook.

// accountPatience is how long a client waits for an account that is in use.
const accountPatience = 30 * time.Second

// What a client is told when it is kicked.
const (
	inUseReason      = "the account is in use"
	replacedReason   = "the account has joined from somewhere else"
	UnreadableReason = "your saved game cannot be read by this server; it has been kept"
)

// admission is a session that waits for its account's earlier sessions to end.
type admission struct {
	session  *Session
	deadline wire.Tick
	// uncleared are the workers that have been asked whether they are done with the earlier sessions, and have yet to say so.
	uncleared []*mesh.Link
}

// clearance is that question, from another worker. The answer follows all that this worker has put away under the account,
// so the host's claim finds all of that.
type clearance struct {
	host *mesh.Link
	peer.AskClear
}

func (r *Roster) host(s *Session) {
	s.on(askedToHost)
	if !r.spent.Spend(&s.Identity, s.Client, r.clock.UTC) {
		r.Kick(s, stream.SpentReason)
		return
	}
	if s.Once == "" {
		r.accept(s)
		return
	}
	// Only the store remembers a token over a restart.
	token := store.Token{Once: s.Once, Client: s.Client, Expires: s.Expires, Now: r.clock.UTC.Unix()}
	r.saver.Spend(token, func(allowed bool) {
		if allowed {
			r.accept(s)
		} else {
			r.Kick(s, stream.SpentReason)
		}
	})
}

// accept follows the check of a session's token.
func (r *Roster) accept(s *Session) {
	s.on(tokenGood)
	if s.Account == "" {
		r.greet(s, false, func() {})
		return
	}
	r.admissions = append(r.admissions, &admission{session: s, deadline: r.clock.After(accountPatience), uncleared: slices.Clone(r.mesh.Peers)})
	r.mesh.Broadcast(peer.AskClear{Account: s.Account, Client: s.Client, Joined: s.joinedAt})
}

// TakeAskClear keeps another worker's question until this worker is done with the account's earlier sessions.
func (r *Roster) TakeAskClear(host *mesh.Link, m peer.AskClear) {
	r.clearances = append(r.clearances, clearance{host: host, AskClear: m})
}

// giveClearance answers a question if it can, and reports whether the question is done with.
func (r *Roster) giveClearance(c clearance) (done bool) {
	next := Session{Who: Who{Client: c.Client}, joinedAt: c.Joined}
	sessions := r.byAccount[c.Account]
	if len(sessions) > 0 && byJoining(sessions[0], &next) < 0 {
		return r.leftLately(c.Client) || r.mesh.View.Gone(c.host.Node)
	}
	r.groups.Announce(c.host, peer.Clear{Client: c.Client})
	return true
}

// TakeClear takes another worker's answer.
func (r *Roster) TakeClear(from *mesh.Link, m peer.Clear) {
	for _, a := range r.admissions {
		if a.session.Client == m.Client {
			a.uncleared = mesh.Without(a.uncleared, from)
		}
	}
}

// replaceEarlier kicks each of an account's sessions that began before the latest to have been let in. Every worker does this,
// since the two sessions may have come through different gateways, and any one worker may hear of them in either order.
func (r *Roster) replaceEarlier(account string) {
	laterIsLetIn := false
	for _, s := range slices.Backward(r.byAccount[account]) {
		if laterIsLetIn && !s.replaced {
			s.replaced = true
			r.Kick(s, replacedReason)
		}
		if s.isLetIn() {
			laterIsLetIn = true
		}
	}
}

// Tend takes each session that waits for something as far as it can go. It follows the reading of the gateways' records.
func (r *Roster) Tend() {
	r.tendPresences()
	r.clearances = slices.DeleteFunc(r.clearances, r.giveClearance)
	r.admissions = slices.DeleteFunc(r.admissions, r.admit)
}

// admit claims a session's account once the earlier sessions have ended, and reports whether the admission is done with.
func (r *Roster) admit(a *admission) (done bool) {
	s := a.session
	a.uncleared = slices.DeleteFunc(a.uncleared, func(p *mesh.Link) bool { return r.mesh.View.Gone(p.Node) })
	r.replaceEarlier(s.Account)
	switch {
	case !r.isWanted(s):
	case !r.mesh.IsSettled() || r.clock.Tick < r.presences.awaitedAccounts[s.Account]:
		return false
	case r.byAccount[s.Account][0] == s && len(a.uncleared) == 0:
		r.claimAccount(s, r.clock.Tick, a.deadline)
	case r.clock.Tick > a.deadline:
		r.Kick(s, inUseReason)
	default:
		return false
	}
	return true
}

// isWanted reports whether a session has neither ended nor been replaced.
func (r *Roster) isWanted(s *Session) bool { return r.sessions[s.Client] == s && !s.replaced }

// claimAccount brings a client's entities back, once the last client to have them has put them away.
func (r *Roster) claimAccount(s *Session, at, deadline wire.Tick) {
	r.saver.Claim(store.AccountKey(s.Account), at, func(c store.Claim) {
		switch {
		case !c.Busy:
			r.enterAccount(s, c.Records)
		case r.clock.Tick > deadline:
			r.Kick(s, inUseReason)
		case r.isWanted(s):
			r.claimAccount(s, r.clock.Tick+saving.RetryTicks, deadline)
		}
	})
}

func (r *Roster) enterAccount(s *Session, records []store.Record) {
	release := func() { r.groups.ChangeKey(store.Release, store.AccountKey(s.Account)) }
	returning, readable := r.world.RestoreAccount(s.Who, records)
	if !readable {
		// A fresh start would hide the loss from the player, and tangle the repair.
		r.Kick(s, UnreadableReason)
		release()
		return
	}
	r.greet(s, returning, release)
}

// greet tells the game of a session, and then calls a function.
func (r *Roster) greet(s *Session, returning bool, then func()) {
	wanted := func() bool { return r.isWanted(s) }
	r.world.RunJoinHook(s.Who, returning, wanted, func(panicked bool) {
		switch {
		case !wanted():
		case panicked && !returning:
			r.Kick(s, game.ErrCannotAdmit.Error())
		default:
			r.welcome(s)
		}
		then()
	})
}

func (r *Roster) welcome(s *Session) {
	if !r.world.HasJoinHook() {
		// Nothing will give the client an avatar, so it looks from the origin.
		s.gateway.Out = stream.Focus{Client: s.Client, Points: []geom.Vec3{{}}}.Append(s.gateway.Out)
	}
	s.on(joinHookRan)
	r.addPresence(s.Who)
	r.world.TellAtEndOfTick(s.gateway, stream.AppendJoined(nil, s.Client))
}
