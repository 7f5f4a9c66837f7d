package persist

import (
	"context"
	"errors"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/store"
)

// Write carries a worker's requests to the store, and repeats each until it succeeds. It writes nothing without a lease.
// It returns when ctx ends, or with an error when the store has fenced the worker.
func (b *Backend) Write(ctx context.Context, seat directory.Seat, requests <-chan *store.Request, replies chan<- store.Reply) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case request := <-requests:
			reply, written, err := b.writeOne(ctx, seat, request)
			if !written {
				return err
			}
			replies <- reply
		}
	}
}

// writeOne tries one request, with longer and longer pauses, until it is written or never can be.
func (b *Backend) writeOne(ctx context.Context, seat directory.Seat, request *store.Request) (_ store.Reply, written bool, _ error) {
	var pause time.Duration
	for {
		if seat.Check() == nil {
			reply, err := b.apply(request)
			if errors.Is(err, store.ErrFenced) || ctx.Err() != nil {
				return store.Reply{}, false, err
			}
			b.setFailing(err)
			if err == nil {
				return reply, true, nil
			}
		}
		pause = min(2*pause+50*time.Millisecond, time.Second)
		select {
		case <-ctx.Done():
			return store.Reply{}, false, nil
		case <-time.After(pause):
		}
	}
}

func (b *Backend) apply(request *store.Request) (store.Reply, error) {
	slow := time.AfterFunc(5*time.Second, func() { b.faults.Warn("store slow", "the store has not answered a write for 5 s") })
	defer slow.Stop()
	return b.Store.Apply(request)
}

func (b *Backend) setFailing(err error) {
	if err != nil {
		b.faults.Warn("store write failed", "the store is failing; the world goes on, nothing is reported as saved, and the write will be tried again", "error", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failing != nil && err == nil {
		b.log.Info("the store works again")
	}
	b.failing = err
}

// Failure returns why the store is failing, or nothing while it works.
func (b *Backend) Failure() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failing == nil {
		return ""
	}
	return b.failing.Error()
}
