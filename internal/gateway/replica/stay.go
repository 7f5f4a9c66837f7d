package replica

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// StayPatience is how long a stay waits for the one before it. It is longer than any lease, so it runs out
// only if that stay was itself out of date and thrown away.
const StayPatience = 5 * time.Second

// stay is what one worker says of one entity: a Snapshot, changes and events, and a Handed or a Drop.
// Workers' streams come in any order, so a stay that is early waits here until the one before it has ended.
type stay struct {
	// from is the worker that handed the entity to worker, if one did.
	worker, from wire.Node
	generation   wire.Generation
	owner        wire.ClientID
	since        time.Duration
	records      []timedRecord
	ended        bool
}

type timedRecord struct {
	tick wire.Tick
	data []byte
}

// handover is one whose next stay may not have come.
type handover struct {
	id         wire.EntityID
	generation wire.Generation
	since      time.Duration
}

func (s *stay) add(tick wire.Tick, record []byte) {
	s.records = append(s.records, timedRecord{tick: tick, data: bytes.Clone(record)})
	op := stream.Op(record[0])
	s.ended = op == stream.OpDrop || op == stream.OpHanded
}

// route returns the entity that a worker's record applies to now, or the stay that the record must wait in. It returns
// neither if the record is out of date.
func (r *Replica) route(worker wire.Node, id wire.EntityID) (Ref, *stay) {
	if len(r.stays) > 0 {
		for _, s := range r.stays[id] {
			if s.worker == worker && !s.ended {
				return 0, s
			}
		}
	}
	at := r.frame.Index[id]
	if at == 0 {
		return 0, nil
	}
	if e := r.frame.Entities[at]; e.Worker != worker || e.sender != 0 || r.frame.IsGone(at) {
		return 0, nil
	}
	return at, nil
}

// beginStay applies a snapshot, or has it wait for its turn. record is the snapshot's bytes.
func (r *Replica) beginStay(worker wire.Node, tick wire.Tick, m *stream.Snapshot, record []byte) {
	at, early := r.route(worker, m.ID)
	if early != nil {
		early.add(tick, record)
		return
	}
	s := stay{worker: worker, from: m.From, generation: m.Generation, owner: m.Owner, since: r.now}
	starts := at != 0
	if !starts && r.stays[m.ID] == nil {
		starts = r.tryTurn(m.ID, &s)
	}
	if starts {
		r.applySnapshot(worker, m)
		return
	}
	waiting := s // a copy, so that only a stay that waits is allocated
	waiting.add(tick, record)
	r.stays[m.ID] = append(r.stays[m.ID], &waiting)
	slices.SortStableFunc(r.stays[m.ID], func(a, b *stay) int { return cmp.Compare(a.generation, b.generation) })
	r.startStays(m.ID)
}

// handOver ends an entity's stay on one worker. The entity stands still until its stay on the next begins.
func (r *Replica) handOver(e *Entity, m stream.Handed) {
	e.sender = e.Worker
	e.Worker = m.To
	e.generation = m.Generation
	r.handovers = append(r.handovers, handover{id: m.ID, generation: m.Generation, since: r.now})
	r.config.Listener.ChangedWorker(e, m.NextInput)
}

// tryTurn reports whether a stay can start now. If the stay is due but has another owner, a crash has undone the login that
// brought the entity back. Then tryTurn drops the entity as it is known, and the stay starts after the next Step.
func (r *Replica) tryTurn(id wire.EntityID, s *stay) bool {
	at := r.frame.Index[id]
	if !r.isDue(at, s) {
		return false
	}
	if at != 0 && r.frame.Entities[at].Owner != s.owner {
		r.loseInCrash(at)
		return false
	}
	return true
}

// isDue reports whether a stay need wait no longer for the one before it.
func (r *Replica) isDue(at Ref, s *stay) bool {
	waitedEnough := r.now-s.since > StayPatience
	// With a lost worker in between, there may be no word of the stay before. If that was on a live worker, there will be.
	noWordWillCome := s.from == 0 || r.view.Gone(s.from)
	e := r.frame.Entities[at]
	if e == nil {
		return noWordWillCome || waitedEnough
	}
	// Clients must hear that an entity left before they hear that it is back.
	if r.frame.IsGone(at) || s.generation < e.generation {
		return false
	}
	followsHandover := e.sender != 0 && s.generation == e.generation
	return followsHandover || waitedEnough || r.isOrphaned(e) && noWordWillCome
}

// startStays applies those of an entity's waiting stays whose turn has come, and throws away any that are out of date.
func (r *Replica) startStays(id wire.EntityID) {
	for len(r.stays[id]) > 0 {
		s := r.stays[id][0]
		e := r.frame.Entities[r.frame.Index[id]]
		if r.view.Gone(s.worker) || e != nil && s.generation < e.generation {
			r.stays[id] = r.stays[id][1:]
			r.config.Listener.LostInCrash(s.owner)
			continue
		}
		if starts := r.tryTurn(id, s); !starts {
			return
		}
		r.stays[id] = r.stays[id][1:]
		r.replay(id, s)
	}
	delete(r.stays, id)
}

func (r *Replica) startAllStays() {
	if len(r.stays) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(r.stays)) {
		r.startStays(id)
	}
}

// replay applies the records that have waited in a stay.
func (r *Replica) replay(id wire.EntityID, s *stay) {
	for _, record := range s.records {
		in := wire.NewReader(record.data)
		op := stream.Op(in.Byte())
		if op == stream.OpSnapshot {
			m, _ := r.readSnapshot(s.worker, &in) // it has been read once already
			r.applySnapshot(s.worker, &m)
		} else {
			r.applyToEntity(s.worker, op, &in, r.frame.Index[id], record.tick)
		}
	}
}

// HasWaitingStay reports whether a client will have an entity once a waiting stay starts.
func (r *Replica) HasWaitingStay(owner wire.ClientID) bool {
	for _, stays := range r.stays {
		if slices.ContainsFunc(stays, func(s *stay) bool { return s.owner == owner }) {
			return true
		}
	}
	return false
}

// isOrphaned reports whether the worker that has an entity, or that was sending it, is gone.
func (r *Replica) isOrphaned(e *Entity) bool {
	return r.view.Gone(e.Worker) || e.sender != 0 && r.view.Gone(e.sender)
}

func (r *Replica) loseInCrash(at Ref) {
	r.mark(at, Gone)
	r.config.Listener.LostInCrash(r.frame.Entities[at].Owner)
}

// DropOrphans ends a recovery. Until then a lost worker's entities stand still. Those that have not come back by now never will.
func (r *Replica) DropOrphans() {
	r.startAllStays()
	for at, e := range r.frame.Entities {
		if e != nil && r.isOrphaned(e) {
			r.loseInCrash(Ref(at))
		}
	}
}

// DropAbandoned drops the entities whose next stay will never come, because it came first and was thrown away.
func (r *Replica) DropAbandoned() {
	still := r.handovers[:0]
	for _, h := range r.handovers {
		at := r.frame.Index[h.id]
		e := r.frame.Entities[at]
		underWay := e != nil && e.sender != 0 && e.generation == h.generation
		switch {
		case !underWay:
		case r.now-h.since <= StayPatience:
			still = append(still, h)
		case !r.isOrphaned(e):
			r.mark(at, Gone)
		}
	}
	r.handovers = still
}
