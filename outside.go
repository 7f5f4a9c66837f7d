package throng

import (
	"context"
	"reflect"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/worker"
)

// OnJob makes J a job: work that an entity starts with [Entity.StartJob], and that runs off the tick, on a goroutine of its own.
// work must touch no entity, and should return when ctx ends.
func OnJob[J, R any](g *Game, work func(ctx context.Context, job J) (R, error)) {
	worker.DefinitionOf(g).AddJob(reflect.TypeFor[J](), reflect.TypeFor[R](), func(ctx context.Context, job any) (any, error) {
		return work(ctx, *job.(*J))
	})
}

// StartJob starts a job. Its result comes to the entity's [OnCall] handler, wherever the entity then is. If the job fails, panics or
// times out, OnCallFailed gets the job instead. A job that a crash has lost times out, with [ErrTimedOut].
// To ignore the job's outcome, pass the timer to [Entity.Cancel].
func (e *Entity) StartJob(job any, timeout time.Duration) (Timer, error) {
	timer, err := e.own().Start(job, timeout)
	return Timer(timer), err
}

// OnAsk says how a T answers an M that comes from outside the tick, by the Ask method of a server or of a test's world.
// The asker gets the reply, or the error's text, once what the handler did to the entity is durable.
// An idempotency key that comes again gets the same answer, or is refused if its message is different.
func OnAsk[T, M, R any, P Embeds[T]](g *Game, handler func(P, *Tick, M) (R, error)) {
	noteHandler(g, handler)
	handle[T, M](g, game.Call, reflect.TypeFor[R](), withReply(handler))
}
