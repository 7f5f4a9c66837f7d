package worker

import (
	"cmp"
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// claimRetry is the ticks between claims of a key that is busy.
const claimRetry = 6

// stopGrace is how long calls go on running in a stop. Some chains of them never end.
const stopGrace = 500 * time.Millisecond

// saver builds the worker's requests to the store, of which one is out at a time.
//
// A whole checkpoint is cut at the end of a tick, once in each period. To keep that tick short, an entity
// is encoded at its last run before the cut, and only those that change after that are left for it. Between
// those, a partial one is cut as soon as something is waiting to be durable. It has only sealed groups and handovers.
type saver struct {
	// log is the records that have been encoded for the next whole checkpoint, and dirty the entities that are left.
	log, spare []byte
	dirty      []*Entity
	// handovers has the latest of each entity, and handoverAt their indexes.
	handovers  []store.Record
	handoverAt map[wire.EntityID]int
	next       questions

	cutAt              wire.Tick
	wantWhole, wantNow bool

	// The request that is out, and what waits for its reply.
	out    *store.Request
	asked  questions
	taken  bool
	reply  *store.Reply
	number uint64
}

// questions are what waits for one request's reply.
type questions struct {
	onDurable []func()
	claims    []claim
	lookups   []lookup
	spends    []spend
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

type spend struct {
	token store.Token
	then  func(allowed bool)
}

// claim asks for a key's entities, from a tick on.
func (w *Worker) claim(key store.Key, at wire.Tick, then func(store.Claim)) {
	w.saver.next.claims = append(w.saver.next.claims, claim{key, at, then})
}

func (w *Worker) lookUp(l lookup) { w.saver.next.lookups = append(w.saver.next.lookups, l) }

func (w *Worker) spend(token store.Token, then func(allowed bool)) {
	w.saver.next.spends = append(w.saver.next.spends, spend{token, then})
	w.saver.wantNow = true
}

// whenDurable runs a function once the world's group, as it is at the end of this tick, has been saved.
func (w *Worker) whenDurable(do func()) {
	w.saver.next.onDurable = append(w.saver.next.onDurable, do)
	w.saver.wantNow = true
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
func (w *Worker) Stop() {
	if !w.stopping {
		w.stopping = true
		w.haltAt = w.tick + w.ticks(stopGrace)
	}
}

// halted reports whether a stop has come to where calls and transactions no longer run. Their entries wait for the next start.
func (w *Worker) halted() bool { return w.stopping && w.tick > w.haltAt }

// Idle reports whether the worker has nothing on its way and nothing unsaved.
func (w *Worker) Idle() bool { return w.saver.out == nil && !w.unsaved() && w.calm() }

func (w *Worker) calm() bool {
	if len(w.waiting)+len(w.postponedHooks)+len(w.linking.news)+len(w.calls.byNumber) > 0 {
		return false
	}
	return w.halted() || len(w.calls.queued)+len(w.calls.channels)+len(w.transactions) == 0
}

func (w *Worker) unsaved() bool {
	s := &w.saver
	groups := &w.linking.groups
	return s.wantNow || len(s.dirty)+len(s.handovers)+len(s.log)+groups.Bytes() > 0 || groups.AnyOpen()
}

func (w *Worker) saves(e *Entity) bool { return !w.config.Ephemeral && !e.kind.Transient }

// noteChange follows each tick in which an entity that is saved has been touched.
func (w *Worker) noteChange(e *Entity) {
	s := &w.saver
	e.dirty = true
	lastRunBeforeCut := e.ranFor > 0 && w.tick <= s.cutAt && w.tick+wire.Tick(e.interval) > s.cutAt
	if lastRunBeforeCut && !e.cause.Open() {
		s.log = e.appendRecord(w, s.log)
	} else if !e.listed {
		e.listed = true
		s.dirty = append(s.dirty, e)
	}
}

// Needless implements causes.Member. The end of an entity's life, or its handover, has a record of its own.
func (e *Entity) Needless() bool { return e.life >= despawned }

func (e *Entity) appendRecord(w *Worker, log []byte) []byte {
	if e.Needless() {
		return log
	}
	e.dirty = false
	e.logged = true
	w.saved = w.appendEntity(w.saved[:0], e)
	record := store.Record{ID: e.id, Generation: e.generation, Tick: w.tick, Holder: w.config.ID, Writer: w.config.ID, Data: w.saved}
	return record.Append(log)
}

func (w *Worker) logHandover(record store.Record) {
	s := &w.saver
	if i, present := s.handoverAt[record.ID]; present {
		s.handovers[i] = record
		return
	}
	s.handoverAt[record.ID] = len(s.handovers)
	s.handovers = append(s.handovers, record)
}

func (w *Worker) logTombstone(id wire.EntityID, generation wire.Generation) {
	tombstone := store.Record{ID: id, Generation: generation + 1, Tick: w.tick, Holder: w.config.ID, Writer: w.config.ID}
	pending := w.pendingSegment()
	pending.Log = tombstone.Append(pending.Log)
}

func (w *Worker) changeKey(op store.Op, key store.Key, record store.Record) {
	w.change(store.Change{Op: op, Key: key, Record: record})
}

// change adds to the world's group. The caller must link to that whatever has to be saved with the change.
func (w *Worker) change(c store.Change) {
	pending := w.pendingSegment()
	pending.Changes = append(pending.Changes, c)
	w.saver.wantNow = true
}

// logEnd saves the end of an entity's life here.
func (w *Worker) logEnd(e *Entity) {
	if e.kind.Transient {
		w.leaveTrail(e)
		return
	}
	// What it did last must not be saved without its end, nor its end without what led to that.
	w.linkToWorld(e.cause)
	if e.life == parked {
		w.shelve(e)
	} else if e.rare != nil {
		w.forgetStored(e)
	}
	if e.logged {
		w.logTombstone(e.id, e.generation)
	}
	w.leaveTrail(e)
}

func (w *Worker) shelve(e *Entity) {
	rare := e.more()
	rare.shelved = true
	key := store.AccountKey(rare.account)
	if rare.account == "" {
		at := stream.CellAt(e.position)
		key = store.CellKey(&e.space.Space, at.X, at.Z)
		key.Era = e.era()
	}
	rare.callsLeftOn = cmp.Or(rare.callsLeftOn, w.config.ID)
	record := store.Record{ID: e.id, Generation: e.generation, Data: w.appendEntity(nil, e)}
	w.change(store.Change{Op: store.Park, Key: key, Name: e.name(), Record: record})
}

func (w *Worker) forgetStored(e *Entity) {
	if e.rare.account != "" {
		w.changeKey(store.Unbind, store.AccountKey(e.rare.account), store.Record{ID: e.id})
	}
	if e.rare.shelved || e.rare.naming.key != "" || len(e.rare.answers) > 0 {
		w.change(store.Change{Op: store.Forget, Name: e.name(), Record: w.bequeath(e)})
	}
}

// checkpoint ends a tick by cutting a request, if one is called for and none is out.
func (w *Worker) checkpoint() {
	s := &w.saver
	if s.out != nil {
		return
	}
	w.takeQuestions()
	whole := s.wantWhole || w.tick >= s.cutAt && !w.stopping || w.stopping && w.unsaved()
	if !whole && !s.wantNow && !w.wantsRecovery() {
		return
	}
	s.number++
	s.out = &store.Request{Worker: w.config.ID, Number: s.number, Tick: w.tick, Whole: whole, Membership: w.view.Membership}
	s.out.Seated = w.recovered > 0
	s.out.Layouts = w.builds.storedLayouts
	if whole {
		w.cutWhole()
	}
	w.seal(w.linking.world)
	s.out.Segments = w.linking.groups.Cut()
	for i := range s.handovers {
		s.out.Log = s.handovers[i].Append(s.out.Log)
	}
	s.handovers = nil
	clear(s.handoverAt)
	w.askQuestions()
	s.taken = false
	s.wantWhole = false
	s.wantNow = false
}

// takeQuestions moves the claims and lookups that are due to the coming request.
func (w *Worker) takeQuestions() {
	s := &w.saver
	// While a lost worker is not yet fenced, its claims would look as if they still stood.
	if w.recovered != w.view.Membership || w.stopping {
		return
	}
	s.next.claims = slices.DeleteFunc(s.next.claims, func(c claim) bool {
		if c.at <= w.tick {
			s.asked.claims = append(s.asked.claims, c)
		}
		return c.at <= w.tick
	})
	s.next.lookups = slices.DeleteFunc(s.next.lookups, func(l lookup) bool {
		if l.at <= w.tick && (l.of == nil || l.of.life < despawned) {
			s.asked.lookups = append(s.asked.lookups, l)
		}
		return l.at <= w.tick
	})
	s.wantNow = s.wantNow || len(s.asked.claims)+len(s.asked.lookups) > 0
}

func (w *Worker) askQuestions() {
	s := &w.saver
	s.asked.onDurable = s.next.onDurable
	s.next.onDurable = nil
	s.asked.spends = s.next.spends
	s.next.spends = nil
	for _, c := range s.asked.claims {
		s.out.Claims = append(s.out.Claims, c.key)
	}
	for _, l := range s.asked.lookups {
		s.out.Lookups = append(s.out.Lookups, l.Lookup)
	}
	for _, spend := range s.asked.spends {
		s.out.Tokens = append(s.out.Tokens, spend.token)
	}
	if w.wantsRecovery() {
		s.out.Recover = &store.Members{Membership: w.view.Membership, Workers: w.view.Workers, Newest: w.view.Newest}
	}
}

func (w *Worker) cutWhole() {
	s := &w.saver
	w.seal(w.linking.groups.JoinAll())
	for _, e := range s.dirty {
		if e.dirty {
			s.log = e.appendRecord(w, s.log)
		}
		e.listed = false
	}
	s.dirty = slices.Delete(s.dirty, 0, len(s.dirty))
	s.out.Log = s.log
	s.log = s.spare
	s.spare = nil
	s.cutAt = w.tick + w.ticks(w.settings.CheckpointInterval)
	if w.config.Ephemeral {
		s.cutAt += w.ticks(time.Minute) // it only lets the store forget tombstones
	}
}

func (w *Worker) takeReply() {
	s := &w.saver
	if s.reply == nil {
		return
	}
	request := s.out
	reply := s.reply
	asked := s.asked
	s.out = nil
	s.reply = nil
	s.asked = questions{}
	w.builds.learn(reply.Layouts)
	if request.Whole {
		s.spare = request.Log[:0]
	}
	if own := w.linking.groups.Written(); own != 0 {
		for _, p := range w.peers {
			p.out = wire.AppendUvarints(w.begin(p, opWritten), own)
		}
	}
	for _, do := range asked.onDurable {
		do()
	}
	for i, c := range asked.claims {
		c.then(reply.Claims[i])
	}
	for i, l := range asked.lookups {
		l.then(reply.Found[i])
	}
	for i, spend := range asked.spends {
		spend.then(reply.Spent[i])
	}
	if request.Recover != nil {
		w.takeRecovery(request.Recover, reply.Recovered)
	}
}
