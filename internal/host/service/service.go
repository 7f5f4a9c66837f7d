// Package service keeps the goroutines that run beside a process's loops, and the things to close when the process ends.
// It knows nothing of what they do.
package service

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"
)

// Group is the services of one process, and what it holds open. The zero value is an empty group.
// It is filled by one goroutine, before Start.
type Group struct {
	services []func(context.Context) error
	closers  []func() error
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// Add adds a service. It must run until its context ends, or until something that it uses is closed.
func (g *Group) Add(service func(context.Context) error) { g.services = append(g.services, service) }

// OnClose adds something to close. The last to be added is closed first.
func (g *Group) OnClose(closer func() error) { g.closers = append(g.closers, closer) }

// Start runs each service in a goroutine of its own, and calls ended as each returns.
func (g *Group) Start(ctx context.Context, ended func(error)) {
	ctx, g.cancel = context.WithCancel(ctx)
	for _, service := range g.services {
		g.running.Go(func() { ended(service(ctx)) })
	}
}

// Close ends the services' context, closes everything, and waits for the services. The group need not have started.
func (g *Group) Close() (err error) {
	if g.cancel != nil {
		g.cancel()
	}
	for _, closer := range slices.Backward(g.closers) {
		if failure := closer(); !errors.Is(failure, net.ErrClosed) {
			err = errors.Join(err, failure)
		}
	}
	g.running.Wait()
	return err
}

// Every calls do once in each period, until ctx ends. It returns nil, so that it can be the body of a service.
func Every(ctx context.Context, period time.Duration, do func()) error {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			do()
		}
	}
}
