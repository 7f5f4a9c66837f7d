package worker

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// SetOwner gives the entity to a client, or with 0 to the server, at the end of the tick.
func (e *Entity) SetOwner(client wire.ClientID) error {
	w, rare := e.worker, e.edit()
	var account string
	if client != 0 {
		if err := w.checkOwnable(e.kind); err != nil {
			return err
		}
		s, err := w.session(client)
		if err != nil {
			return err
		}
		if !e.kind.Transient {
			account = s.Account
		}
	}
	// The account is noted now, since the client may have left by the end of the tick.
	rare.passing = client != e.owner
	rare.nextOwner = client
	rare.nextAccount = account
	w.pendingEffects = append(w.pendingEffects, e)
	return nil
}

// pass carries out a change of owner. The store hears of it together with the entity's state.
func (w *Worker) pass(e *Entity) {
	rare := e.rare
	account := e.rare.nextAccount
	rare.passing = false
	if rare.account != "" {
		w.changeKey(store.Unbind, store.AccountKey(rare.account), store.Record{ID: e.id})
	}
	if account != "" {
		w.changeKey(store.Bind, store.AccountKey(account), store.Record{ID: e.id})
	}
	w.touch(e)
	w.hurry(e)
	w.retell(e, true, func() {
		w.disown(e)
		e.owner = rare.nextOwner
		if e.owner != 0 {
			w.owned[e.owner] = append(w.owned[e.owner], e)
		}
	})
	w.steered = slices.DeleteFunc(w.steered, func(other *Entity) bool { return other == e })
	rare.account = account
	rare.inputs = nil
	rare.leavesAt = 0
	rare.ghostedIn = nil
	e.steered = false
	e.choices &^= record.ChoseSleep
	if e.owner == 0 {
		e.observedAt, e.sleepAfter = w.tick, w.sleepTicks(e.kind.SleepWhenUnobserved)
	} else {
		e.sleepAfter = 0
		e.Wake()
	}
}

func (w *Worker) disown(e *Entity) {
	if e.owner == 0 {
		return
	}
	w.owned[e.owner] = slices.DeleteFunc(w.owned[e.owner], func(other *Entity) bool { return other == e })
	if len(w.owned[e.owner]) == 0 {
		delete(w.owned, e.owner)
	}
}

// abandonAll deals with the entities of a client that has left, once its leave hook has run.
func (w *Worker) abandonAll(client wire.ClientID) {
	if w.tick < w.presences.awaitedClients[client] && !w.stopping {
		return
	}
	for _, e := range w.owned[client] {
		w.abandon(e)
	}
}

// abandon puts away an entity whose client has left, once the game's time for it is up, or its account has come back.
func (w *Worker) abandon(e *Entity) {
	if e.kind.Abandoned != nil && e.life <= alive && !e.visiting && !w.stopping {
		rare := e.more()
		if rare.leavesAt == 0 && !w.runAbandonedHook(e) {
			return
		}
		if w.tick < rare.leavesAt && len(w.byAccount[rare.account]) == 0 {
			return
		}
	}
	if e.rare == nil || !e.rare.passing {
		w.park(e)
	}
}

// runAbandonedHook reports false if that is postponed.
func (w *Worker) runAbandonedHook(e *Entity) (done bool) {
	var stay time.Duration
	result := w.runEntity(run{logic: "OnAbandoned", entity: e}, func() { stay = e.kind.Abandoned(e) })
	if result == postponed {
		return false
	}
	e.rare.leavesAt = w.tick + w.ticks(max(0, stay))
	return true
}

// Tie tells a client's gateway to subscribe it to an entity, to end that, or to give the entity its input.
func (w *Worker) Tie(op stream.Op, client wire.ClientID, id wire.EntityID) error {
	s, err := w.session(client)
	if err != nil {
		return err
	}
	m := stream.Tie{Op: op, Client: client, ID: id}
	if s.link == &w.nowhere {
		w.later(func() { s.memo.Apply(m) })
	}
	w.notify(notice{link: s.link, record: m.Append(nil)})
	return nil
}

// follow has a gateway hear of an entity wherever that is, or stops that.
func (w *Worker) follow(l *link, id wire.EntityID, on bool) {
	e := w.entities[id]
	w.retell(e, false, func() {
		w.followers[id] = slices.DeleteFunc(w.followers[id], func(other *link) bool { return other == l })
		if on {
			w.followers[id] = append(w.followers[id], l)
		} else if len(w.followers[id]) == 0 {
			delete(w.followers, id)
		}
		if e != nil {
			e.followed = w.followers[id] != nil
		}
	})
}
