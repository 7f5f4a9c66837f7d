package worker

import (
	"slices"

	"github.com/throng/throng/internal/wire"
)

// This file has the rounds by which a worker finds out that the ghosts it needs have come. Package wants says how they work.

// sendRounds ends a tick's records, so that each answer and echo follows the ghosts and handovers that it vouches for.
func (w *Worker) sendRounds() {
	round, due := w.sight.wants.Start()
	for _, p := range w.peers {
		if due {
			p.out = wire.AppendUvarints(w.begin(p, opRound), round, w.view.Version)
		}
		if p.round != 0 && w.view.Version >= p.roundView {
			w.answerRound(p)
		}
	}
	w.sight.echoes = slices.DeleteFunc(w.sight.echoes, func(e echo) bool {
		p := find(w.peers, e.to)
		if p != nil {
			p.out = wire.AppendUvarints(w.begin(p, opEcho), uint64(e.onBehalfOf), e.round)
		}
		return p != nil || w.view.Gone(e.to)
	})
}

func (w *Worker) answerRound(asker *link) {
	var echoes []*link
	for _, p := range w.peers {
		if p != asker && p.unaccepted > 0 {
			p.out = wire.AppendUvarints(w.begin(p, opPleaseEcho), uint64(asker.node), asker.round)
			echoes = append(echoes, p)
		}
	}
	b := wire.AppendUvarints(w.begin(asker, opRoundAnswer), asker.round)
	asker.out = appendNodes(b, echoes)
	asker.round = 0
}

func (w *Worker) readRound(l *link, r *wire.Reader) {
	l.round = r.Uvarint()
	l.roundView = r.Uvarint()
	w.sight.newestHeard = max(w.sight.newestHeard, l.roundView)
	if !l.heard {
		// Ghosts have been kept for it until it should say what it wants.
		l.heard = true
		w.stale = true
	}
}

func (w *Worker) readRoundAnswer(l *link, r *wire.Reader) {
	round := r.Uvarint()
	w.sight.wants.Answer(l.node, round, readNodes(r))
}

func (w *Worker) tallyRounds() {
	s := &w.sight
	if !s.wants.Waiting() {
		return
	}
	var workers []wire.Node
	for _, p := range w.peers {
		// One that is still starting has nothing but what it is handed, and that is echoed.
		if starting := !p.heard && p.node > w.config.ID; !starting && !p.retired {
			workers = append(workers, p.node)
		}
	}
	s.wants.Tally(workers, func(n wire.Node) bool { return w.view.Gone(n) || w.links[n] != nil && w.links[n].retired })
	for len(s.views) > 1 && s.wants.Complete(s.views[1].round) {
		s.views = slices.Delete(s.views, 0, 1)
	}
}
