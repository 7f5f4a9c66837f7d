package worker

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/roster"
)

// events holds what must reach gateways after this tick's changes to entities, since it may speak of those changes:
// the game's events, the results of commands, and the drops of entities that have moved out of a gateway's sight.
type events struct {
	audiences *audiences
	faults    *faults.Log
	game      *Definition
	handlers  *handlers
	mesh      *mesh.Mesh
	players   *players
	runner    *runner

	notices []notice
	// parting are the entities that some gateway loses sight of in this tick.
	parting []*Entity
	record  []byte
}

// notice is an event, or any other record for gateways.
type notice struct {
	// If entity is set, only the gateways that know the entity get the notice. If gateway is set, only that one does.
	entity  *Entity
	gateway *mesh.Link
	// record is what is sent, or if there is none, event is.
	record []byte
	event  stream.Event
}

// Emit sends an event to the entity's holders.
func (e *Entity) Emit(event any) error { return e.worker.events.emit(e, nil, event) }

// EmitTo sends an event to one client, if that holds the entity.
func (e *Entity) EmitTo(to wire.ClientID, event any) error {
	return e.worker.events.emitTo(e, to, event)
}

// emitTo sends one client an event of an entity, which may be nil.
func (ev *events) emitTo(e *Entity, to wire.ClientID, event any) error {
	s, err := ev.players.session(to)
	if err != nil {
		return err
	}
	return ev.emit(e, s, event)
}

// emit adds an event of the running code's. The entity or the session may be nil.
func (ev *events) emit(e *Entity, to *roster.Session, event any) error {
	data, err := ev.handlers.encode(game.Event, event)
	if err != nil {
		return err
	}
	ev.runner.mustBeActive()
	m := ev.game.Message(game.Event, reflect.TypeOf(event))
	if m.Range > 0 && e == nil {
		err := fmt.Errorf("%s is a cosmetic event, whose range needs an entity; send it with EmitTo, or register it with throng.RegisterEvent", m.Name)
		return ev.faults.Refuse("cosmetic event of no entity", err)
	}
	n := notice{entity: e, event: stream.Event{Message: data, Range: m.Range}}
	if e != nil {
		n.event.ID = e.id
	}
	if to != nil {
		n.event.To = to.Client
		n.gateway = to.Gateway()
	}
	ev.notices = append(ev.notices, n)
	return nil
}

// tell adds a record for one gateway. If game code is running, the record is undone with the run.
func (ev *events) tell(gateway *mesh.Link, record []byte) {
	ev.notices = append(ev.notices, notice{gateway: gateway, record: record})
}

func (ev *events) noticeCount() int { return len(ev.notices) }

// cutBack drops the notices that have been added since there were some number.
func (ev *events) cutBack(count int) { ev.notices = slices.Delete(ev.notices, count, len(ev.notices)) }

// stampTraits gives an entity's present traits to the events that it has emitted since there were some number of notices.
// It ends a tick that the entity has made up. The entity may be in plain sight by the time that is published, and what
// it emitted while it was hidden must stay so.
func (ev *events) stampTraits(e *Entity, since int) {
	if !e.kind.HasTraits {
		return
	}
	traits := &e.kind.Published[len(e.kind.Published)-1]
	for i := since; i < len(ev.notices); i++ {
		if n := &ev.notices[i]; n.entity == e {
			n.event.Traits = traits.Encode(nil, e.value().FieldByIndex(traits.Index))
		}
	}
}

// dropAfterEvents has a gateway lose sight of an entity at the end of this tick, after the entity's events.
func (ev *events) dropAfterEvents(e *Entity, gateway *mesh.Link) {
	rare := e.more()
	if len(rare.parting) == 0 {
		ev.parting = append(ev.parting, e)
	}
	rare.parting = append(rare.parting, gateway)
}

func (ev *events) sendAll() {
	for i := range ev.notices {
		ev.send(&ev.notices[i])
	}
	ev.cutBack(0)
	for _, e := range ev.parting {
		for _, gateway := range e.rare.parting {
			gateway.Out = stream.AppendDrop(gateway.Out, e.id)
		}
		e.rare.parting = e.rare.parting[:0]
	}
	ev.parting = slices.Delete(ev.parting, 0, len(ev.parting))
}

func (ev *events) send(n *notice) {
	record := n.record
	if record == nil {
		ev.record = n.event.Append(ev.record[:0])
		record = ev.record
	}
	audience := ev.mesh.Gateways
	if e := n.entity; e != nil {
		audience = ev.audiences.of(e)
		if e.rare != nil && len(e.rare.parting) > 0 {
			audience = slices.Concat(audience, e.rare.parting)
		}
	}
	for _, gateway := range audience {
		if n.gateway == nil || n.gateway == gateway {
			gateway.Out = append(gateway.Out, record...)
		}
	}
}

func (ev *events) check() error {
	if len(ev.notices)+len(ev.parting) > 0 {
		return errors.New("an event has been left unsent")
	}
	return nil
}
