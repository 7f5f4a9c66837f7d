package replica

import (
	"math"
	"strings"
	"unique"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// applySnapshot adds an entity. An entity that is known is brought up to date instead, so its clients see no break.
func (r *Replica) applySnapshot(worker wire.Node, m *stream.Snapshot) {
	f := &r.frame
	space := unique.Make(m.Space)
	at := f.Index[m.ID]
	if at == 0 {
		at = r.introduce(m, space)
	}
	e := f.Entities[at]
	if e.Owner != m.Owner {
		r.config.Listener.Reowned(e.Owner, m.Owner, at)
		e.Owner = m.Owner
		r.mark(at, Redecide)
	}
	r.setMount(at, m)
	if f.Places[at].Space != space {
		f.Places[at].Space = space
		r.refileInTile(at)
		r.mark(at, Reframed)
	}
	if m.Sudden {
		r.mark(at, Sudden)
	}
	r.setRate(at, m.Rate)
	r.move(at, &m.Update, true)
	r.setFields(worker, at, m.Fields)
	r.setWorker(e, worker, m)
}

// introduce adds an entity with only those things that a later snapshot cannot change, or is compared with.
func (r *Replica) introduce(m *stream.Snapshot, space Space) Ref {
	kind := &r.config.Schema.Kinds[m.Kind]
	e := &Entity{
		ID: m.ID, Kind: kind, KindNumber: m.Kind, Owner: m.Owner, member: -1,
		Fields: make([]Field, len(kind.Fields)), Streams: make([]Stream, len(kind.Streams)),
	}
	for axis, name := range "xyz" {
		e.axes[axis] = strings.ContainsRune(kind.Axes, name)
	}
	r.addSplitters(e)
	at := r.add(e)
	r.frame.Places[at] = Place{
		ID: m.ID, Space: space, Range: kind.Sight(r.settings.Interest.Range), Class: uint16(kind.Class), Priority: m.Priority,
	}
	r.frame.Motions[at] = Motion{Tick: -1, Phase: m.Phase}
	r.uncounted = append(r.uncounted, at)
	r.config.Listener.Added(m.Owner, at)
	if r.config.Followed(m.ID) {
		r.mark(at, Redecide)
	}
	return at
}

func (r *Replica) setMount(at Ref, m *stream.Snapshot) {
	e := r.frame.Entities[at]
	if e.Rides != m.Mount || pose.FrameOf(e.Raw.Jumps) != pose.FrameOf(m.Update.Jumps) {
		e.Rides = m.Mount
		r.frame.Places[at].MountChanges++
		r.mark(at, Reframed|Redecide)
	}
	if e.Rides != 0 && !e.amongRiders {
		e.amongRiders = true
		r.riders = append(r.riders, rider{at: at, entity: e})
	}
}

func (r *Replica) setWorker(e *Entity, worker wire.Node, m *stream.Snapshot) {
	if e.Worker == worker && e.sender == 0 && e.generation == m.Generation {
		return
	}
	e.Worker = worker
	e.sender = 0
	e.generation = m.Generation
	nextInput := uint64(0)
	if m.From == 0 {
		// The inputs that a crash has undone are not run again.
		nextInput = math.MaxUint64
	}
	r.config.Listener.ChangedWorker(e, nextInput)
}
