package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/wants"
)

// This file is the part of sight that talks to other workers: what they want of this worker, and the rounds by which
// each finds out that its ghosts have come. Package wants says how rounds work.

// asker is what sight knows of another worker.
type asker struct {
	// wants are what the worker's queries need. heard says that it has told them all, and toldWants that it has been told this worker's.
	wants            map[wants.Subject]struct{}
	heard, toldWants bool
	// round is the round that it is owed an answer to, or 0. The answer waits until this worker has a view as new as roundView.
	round, roundView uint64
}

// echo is a peer.Echo that is owed to a worker.
type echo struct {
	to     wire.Node
	record peer.Echo
}

func (s *sight) asker(p *mesh.Link) *asker {
	a := s.askers[p.Node]
	if a == nil {
		a = &asker{wants: map[wants.Subject]struct{}{}}
		s.askers[p.Node] = a
	}
	return a
}

// hasHeardFrom reports whether a worker has told all that it wants.
func (s *sight) hasHeardFrom(p *mesh.Link) bool { return s.asker(p).heard }

// wanting returns the workers that want an entity by its id.
func (s *sight) wanting(id wire.EntityID) []*mesh.Link { return s.wantedBy[id] }

func (s *sight) isWanted(id wire.EntityID) bool { return len(s.wantedBy) > 0 && s.wantedBy[id] != nil }

// losePeer forgets what a worker that is gone had asked for.
func (s *sight) losePeer(p *mesh.Link) {
	for subject := range s.asker(p).wants {
		s.setWanted(p, subject, false)
	}
	delete(s.askers, p.Node)
}

func (s *sight) takeWant(from *mesh.Link, m peer.Want) {
	if m.Subject.Cell == stream.Wide {
		return
	}
	e, c := s.setWanted(from, m.Subject, m.On)
	switch {
	case e != nil && e.cell != nil:
		s.ghosts.refresh(e, nil)
	case c != nil:
		s.ghosts.refreshCell(c)
	}
}

// setWanted returns the entity or the cell whose ghosts may have to change.
func (s *sight) setWanted(p *mesh.Link, subject wants.Subject, on bool) (*Entity, *cell) {
	update := mesh.Without
	if on {
		update = func(links []*mesh.Link, p *mesh.Link) []*mesh.Link { return mesh.Union(links, p) }
		s.asker(p).wants[subject] = struct{}{}
	} else {
		delete(s.asker(p).wants, subject)
	}

	if subject.ID == 0 {
		c := s.grid.cell(s.grid.space(subject.Space), subject.Cell)
		c.wantedBy = update(c.wantedBy, p)
		c.prune()
		return nil, c
	}
	s.wantedBy[subject.ID] = update(s.wantedBy[subject.ID], p)
	if len(s.wantedBy[subject.ID]) == 0 {
		delete(s.wantedBy, subject.ID)
	}
	e := s.population.get(subject.ID)
	if e != nil {
		e.wanted = s.isWanted(e.id)
	}
	return e, nil
}

// sendRounds ends a tick's records, so that each answer and echo follows the ghosts and handovers that it vouches for.
func (s *sight) sendRounds() {
	view := s.mesh.View
	round, due := s.wants.Start()
	for _, p := range s.mesh.Peers {
		if due {
			p.Send(peer.Round{Round: round, View: view.Version})
		}
		if a := s.asker(p); a.round != 0 && view.Version >= a.roundView {
			s.answerRound(p, a.round)
			a.round = 0
		}
	}
	for _, e := range s.echoes {
		if p := s.mesh.Peer(e.to); p != nil {
			p.Send(e.record)
		}
	}
	s.echoes = slices.DeleteFunc(s.echoes, func(e echo) bool { return s.mesh.Peer(e.to) != nil || view.Gone(e.to) })
}

func (s *sight) answerRound(to *mesh.Link, round uint64) {
	answer := peer.RoundAnswer{Round: round}
	for _, p := range s.mesh.Peers {
		if p != to && s.finder.AwaitsAcceptance(p) {
			p.Send(peer.PleaseEcho{To: to.Node, Round: round})
			answer.Echoes = append(answer.Echoes, p.Node)
		}
	}
	to.Send(answer)
}

func (s *sight) takeRound(from *mesh.Link, m peer.Round) {
	a := s.asker(from)
	a.round = m.Round
	a.roundView = m.View
	s.newestHeard = max(s.newestHeard, m.View)
	if !a.heard {
		// Ghosts have been kept for the worker until it should say what it wants.
		a.heard = true
		s.ghosts.markStale()
	}
}

func (s *sight) takeRoundAnswer(from *mesh.Link, m peer.RoundAnswer) {
	s.wants.Answer(from.Node, m.Round, m.Echoes)
}

func (s *sight) takePleaseEcho(from *mesh.Link, m peer.PleaseEcho) {
	s.echoes = append(s.echoes, echo{to: m.To, record: peer.Echo{OnBehalfOf: from.Node, Round: m.Round}})
}

func (s *sight) takeEcho(from *mesh.Link, m peer.Echo) {
	s.wants.Echo(from.Node, m.OnBehalfOf, m.Round)
}

// tallyRounds works out which rounds every worker has answered.
func (s *sight) tallyRounds() {
	if !s.wants.Waiting() {
		return
	}
	var mustAnswer []wire.Node
	for _, p := range s.mesh.Peers {
		// A worker that is still starting has nothing but what it is handed, and that is echoed.
		starting := !s.hasHeardFrom(p) && p.Node > s.mesh.Self
		if !starting && !p.IsRetired() {
			mustAnswer = append(mustAnswer, p.Node)
		}
	}
	s.wants.Tally(mustAnswer, func(n wire.Node) bool { return s.mesh.View.Gone(n) || s.mesh.HasRetired(n) })
	for len(s.views) > 1 && s.wants.Complete(s.views[1].round) {
		s.views = slices.Delete(s.views, 0, 1)
	}
}

// check requires that an entity is marked as wanted exactly when some worker wants it, and that no worker which is gone wants anything.
func (s *sight) check() error {
	for e := range s.population.all() {
		if e.wanted != s.isWanted(e.id) {
			return e.blame(errors.New("it is marked as wanted and no worker wants it, or the reverse"))
		}
	}
	for n, a := range s.askers {
		if len(a.wants) > 0 && s.mesh.View.Gone(n) {
			return fmt.Errorf("worker %d is gone, and still wants ghosts", n)
		}
	}
	return nil
}
