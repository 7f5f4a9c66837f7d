package worker

import (
	"errors"
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// claimRetry is the ticks between claims of a key that is busy.
const claimRetry = 6

// saver builds the worker's requests to the store, of which one is out at a time.
//
// A whole checkpoint is cut at the end of a tick, once in each period. To keep that tick short, an entity
// is encoded at its last run before the cut, and only those that change after that are left for it. Between
// those, a partial one is cut as soon as something is waiting to be durable.
type saver struct {
	next          store.Request
	dirty, urgent []*Entity
	// finals are the handovers and tombstones, the latest for each entity, and final their indexes.
	finals  []store.Record
	final   map[wire.EntityID]int
	saved   []call // for those who asked to be told
	claims  []claim
	lookups []lookup
	hopes   []func() // each is run once the next request is durable

	cutAt              wire.Tick
	wantWhole, wantNow bool

	// The request that is out, and what waits for its reply.
	out             *store.Request
	taken           bool
	reply           *store.Reply
	outSaved        []call
	outClaims       []claim
	outLookups      []lookup
	outHopes        []func()
	number, durable uint32
	spare           []byte
}

type claim struct {
	key  store.Key
	at   wire.Tick
	then func(store.Claim)
}

type lookup struct {
	store.Lookup
	at wire.Tick
	// of, if set, must still be alive when it is sent.
	of   *Entity
	then func(store.Found)
}

func (w *Worker) lookUp(l lookup) { w.saver.lookups = append(w.saver.lookups, l) }

func (w *Worker) whenDurable(do func()) {
	w.saver.hopes, w.saver.wantNow = append(w.saver.hopes, do), true
}

// Request returns what the worker wants of the store, once, or nil. The driver repeats it until it succeeds.
func (w *Worker) Request() *store.Request {
	if s := &w.saver; s.out != nil && !s.taken {
		s.taken = true
		return s.out
	}
	return nil
}

// Reply gives the worker the store's reply, for its next Step.
func (w *Worker) Reply(reply store.Reply) { w.saver.reply = &reply }

// Stop ends the entities' logic. Go on stepping until Idle, for calls to run and everything to be saved.
func (w *Worker) Stop() { w.stopping = true }

// Idle reports whether the worker has nothing on its way and nothing unsaved.
func (w *Worker) Idle() bool {
	s := &w.saver
	return s.out == nil && !s.unsaved() && w.calm()
}

func (w *Worker) calm() bool {
	return len(w.calls.queued)+len(w.calls.channels)+len(w.transactions) == 0
}

func (s *saver) unsaved() bool {
	return s.wantNow || len(s.dirty)+len(s.finals)+len(s.next.Log)+len(s.next.Spaces) > 0
}

func (w *Worker) saves(e *Entity) bool { return !w.config.Ephemeral && !e.kind.Transient }

// noteChange follows each tick in which an entity's code has run.
func (w *Worker) noteChange(e *Entity) {
	s := &w.saver
	if !w.saves(e) || e.life != alive {
		return
	}
	if e.dirty = true; e.ranFor > 0 && w.tick <= s.cutAt && w.tick+wire.Tick(e.interval) > s.cutAt {
		w.log(e)
	} else if !e.listed {
		e.listed, s.dirty = true, append(s.dirty, e)
	}
}

func (w *Worker) log(e *Entity) {
	if e.dirty && e.life == alive {
		w.saved = w.appendEntity(w.saved[:0], e, true)
		record := store.Record{ID: e.id, Generation: e.generation, Tick: w.tick, Holder: w.config.ID, Writer: w.config.ID, Data: w.saved}
		w.saver.next.Log, e.dirty, e.logged = record.Append(w.saver.next.Log), false, true
	}
}

// pin keeps an entity here until its state at the next cut is durable, so that no other worker can save a
// part of what it did with others.
func (w *Worker) pin(e *Entity) {
	if s := &w.saver; w.saves(e) {
		e.pinned, s.urgent, s.wantNow = s.number+1, append(s.urgent, e), true
	}
}

// Save has the entity handle a message once its state at the end of this tick, or a later one, is durable.
func (e *Entity) Save(message any) error {
	w, s := e.worker, &e.worker.saver
	if e.kind.Transient {
		return w.refuse("transient entity cannot be saved", errors.New("an entity of a transient kind is never saved"))
	}
	c, err := w.newCall(e.id, message)
	if err == nil {
		c.from, w.calls.channelBytes = 0, w.calls.channelBytes+c.size()
		s.saved, s.urgent, s.wantNow = append(s.saved, c), append(s.urgent, e), true
	}
	return err
}

func (w *Worker) logFinal(record store.Record) {
	s := &w.saver
	if i, present := s.final[record.ID]; present {
		s.finals[i] = record
	} else {
		s.final[record.ID], s.finals = len(s.finals), append(s.finals, record)
	}
}

func (w *Worker) logTombstone(id wire.EntityID, generation wire.Generation) {
	w.logFinal(store.Record{ID: id, Generation: generation + 1, Tick: w.tick, Holder: w.config.ID, Writer: w.config.ID})
}

func (w *Worker) changeKey(op store.Op, key store.Key, record store.Record) {
	w.change(store.Change{Op: op, Key: key, Record: record})
}

func (w *Worker) change(c store.Change) {
	w.saver.next.Changes, w.saver.wantNow = append(w.saver.next.Changes, c), true
}

// logEnd saves the end of an entity's life here. One whose code panicked is set aside, and is not lost.
func (w *Worker) logEnd(e *Entity) {
	var account string
	if e.rare != nil {
		account = e.rare.account
	}
	key := store.AccountKey(account)
	if at := stream.CellAt(e.position); account == "" && e.life == parked {
		key = store.CellKey(e.space.Name, at.X, at.Z)
	} else if account == "" {
		key = store.AsideKey()
	}
	kept := e.life == parked || e.life == broken && (e.cell != nil || e.logged) && w.saves(e)
	switch {
	case kept:
		e.more().shelved = true
		w.change(store.Change{Op: store.Park, Key: key, Name: e.name(), Record: store.Record{ID: e.id, Generation: e.generation, Data: w.appendEntity(nil, e, false)}})
	case account != "":
		w.changeKey(store.Unbind, key, store.Record{ID: e.id})
	}
	if !kept && e.rare != nil && (e.rare.shelved || e.rare.naming.key != "") {
		w.change(store.Change{Op: store.Forget, Name: e.name(), Record: store.Record{ID: e.id}})
	}
	if e.logged {
		w.logTombstone(e.id, e.generation)
	}
	if len(w.peers) == 0 {
		return
	}
	ended := func() { w.finder.trails[e.id] = trail{0, e.generation + 1, w.tick + 2*trailTicks} }
	if kept {
		// A caller must not look in the store before it is there.
		w.finder.trails[e.id] = trail{w.config.ID, e.generation + 1, never}
		w.whenDurable(ended)
	} else if e.generation > 0 {
		ended()
	}
}

// claim asks for a key's entities, from a tick on.
func (w *Worker) claim(key store.Key, at wire.Tick, then func(store.Claim)) {
	w.saver.claims = append(w.saver.claims, claim{key, at, then})
}

// checkpoint ends a tick by cutting a request, if one is called for and none is out.
func (w *Worker) checkpoint() {
	s := &w.saver
	if s.out != nil {
		return
	}
	// While a lost worker is not yet fenced, its claims would look as if they still stood.
	s.claims = slices.DeleteFunc(s.claims, func(c claim) bool {
		due := w.recovered == w.view.Membership && c.at <= w.tick && !w.stopping
		if due {
			s.outClaims, s.next.Claims = append(s.outClaims, c), append(s.next.Claims, c.key)
		}
		return due
	})
	s.lookups = slices.DeleteFunc(s.lookups, func(l lookup) bool {
		due := w.recovered == w.view.Membership && l.at <= w.tick && !w.stopping
		if due && (l.of == nil || l.of.life == alive) {
			s.outLookups, s.next.Lookups, s.wantNow = append(s.outLookups, l), append(s.next.Lookups, l.Lookup), true
		}
		return due
	})
	if w.wantsRecovery() {
		s.next.Recover = &store.Members{Membership: w.view.Membership, Workers: w.view.Workers, Newest: w.view.Newest}
	}
	whole := s.wantWhole || w.tick >= s.cutAt && !w.stopping || w.stopping && s.unsaved()
	if !whole && !s.wantNow && s.next.Claims == nil && s.next.Recover == nil {
		return
	}
	for _, e := range s.urgent {
		w.log(e)
	}
	if whole {
		for _, e := range s.dirty {
			w.log(e)
			e.listed = false
		}
		s.dirty, s.cutAt = slices.Delete(s.dirty, 0, len(s.dirty)), w.tick+wire.Tick(w.settings.Ticks(w.settings.CheckpointInterval))
		if w.config.Ephemeral {
			s.cutAt += wire.Tick(w.settings.Ticks(time.Minute)) // it only lets the store forget tombstones
		}
	}
	for i := range s.finals {
		s.next.Log = s.finals[i].Append(s.next.Log)
	}
	s.number++
	r := s.next
	r.Worker, r.Number, r.Tick, r.Whole, r.Membership = w.config.ID, uint64(s.number), w.tick, whole, w.view.Membership
	s.out, s.taken, s.outSaved, s.outHopes, s.hopes = &r, false, s.saved, s.hopes, nil
	s.next, s.urgent, s.finals, s.saved, s.wantWhole, s.wantNow = store.Request{Log: s.spare}, nil, nil, nil, false, false
	clear(s.final)
}

func (w *Worker) takeReply() {
	s := &w.saver
	if s.reply == nil {
		return
	}
	request, reply, claims := s.out, s.reply, s.outClaims
	s.out, s.reply, s.outClaims, s.durable, s.spare = nil, nil, nil, s.number, request.Log[:0]
	for _, c := range w.take(&s.outSaved) {
		w.enqueue(c)
	}
	for _, do := range s.outHopes {
		do()
	}
	for i, c := range claims {
		c.then(reply.Claims[i])
	}
	for i, l := range s.outLookups {
		l.then(reply.Found[i])
	}
	s.outHopes, s.outLookups = nil, nil
	if request.Recover != nil {
		w.takeRecovery(request.Recover, reply.Recovered)
	}
}
