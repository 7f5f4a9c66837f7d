package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/throng/throng/internal/directory"
)

const (
	// leaseSeconds is the shortest that etcd gives by default. It may grant more.
	leaseSeconds = 2
	renewEvery   = 250 * time.Millisecond
	// trusted is the part of a lease that its holder counts on, since clocks run at different rates.
	trusted = 0.9
)

// Seat is a directory.Seat.
type Seat struct {
	*Directory
	changed, admitted chan struct{}
	stop              context.CancelFunc
	running           sync.WaitGroup

	mu     sync.Mutex
	member directory.Member
	state  *state
	costs  []directory.Cost
	lease  clientv3.LeaseID
	// The lease has been sure from steady, and will be until sure.
	steady, sure time.Time
	expired      bool
}

// register puts the node's key under a new lease, if a condition holds.
func (s *Seat) register(ctx context.Context, condition clientv3.Cmp) (done bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	asked := time.Now()
	lease, err := s.client.Grant(ctx, leaseSeconds)
	if err != nil {
		return false, err
	}
	put, err := s.client.Txn(ctx).If(condition).Then(s.put(lease.ID)).Commit()
	if err != nil || !put.Succeeded {
		return false, err
	}
	s.renewed(lease.ID, asked, lease.TTL)
	return true, nil
}

func (s *Seat) put(lease clientv3.LeaseID) clientv3.Op {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, _ := json.Marshal(s.member) // it is plain data
	return clientv3.OpPut(s.nodeKey(s.member.Node), string(value), clientv3.WithLease(lease))
}

// renewed counts from when the lease was asked for, which is no later than etcd counts from.
func (s *Seat) renewed(lease clientv3.LeaseID, asked time.Time, seconds int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); now.After(s.sure) || lease != s.lease {
		s.steady = now
	}
	s.lease, s.sure = lease, asked.Add(time.Duration(trusted*float64(seconds)*float64(time.Second)))
}

func (s *Seat) start(ctx context.Context) (*Seat, error) {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	for _, part := range []func(context.Context){s.keepLease, s.watch, s.place} {
		s.running.Go(func() { part(running) })
	}
	select {
	case <-s.admitted:
		return s, nil
	case <-ctx.Done():
		s.Leave()
		return nil, context.Cause(ctx)
	}
}

func pause(ctx context.Context, d time.Duration, or chan struct{}) (goOn bool) {
	select {
	case <-ctx.Done():
	case <-or:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func (s *Seat) keepLease(ctx context.Context) {
	const checkEvery = 8
	for n := 1; pause(ctx, renewEvery, nil) && !errors.Is(s.Check(), directory.ErrExpired); n++ {
		if err := s.renew(ctx); errors.Is(err, rpctypes.ErrLeaseNotFound) {
			s.comeBack(ctx)
		} else if err == nil && n%checkEvery == 0 {
			_, _ = s.refresh(ctx) // there will be another
		}
	}
}

// refresh reads everything. If etcd has gone back in time, it has been wiped or restored, and no watch would say so.
func (s *Seat) refresh(ctx context.Context) (*state, error) {
	s.mu.Lock()
	known := s.state
	s.mu.Unlock()
	now, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.expired = s.expired || now.revision < known.revision || now.view.Version < known.view.Version
	s.mu.Unlock()
	s.learn(now)
	return now, nil
}

func (s *Seat) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.mu.Lock()
	lease, stale, asked := s.lease, s.state.nodes[s.nodeKey(s.member.Node)] != s.member, time.Now()
	s.mu.Unlock()
	kept, err := s.client.KeepAliveOnce(ctx, lease)
	if err == nil {
		s.renewed(lease, asked, kept.TTL)
		if stale {
			_, err = s.client.Do(ctx, s.put(lease))
		}
	}
	return err
}

// comeBack is for a node whose lease has run out. If it has not been given up yet, as after an outage of etcd, nothing is lost.
func (s *Seat) comeBack(ctx context.Context) {
	s.mu.Lock()
	s.sure = time.Time{}
	s.mu.Unlock()
	if now, err := s.refresh(ctx); err == nil && !errors.Is(s.Check(), directory.ErrExpired) {
		_, _ = s.register(ctx, s.viewIs(now)) // the next renewal tries again
	}
}

func (s *Seat) viewIs(as *state) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(s.viewKey()), "=", as.viewRevision)
}

// watch reads everything again whenever its watch ends, as it does if etcd has compacted what it was waiting for.
func (s *Seat) watch(ctx context.Context) {
	for ; ctx.Err() == nil; pause(ctx, renewEvery, nil) {
		now, err := s.refresh(ctx)
		if err != nil {
			continue
		}
		watching, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
		for batch := range s.client.Watch(watching, s.config.Prefix, clientv3.WithPrefix(), clientv3.WithRev(now.revision+1)) {
			now = &state{now.revision, now.viewRevision, now.view, maps.Clone(now.nodes)}
			for _, e := range batch.Events {
				now.revision, err = e.Kv.ModRevision, errors.Join(err, s.take(now, string(e.Kv.Key), e.Kv.Value, e.Kv.ModRevision))
			}
			if batch.Err() != nil || err != nil {
				break
			}
			s.learn(now)
		}
		cancel()
	}
}

// learn takes a state, unless it has a later one.
func (s *Seat) learn(next *state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if next.revision >= s.state.revision && next.view.Version >= s.state.view.Version {
		s.state, s.expired = next, s.expired || next.view.Gone(s.member.Node)
	}
	select {
	case <-s.admitted:
	default:
		if s.expired || next.view.Member(s.member.Node) != nil {
			close(s.admitted)
		}
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// View implements directory.Seat.
func (s *Seat) View() *directory.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.view
}

// Check implements directory.Seat.
func (s *Seat) Check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expired {
		return directory.ErrExpired
	}
	if time.Now().After(s.sure) {
		return directory.ErrLapsed
	}
	return nil
}

// Report implements directory.Seat.
func (s *Seat) Report(costs []directory.Cost) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.costs = costs
}

// Costs returns what was last reported.
func (s *Seat) Costs() []directory.Cost {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.costs
}

// Drain implements directory.Seat. The next renewal tells etcd.
func (s *Seat) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.member.Leaving = true
}

// Leave implements directory.Seat. The node takes itself out of the view, since there may be no other to do it.
func (s *Seat) Leave() {
	s.stop()
	s.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for done := false; !done; {
		now, err := s.read(ctx)
		if err != nil {
			return
		}
		board := directory.Board{View: now.view}
		board.Remove(s.member.Node)
		done = board.View == now.view || s.publish(ctx, now, board.View)
	}
	_, _ = s.client.Revoke(ctx, s.lease) // or it runs out
}
