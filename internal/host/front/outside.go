package front

import (
	"context"
	"errors"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// The methods in this file are for the rest of the process, and may be called from any goroutine.

// Use calls a function with the present gateway, while nothing else touches that. The function must not wait.
func (f *Front) Use(use func(*gateway.Gateway)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	use(f.gateway)
}

// Place returns the gateway's node, and the most bytes that any one worker has yet to take from it. Both are 0 while it has no place.
func (f *Front) Place() (id wire.Node, untaken int) {
	n := f.node.Load()
	if n == nil {
		return 0, 0
	}
	return n.Node, n.Waiting()
}

// Busy returns the time that the front's gateways have spent in ticks.
func (f *Front) Busy() time.Duration { return time.Duration(f.busy.Load()) }

// Unready returns why no client at all can connect now, or nil. A gateway that is full is still ready.
func (f *Front) Unready() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.unready()
}

// unready is Unready for a caller that holds the lock.
func (f *Front) unready() error {
	if len(f.view().Workers) == 0 {
		return gateway.ErrNotReady
	}
	return f.gateway.Open()
}

// view returns the directory's view, which is empty while the gateway has no place.
func (f *Front) view() *directory.View {
	n := f.node.Load()
	if n == nil {
		return &directory.View{}
	}
	return n.View()
}

var errStopped = errors.New("the gateway has stopped, so the call may or may not have run")

// Ask makes a call from outside the world, and waits for its answer.
func (f *Front) Ask(ctx context.Context, target any, key string, message, reply any) error {
	ask, read, err := f.game.NewAsk(target, key, message, reply)
	if err != nil {
		return err
	}
	answered := make(chan error, 1)
	f.mu.Lock()
	detached := f.detached
	cancel, err := f.gateway.Ask(ask, func(a stream.Answer) { answered <- read(a) })
	f.mu.Unlock()
	if err != nil {
		return err
	}
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		cancel()
	}()
	select {
	case err := <-answered:
		return err
	case <-detached:
		return errStopped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
