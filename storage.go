package throng

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Save has the entity handle a message, with its [OnCall] handler, once its present state will survive any
// crash. Entities are saved about once a second even without Save. While the store fails, the message waits.
// The message is saved with the entity, so a crash that keeps the state does not lose the message.
func (e *Entity) Save(then any) error { return e.own().Save(then) }

// Transaction is the World as a transaction's handler gets it.
type Transaction struct{ World }

// Caller returns the entity that began the transaction, or 0.
func (t *Transaction) Caller() ID { return ID(t.core.Caller()) }

// OnTransaction makes M a transaction: an atomic change to several entities, of which no crash keeps half. The handler
// gets the entities with [Member]. If the handler returns an error or panics, the entities are put back as they were, and nothing else
// that it did happens. The entity that began the transaction then gets the error in its OnCallFailed hook.
func OnTransaction[M any](g *Game, handler func(*Transaction, M) error) {
	worker.DefinitionOf(g).AddTransaction(reflect.TypeFor[M](), func(w *worker.World, message any) error {
		return handler(&Transaction{World{w}}, *message.(*M))
	})
}

// Transact begins a transaction on up to 64 entities, wherever they are. The transaction runs once its members have been brought
// together. If they are all near, that is on the next tick, after that tick's other logic.
// It fails with [ErrGone] if a member has despawned or is stored.
func (w *World) Transact(message any, members ...ID) error {
	ids := make([]wire.EntityID, len(members))
	for i, id := range members {
		ids[i] = wire.EntityID(id)
	}
	return w.core.Transact(message, ids)
}

// Member returns one of a transaction's entities, to read and change as its own code would. It returns an error
// if the transaction did not name the entity, or if the entity is not a T.
func Member[T any, P Embeds[T]](t *Transaction, id ID) (P, error) {
	e := t.core.Member(wire.EntityID(id))
	if e == nil || e.Kind().Type != reflect.TypeFor[T]() {
		return nil, fmt.Errorf("the transaction has no %s with id %d", reflect.TypeFor[T]().Name(), id)
	}
	return stateOf[T, P](e), nil
}

// Cell is a square of a space that is being loaded.
type Cell struct {
	Space Space
	// Min and Max are the cell's opposite corners, on the ground.
	Min, Max Vec3
	// First says that the cell has never been loaded before. Otherwise its persistent entities have just come back.
	First bool
}

// OnLoad sets the hook that fills a cell of an on-demand space each time that the cell is loaded. The first time, the hook should
// spawn everything. After that it should spawn only transient entities, since the others come back from the store.
func (g *Game) OnLoad(hook func(*World, Cell)) {
	worker.DefinitionOf(g).Load = func(w *worker.World, space string, cell stream.Cell, first bool) {
		corner := Vec3{X: float64(cell.X), Z: float64(cell.Z)}.Scale(stream.CellSize)
		opposite := corner.Add(Vec3{X: stream.CellSize, Z: stream.CellSize})
		hook(&tickOf(w, 0).World, Cell{Space: Space(space), Min: corner, Max: opposite, First: first})
	}
}
