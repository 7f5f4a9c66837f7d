package worker

import (
	"fmt"
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// SetOwner gives the entity to a client, or with 0 to the server, at the end of the tick.
func (e *Entity) SetOwner(client wire.ClientID) error {
	w, rare := e.worker, e.more()
	if client != 0 && e.kind.Unseen {
		return w.refuse("bad owner", fmt.Errorf("a %s is unseen, so no client can own one", e.kind.Name))
	}
	var account string
	if client != 0 {
		s, err := w.session(client)
		if err != nil {
			return err
		}
		if !e.kind.Transient {
			account = s.Account
		}
	}
	// The account is noted now, since the client may have left by the end of the tick.
	rare.passing, rare.heir, rare.heirAccount, w.errands = client != e.owner, client, account, append(w.errands, e)
	return nil
}

// pass carries out a change of owner. The store hears of it together with the entity's state.
func (w *Worker) pass(e *Entity) {
	rare, account := e.rare, e.rare.heirAccount
	if rare.passing = false; rare.account != "" {
		w.changeKey(store.Unbind, store.AccountKey(rare.account), store.Record{ID: e.id})
	}
	if account != "" {
		w.changeKey(store.Bind, store.AccountKey(account), store.Record{ID: e.id})
	}
	w.touch(e)
	w.pin(e)
	w.retell(e, true, func() {
		w.disown(e)
		if e.owner = rare.heir; e.owner != 0 {
			w.owned[e.owner] = append(w.owned[e.owner], e)
		}
	})
	w.steered = slices.DeleteFunc(w.steered, func(other *Entity) bool { return other == e })
	rare.account, rare.inputs, rare.leavesAt, rare.hauntedIn, e.steered = account, nil, 0, nil, false
	if e.owner == 0 {
		e.observedAt, e.sleepAfter = w.tick, w.sleepTicks(e.kind.SleepWhenUnobserved)
	} else {
		e.sleepAfter = 0
		w.Run(e, e.Wake)
	}
}

func (w *Worker) disown(e *Entity) {
	if e.owner == 0 {
		return
	}
	if w.owned[e.owner] = slices.DeleteFunc(w.owned[e.owner], func(other *Entity) bool { return other == e }); len(w.owned[e.owner]) == 0 {
		delete(w.owned, e.owner)
	}
}

// abandon puts away an entity whose client has left, once the game's time for it is up, or its account has come back.
func (w *Worker) abandon(e *Entity) {
	if hook := e.kind.Abandoned; hook != nil && e.life <= alive && !e.visiting && !w.stopping {
		rare := e.more()
		if rare.leavesAt == 0 {
			w.Run(e, func() { rare.leavesAt = w.tick + wire.Tick(w.settings.Ticks(max(0, hook(e)))) })
		}
		if w.tick < rare.leavesAt && !w.isOnline(rare.account) {
			return
		}
	}
	if e.rare == nil || !e.rare.passing {
		w.park(e)
	}
}

func (w *Worker) isOnline(account string) bool {
	for _, s := range w.sessions {
		if account != "" && s.Account == account {
			return true
		}
	}
	return false
}

// Tie tells a client's gateway to subscribe it to an entity, to end that, or to give the entity its input.
func (w *Worker) Tie(op stream.Op, client wire.ClientID, id wire.EntityID) error {
	s, err := w.session(client)
	if err != nil {
		return err
	}
	m := stream.Tie{Op: op, Client: client, ID: id}
	if s.link == &w.nowhere {
		s.memo.Apply(m)
	}
	w.notices = append(w.notices, notice{link: s.link, record: m.Append(nil)})
	return nil
}

// follow has a gateway hear of an entity wherever that is, or stops that.
func (w *Worker) follow(l *link, id wire.EntityID, on bool) {
	e := w.entities[id]
	w.retell(e, false, func() {
		if w.followers[id] = slices.DeleteFunc(w.followers[id], func(other *link) bool { return other == l }); on {
			w.followers[id] = append(w.followers[id], l)
		} else if len(w.followers[id]) == 0 {
			delete(w.followers, id)
		}
		if e != nil {
			e.followed = w.followers[id] != nil
		}
	})
}
