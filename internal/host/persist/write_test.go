package persist

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/worker"
)

// rig is a backend on a fake clock. It stands in for the database and for the worker's seat, and can fail as either.
type rig struct {
	store.Memory
	directory.Seat
	full, lapsed atomic.Bool

	backend  *Backend
	request  *store.Request
	requests chan *store.Request
	replies  chan store.Reply
	ended    chan error
}

func (r *rig) Update(work func(store.Tx) error) error {
	if r.full.Load() {
		return errors.New("the disk is full")
	}
	return r.Memory.Update(work)
}

func (r *rig) Check() error {
	if r.lapsed.Load() {
		return directory.ErrLapsed
	}
	return nil
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{requests: make(chan *store.Request, 1), replies: make(chan store.Reply, 1), ended: make(chan error, 1)}
		game := worker.DefinitionOf(throng.NewGame("test"))
		s, _, err := store.Open(r, "test")
		if err := errors.Join(err, game.Check()); err != nil {
			t.Fatal(err)
		}
		log := slog.New(slog.DiscardHandler)
		r.backend = &Backend{Store: s, game: game, log: log, faults: faultlog.New(log)}
		id, err := r.backend.NewLocalNode(true)
		if err != nil {
			t.Fatal(err)
		}
		r.request = &store.Request{Worker: id, Number: 1}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { r.ended <- r.backend.Write(ctx, r, r.requests, r.replies) }()
		test(t, r)
	})
}

func TestAWriteIsRepeatedUntilTheStoreTakesIt(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.full.Store(true)
		r.requests <- r.request
		time.Sleep(time.Minute)
		if len(r.replies) > 0 || r.backend.Failure() != "the disk is full" {
			t.Errorf("%d replies, and the failure %q", len(r.replies), r.backend.Failure())
		}
		r.full.Store(false)
		<-r.replies
		if failure := r.backend.Failure(); failure != "" {
			t.Errorf("it still says %q", failure)
		}
	})
}

func TestNothingIsWrittenWithoutALease(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.lapsed.Store(true)
		r.requests <- r.request
		time.Sleep(time.Minute)
		if len(r.replies) > 0 {
			t.Fatal("the request was written")
		}
		r.lapsed.Store(false)
		<-r.replies
	})
}

func TestAFencedWorkerIsNotRetried(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.request.Worker++
		r.requests <- r.request
		if err := <-r.ended; !errors.Is(err, store.ErrFenced) {
			t.Error(err)
		}
	})
}
