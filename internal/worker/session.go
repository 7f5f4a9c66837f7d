package worker

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxFocuses limits the points that the game gives one client to look from.
	maxFocuses = 16
	// maxFocusMetres keeps a focus among the cells that entities can reach.
	maxFocusMetres = float64(pose.MaxSteps)
	// accountPatience is how long a client waits for an account that is in use.
	accountPatience = 30 * time.Second
)

// ErrNoClient says that a client is not connected.
var ErrNoClient = errors.New("the client is not connected")

// Session is a client, as the game's hooks see it.
type Session struct {
	Client wire.ClientID
	stream.Identity
}

// session is a client. Every worker knows every one.
type session struct {
	Session
	link   *link
	joined wire.Tick
	term   uint64
	memo   stream.Memo
	// until is when it ends, while it has no gateway.
	until     wire.Tick
	kickedFor string
}

func (w *Worker) session(client wire.ClientID) (*session, error) {
	if s := w.sessions[client]; s != nil {
		return s, nil
	}
	// Clients go at any moment, so this is counted but is no mistake of the game's.
	w.stats.Faults["client gone"]++
	return nil, ErrNoClient
}

func (w *Worker) join(l *link, m stream.Join) {
	s := w.enrol(l, &m)
	switch {
	case s == nil:
	case !w.spent.Spend(&s.Identity, s.Client, w.utc) && m.Host:
		w.kick(s, stream.SpentReason)
	case !m.Host:
	case s.Account == "":
		w.greet(s, w.game.Join)
	default:
		w.claimAccount(s, w.tick, w.tick+wire.Tick(w.settings.Ticks(accountPatience)))
	}
}

func (w *Worker) greet(s *session, hook func(*Worker, Session)) {
	if w.game.Join == nil {
		s.link.out = stream.Focus{Client: s.Client, Points: []geom.Vec3{{}}}.Append(s.link.out)
	}
	if hook != nil && !w.guard(func() { hook(w, s.Session) }) {
		w.kick(s, errCannotAdmit.Error())
	}
	w.notices = append(w.notices, notice{link: s.link, record: stream.AppendJoined(nil, s.Client)})
}

// claimAccount brings a client's entities back. If they are still in the world, the client that has them must go.
func (w *Worker) claimAccount(s *session, at, deadline wire.Tick) {
	key := store.AccountKey(s.Account)
	w.claim(key, at, func(c store.Claim) {
		switch {
		case c.Busy && w.tick > deadline:
			w.kick(s, "the account is in use")
		case c.Busy && w.sessions[s.Client] != nil:
			w.kickEarlier(s)
			w.claimAccount(s, w.tick+claimRetry, deadline)
		case !c.Busy:
			w.enterAccount(s, c.Records)
			w.changeKey(store.Release, key, store.Record{})
		}
	})
}

func (w *Worker) kickEarlier(s *session) {
	for _, id := range slices.Sorted(maps.Keys(w.sessions)) {
		if other := w.sessions[id]; other.Account == s.Account && (other.joined < s.joined || other.joined == s.joined && id < s.Client) {
			w.kick(other, "the account has joined from somewhere else")
		}
	}
}

func (w *Worker) enterAccount(s *session, records []store.Record) {
	whole := true
	for _, record := range records {
		whole = w.restore(record, store.AccountKey(s.Account), s.Client) && whole
	}
	switch {
	case w.sessions[s.Client] == nil:
	case !whole:
		// A fresh start would hide the loss from the player, and tangle the repair.
		w.kick(s, "your saved game cannot be read by this server; it has been kept")
	case len(records) > 0:
		w.greet(s, w.game.Return)
	default:
		w.greet(s, w.game.Join)
	}
}

// Kick ends a client's connection, and tells it why.
func (w *Worker) Kick(client wire.ClientID, reason string) error {
	s, err := w.session(client)
	if err == nil {
		w.kick(s, reason)
	}
	return err
}

func (w *Worker) kick(s *session, reason string) {
	s.link.out = stream.Kick{Client: s.Client, Reason: reason}.Append(s.link.out)
	if s.link == &w.nowhere {
		s.until, s.kickedFor = w.tick, reason
		for _, p := range w.peers {
			w.sendOrphan(p, s)
		}
	}
}

// SetFocus replaces the points that a client looks from, besides its avatar.
func (w *Worker) SetFocus(client wire.ClientID, spaceName string, points []geom.Vec3) error {
	s, err := w.session(client)
	if err != nil {
		return err
	}
	if _, err := w.openSpace(spaceName); err != nil {
		return err
	}
	if len(points) > maxFocuses || slices.ContainsFunc(points, func(p geom.Vec3) bool { return !(p.Length() <= maxFocusMetres) }) {
		return w.refuse("bad focus", fmt.Errorf("a client may look from up to %d finite points, not from %v", maxFocuses, points))
	}
	if s.link == &w.nowhere {
		s.memo.Space, s.memo.Points = spaceName, slices.Clone(points)
	}
	s.link.out = stream.Focus{Client: client, Space: spaceName, Points: points}.Append(s.link.out)
	return nil
}

// Avatar returns the entity that takes a client's input, or 0.
func (w *Worker) Avatar(client wire.ClientID) wire.EntityID {
	if s := w.sessions[client]; s != nil {
		return s.memo.Avatar
	}
	return 0
}
