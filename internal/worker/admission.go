package worker

import (
	"cmp"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file takes a session from its gateway's word to the game's join hook, on the one worker that hosts it. The steps are:
// spend its token, see off its account's earlier sessions on every worker, claim the account's entities, and greet it.

// accountPatience is how long a client waits for an account that is in use.
const accountPatience = 30 * time.Second

const (
	inUseReason      = "the account is in use"
	replacedReason   = "the account has joined from somewhere else"
	unreadableReason = "your saved game cannot be read by this server; it has been kept"
)

// admission is a session that waits for its account's earlier ones to end.
type admission struct {
	session  *session
	deadline wire.Tick
	// uncleared are the workers that have been asked whether they are done with the earlier ones, and have yet to say so.
	uncleared []*link
}

// clearance is such a question. Its answer follows all that this worker has given to the account, so the host's claim finds that.
type clearance struct {
	host    *link
	account string
	next    session
}

func (w *Worker) readJoin(l *link, m stream.Join) {
	s := w.enrol(l, &m)
	switch {
	case s == nil:
	case m.Host:
		w.host(s)
	default:
		w.spent.Spend(&s.Identity, s.Client, w.utc)
		w.replaceEarlier(s.Account)
		// The news that it has been greeted may have been lost with its last gateway.
		if m.Asks && s.welcomed && s.memo.Host == w.config.ID {
			l.out = stream.AppendJoined(l.out, s.Client)
		}
	}
}

func (w *Worker) readMemo(l *link, m stream.Memo) {
	s := w.sessions[m.Client]
	if s == nil || s.link != l {
		return
	}
	s.memo = m
	w.replaceEarlier(s.Account)
	// The client went on through this gateway before its first one's word had come, which is now too late to count.
	if m.Host == w.config.ID && !m.Greeted && !s.hosted {
		w.host(s)
	}
}

func (w *Worker) host(s *session) {
	s.hosted = true
	s.welcomed = false
	spent := func(allowed bool) {
		if allowed {
			w.accept(s)
		} else {
			w.kick(s, stream.SpentReason)
		}
	}
	allowed := w.spent.Spend(&s.Identity, s.Client, w.utc)
	if !allowed || s.Once == "" {
		spent(allowed)
		return
	}
	// Only the store remembers over a restart.
	w.spend(store.Token{Once: s.Once, Client: s.Client, Expires: s.Expires, Now: w.utc.Unix()}, spent)
}

// accept follows the check of a session's token.
func (w *Worker) accept(s *session) {
	s.accepted = true
	if s.Account == "" {
		w.greet(s, false, nil)
		return
	}
	w.admissions = append(w.admissions, &admission{s, w.tick + w.ticks(accountPatience), slices.Clone(w.peers)})
	for _, p := range w.peers {
		b := wire.AppendBlob(w.begin(p, opAskClear), s.Account)
		b = wire.AppendID(b, s.Client)
		p.out = wire.AppendVarints(b, s.joined)
	}
}

func (w *Worker) giveClearances() {
	w.clearances = slices.DeleteFunc(w.clearances, func(c clearance) bool {
		if sessions := w.byAccount[c.account]; len(sessions) > 0 && compareSessions(sessions[0], &c.next) < 0 {
			_, left := w.left[c.next.Client]
			return left || w.view.Gone(c.host.node)
		}
		w.announce(c.host, opClear, wire.AppendID(nil, c.next.Client))
		return true
	})
}

func (w *Worker) readClear(from *link, client wire.ClientID) {
	for _, a := range w.admissions {
		if a.session.Client == client {
			a.uncleared = slices.DeleteFunc(a.uncleared, func(p *link) bool { return p == from })
		}
	}
}

func compareSessions(a, b *session) int {
	return cmp.Or(cmp.Compare(a.joined, b.joined), cmp.Compare(a.Client, b.Client))
}

// replaceEarlier kicks each of an account's sessions that began before the latest to have been let in. Every worker does this,
// since the two may have come through different gateways, and any one worker may hear of them in either order.
func (w *Worker) replaceEarlier(account string) {
	replaced := false
	for _, s := range slices.Backward(w.byAccount[account]) {
		if replaced && !s.replaced {
			s.replaced = true
			w.kick(s, replacedReason)
		}
		replaced = replaced || s.accepted || s.memo.Greeted
	}
}

func (w *Worker) admitWaiting() {
	w.giveClearances()
	w.admissions = slices.DeleteFunc(w.admissions, func(a *admission) bool {
		s := a.session
		a.uncleared = slices.DeleteFunc(a.uncleared, func(p *link) bool { return w.view.Gone(p.node) })
		w.replaceEarlier(s.Account)
		switch {
		case !w.stillWanted(s):
		case !w.isSettled() || w.tick < w.presences.awaitedAccounts[s.Account]:
			return false
		case w.byAccount[s.Account][0] == s && len(a.uncleared) == 0:
			w.claimAccount(s, w.tick, a.deadline)
		case w.tick > a.deadline:
			w.kick(s, inUseReason)
		default:
			return false
		}
		return true
	})
}

func (w *Worker) stillWanted(s *session) bool { return w.sessions[s.Client] == s && !s.replaced }

// claimAccount brings a client's entities back, once the last client to have them has put them away.
func (w *Worker) claimAccount(s *session, at, deadline wire.Tick) {
	key := store.AccountKey(s.Account)
	w.claim(key, at, func(c store.Claim) {
		switch {
		case !c.Busy:
			w.enterAccount(s, c.Records, func() { w.changeKey(store.Release, key, store.Record{}) })
		case w.tick > deadline:
			w.kick(s, inUseReason)
		case w.stillWanted(s):
			w.claimAccount(s, w.tick+claimRetry, deadline)
		}
	})
}

func (w *Worker) enterAccount(s *session, records []store.Record, release func()) {
	counts := w.restoreAll(records, source{store.AccountKey(s.Account), true, s.Client})
	if counts[unreadable] > 0 {
		// A fresh start would hide the loss from the player, and tangle the repair.
		w.kick(s, unreadableReason)
		release()
		return
	}
	w.greet(s, counts[revived] > 0, release)
}

// greet tells the game of a session, and then calls a function, which may be nil.
func (w *Worker) greet(s *session, returning bool, then func()) {
	logic := "OnJoin"
	hook := w.game.Join
	if returning {
		logic = "OnReturn"
		hook = w.game.Return
	}
	w.runWorld(run{logic: logic}, func() {
		if w.stillWanted(s) && hook != nil {
			hook(w, s.Session)
			w.later(w.linkRunToWorld)
		}
	}, func(result outcome) {
		switch {
		case !w.stillWanted(s):
		case result == panicked && !returning:
			w.kick(s, errCannotAdmit.Error())
		default:
			w.welcome(s)
		}
		if then != nil {
			then()
		}
	})
}

func (w *Worker) welcome(s *session) {
	if w.game.Join == nil {
		s.link.out = stream.Focus{Client: s.Client, Points: []geom.Vec3{{}}}.Append(s.link.out)
	}
	s.welcomed = true
	w.addPresence(s.Session)
	w.notices = append(w.notices, notice{link: s.link, record: stream.AppendJoined(nil, s.Client)})
}
