package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxFocuses limits the points that the game gives one client to look from.
	maxFocuses = 16
	// maxFocusMetres keeps a focus among the cells that entities can reach.
	maxFocusMetres = float64(pose.MaxSteps)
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
	// welcomed says that this worker has told the game of it.
	welcomed bool
	// hosted says that it falls to this worker to tell the game, and accepted that this worker has found its token good.
	hosted, accepted bool
	// replaced says that it has been kicked for a later session, and farewelled that its leave hook has run.
	replaced, farewelled bool
}

func (w *Worker) session(client wire.ClientID) (*session, error) {
	if s := w.sessions[client]; s != nil {
		return s, nil
	}
	// Clients go at any moment, so this is no mistake of the game's.
	return nil, w.Decline("client gone", ErrNoClient)
}

// Kick ends a client's connection, and tells it why.
func (w *Worker) Kick(client wire.ClientID, reason string) error {
	s, err := w.session(client)
	if err == nil {
		w.later(func() { w.kick(s, reason) })
	}
	return err
}

func (w *Worker) kick(s *session, reason string) {
	s.link.out = stream.Kick{Client: s.Client, Reason: reason}.Append(s.link.out)
	if s.link == &w.nowhere {
		s.until = w.tick
		s.kickedFor = reason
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
	focus := stream.Focus{Client: client, Space: spaceName, Points: slices.Clone(points)}
	w.later(func() {
		if s.link == &w.nowhere {
			s.memo.Space = focus.Space
			s.memo.Points = focus.Points
		}
		s.link.out = focus.Append(s.link.out)
	})
	return nil
}
