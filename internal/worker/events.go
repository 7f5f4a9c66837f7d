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
	record []byte
}

// Emit sends an event to the entity's holders, or with a client, to that one of them.
func (e *Entity) Emit(to wire.ClientID, event any) error { return e.worker.emit(e, to, event) }

// Send sends an event of no entity to a client.
func (w *Worker) Send(to wire.ClientID, event any) error {
	if to == 0 {
		return ErrNoClient
	}
	return w.emit(nil, to, event)
}

func (w *Worker) emit(e *Entity, to wire.ClientID, event any) error {
	data, err := w.encode(Event, event)
	if err != nil {
		return err
	}
	n, record := notice{entity: e}, stream.Event{To: to, Message: data}
	if to != 0 {
		s, err := w.session(to)
		if err != nil {
			return err
		}
		n.link = s.link
	}
	if e != nil {
		record.ID = e.id
	}
	n.record = record.Append(nil)
	w.notices = append(w.notices, n)
	return nil
}

func (w *Worker) publishNotices() {
	for _, n := range w.notices {
		audience := w.gateways
		if e := n.entity; e != nil {
			if audience = w.audience(e, 0); e.rare != nil && len(e.rare.parting) > 0 {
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
