package worker

import (
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// notice is an event or a result. It waits for the end of the tick, so that it follows the spawns and
// changes that it may speak of.
type notice struct {
	entity *Entity // if set, only gateways that know the entity get the record
	link   *link   // if set, only this gateway does
	// record is what is sent, or if there is none, event is.
	record []byte
	event  stream.Event
}

// Emit sends an event to the entity's holders, or with a client, to that one of them.
func (e *Entity) Emit(to wire.ClientID, event any) error { return e.worker.emit(e, to, event) }

// Send sends an event of no entity to a client.
func (w *Worker) Send(to wire.ClientID, event any) error {
	if _, err := w.session(to); err != nil {
		return err
	}
	return w.emit(nil, to, event)
}

func (w *Worker) emit(e *Entity, to wire.ClientID, event any) error {
	data, err := w.encode(Event, event)
	if err != nil {
		return err
	}
	n := notice{entity: e, event: stream.Event{To: to, Message: data}}
	if to != 0 {
		s, err := w.session(to)
		if err != nil {
			return err
		}
		n.link = s.link
	}
	if e != nil {
		n.event.ID = e.id
	}
	w.notify(n)
	return nil
}

// EmitTo is Emit for a client that must be given.
func (e *Entity) EmitTo(to wire.ClientID, event any) error {
	if _, err := e.worker.session(to); err != nil {
		return err
	}
	return e.Emit(to, event)
}

// notify adds a notice of the running code's, which goes if that is undone.
func (w *Worker) notify(n notice) {
	w.mustBeRunning()
	w.notices = append(w.notices, n)
}

// stampNotices ends a tick that an entity has made up. It may be in plain sight by the time that is published,
// and what it emitted while hidden must stay so.
func (e *Entity) stampNotices(notices []notice) {
	for i := 0; e.kind.HasTraits && i < len(notices); i++ {
		if traits := &e.kind.published[len(e.kind.published)-1]; notices[i].entity == e {
			notices[i].event.Traits = traits.encode(nil, e.value().FieldByIndex(traits.index))
		}
	}
}

func (w *Worker) publishNotices() {
	for _, n := range w.notices {
		if n.record == nil {
			w.record = n.event.Append(w.record[:0])
			n.record = w.record
		}
		audience := w.gateways
		if e := n.entity; e != nil {
			audience = w.audience(e, 0)
			if e.rare != nil && len(e.rare.parting) > 0 {
				audience = slices.Concat(audience, e.rare.parting)
			}
		}
		for _, l := range audience {
			if n.link == nil || n.link == l {
				l.out = append(l.out, n.record...)
			}
		}
	}
	w.notices = slices.Delete(w.notices, 0, len(w.notices))
}
