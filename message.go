package throng

import (
	"reflect"
	"slices"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// OnInput makes I an input, and says how a T follows it. A client sends one input a tick to its avatar,
// and the handler's t.Delta is one tick. Inputs never run faster than time passes. In the handler,
// [Tick.Hits] sees the world as the client did.
//
//	throng.OnInput(game, (*Player).Steer)
func OnInput[T, I any, P Embeds[T]](g *Game, handler func(P, *Tick, I)) {
	noteHandler(g, handler)
	handle[T, I](g, game.Input, nil, func(e *worker.Entity, input any) (any, error) {
		w := e.World()
		oneTick := 1 / float64(w.Settings().TickRate)
		handler(stateOf[T, P](e), tickOf(w, oneTick), *input.(*I))
		return nil, nil
	})
	worker.DefinitionOf(g).SetAction(reflect.TypeFor[I](), false)
}

// OnAction makes A an action: something that a client does once, such as a shot. One action can go with each input, and runs
// just before that input. No time passes in an action, so t.Delta is 0. In the handler, [Tick.Hits] sees the world as the client did.
func OnAction[T, A any, P Embeds[T]](g *Game, handler func(P, *Tick, A)) {
	noteHandler(g, handler)
	handle[T, A](g, game.Input, nil, withoutReply(handler))
	worker.DefinitionOf(g).SetAction(reflect.TypeFor[A](), true)
}

// Senders says who may send a command.
type Senders uint8

const (
	// FromOwner is the default: only the client that the entity belongs to.
	FromOwner Senders = iota
	// FromHolders is any client that holds the entity. The handler checks the rest, such as how near [Tick.Sender]'s avatar is.
	FromHolders
)

// OnCommand makes C a command: a reliable RPC from a client to an entity. A client may send it to a T that the client owns,
// or with [FromHolders], to any T that the client holds. Commands run once, in order.
//
// If the handler returns an error, the command is refused and the client sees the error's text, but what the handler has changed
// stays changed. A panic refuses the command too, and undoes those changes.
func OnCommand[T, C any, P Embeds[T]](g *Game, handler func(P, *Tick, C) error, from ...Senders) {
	noteHandler(g, handler)
	request := func(state P, t *Tick, command C) (any, error) { return nil, handler(state, t, command) }
	handleCommand[T, C](g, nil, withReply(request), from)
}

// OnRequest is [OnCommand] for a command with a reply.
func OnRequest[T, C, R any, P Embeds[T]](g *Game, handler func(P, *Tick, C) (R, error), from ...Senders) {
	noteHandler(g, handler)
	handleCommand[T, C](g, reflect.TypeFor[R](), withReply(handler), from)
}

func handleCommand[T, C any](g *Game, reply reflect.Type, handler worker.Handler, from []Senders) {
	handle[T, C](g, game.Command, reply, handler)
	if slices.Contains(from, FromHolders) {
		worker.DefinitionOf(g).OpenCommand(reflect.TypeFor[C](), reflect.TypeFor[T]())
	}
}

// OnCall says what a T does with an M, whether it comes by [World.Call] or by [Entity.After].
// The message is handled on the tick on which it arrives. A sleeping entity handles it too, and stays asleep.
func OnCall[T, M any, P Embeds[T]](g *Game, handler func(P, *Tick, M)) {
	noteHandler(g, handler)
	handle[T, M](g, game.Call, nil, withoutReply(handler))
}

// RegisterEvent makes E an event, which the server may send to clients.
func RegisterEvent[E any](g *Game) {
	worker.DefinitionOf(g).AddEvent(reflect.TypeFor[E]())
}

// RegisterCosmeticEvent makes E an event that a client can do without, such as a footstep or a spark. [Entity.Emit] and
// [Entity.EmitTo] send it only to the holders that are within some metres of the entity. A client whose link is busy
// never gets it, so it does not come late, and cannot make a client fall behind.
//
//	throng.RegisterCosmeticEvent[Footstep](game, 20)
func RegisterCosmeticEvent[E any](g *Game, metres float64) {
	worker.DefinitionOf(g).AddCosmeticEvent(reflect.TypeFor[E](), metres)
}

// CallFailure describes a call, a transaction, a job or an [Entity.TakeKey] that has failed. The sender's [OnFailed] handler
// or OnCallFailed hook gets it. An entity also gets a CallFailure if the handler of its own timer, job result or [Entity.Save] message panics.
type CallFailure struct {
	Target  ID
	Message any
	// Err is [ErrGone] if the target has despawned, [ErrPanicked], or the error of a transaction or a job. Test it with [errors.Is],
	// since an error that has crossed a seam or been saved keeps only its type's name and its text.
	Err error
}

// OnFailed says what a T does when an M that it sent has failed: a call, a transaction, a job or an [Entity.TakeKey].
// The kind's OnCallFailed method then gets only the failures of messages of other types.
func OnFailed[T, M any, P Embeds[T]](g *Game, handler func(P, *Tick, M, CallFailure)) {
	noteHandler(g, handler)
	k := registered[T](g, "a handler of failures")
	run := func(e *worker.Entity, target wire.EntityID, message any, cause error) {
		failure := CallFailure{Target: ID(target), Message: message, Err: cause}
		handler(stateOf[T, P](e), tickOf(e.World(), 0), message.(M), failure)
	}
	k.Failures = append(k.Failures, worker.Failure{Message: reflect.TypeFor[M](), Handler: run})
}

func handle[T, M any](g *Game, sort game.Sort, reply reflect.Type, handler worker.Handler) {
	worker.DefinitionOf(g).AddMessage(sort, reflect.TypeFor[M](), reply, reflect.TypeFor[T](), handler)
}

func withoutReply[T, M any, P Embeds[T]](handler func(P, *Tick, M)) worker.Handler {
	return func(e *worker.Entity, message any) (any, error) {
		handler(stateOf[T, P](e), tickOf(e.World(), 0), *message.(*M))
		return nil, nil
	}
}

func withReply[T, M, R any, P Embeds[T]](handler func(P, *Tick, M) (R, error)) worker.Handler {
	return func(e *worker.Entity, message any) (any, error) {
		return handler(stateOf[T, P](e), tickOf(e.World(), 0), *message.(*M))
	}
}
