package worker

// runErrands carries out, at the end of a tick, what entities have asked for that reaches beyond themselves. Until then
// each wish is only a field of its entity, which a failed transaction undoes with the rest.
func (w *Worker) runErrands() {
	for i := 0; i < len(w.errands); i++ {
		e := w.errands[i]
		rare := e.more()
		w.tellEvicted(e)
		for _, t := range rare.timers {
			if t.unstarted && e.life < broken {
				w.startJob(t)
			}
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
