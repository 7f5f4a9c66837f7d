package worker

// runErrands carries out, at the end of a tick, what entities have asked for that reaches beyond themselves. Until then
// each wish is only a field of its entity, which a failed transaction undoes with the rest.
func (w *Worker) runErrands() {
	for i := 0; i < len(w.errands); i++ {
		e := w.errands[i]
		rare := e.more()
		if from := rare.evictedFrom; from != "" && e.life <= alive {
			rare.evictedFrom = ""
			w.Run(e, func() { e.kind.Evicted(e, from) })
		}
		if e.life > alive {
			continue
		}
		if rare.passing {
			w.pass(e)
		}
		if rare.naming.then != nil && !rare.naming.asked {
			w.askForKey(e)
		}
		if rare.ride != nil && !rare.carried {
			rare.carried, w.riders = true, append(w.riders, e)
		}
		for _, t := range rare.timers {
			if t.unstarted {
				w.startJob(t)
			}
		}
		if e.visiting = e.visiting && rare.account != "" && w.sessions[e.owner] == nil; e.visiting {
			w.park(e)
		}
	}
	clear(w.errands)
	closed := w.closed
	w.errands, w.closed = w.errands[:0], nil
	for _, name := range closed {
		w.guard(func() { w.game.Closed(w, name) })
	}
}
