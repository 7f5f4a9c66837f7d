package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/throng/throng/internal/directory"
)

const (
	// leaseSeconds is the shortest lease that etcd gives by default. etcd may grant more.
	leaseSeconds = 2
	renewEvery   = 250 * time.Millisecond
	// trusted is the part of a lease that its holder counts on, since clocks run at different rates.
	trusted = 0.9
)

// Seat is a directory.Seat.
type Seat struct {
	*Directory
	changed  chan struct{} // wakes the placer when the state has changed
	admitted chan struct{} // closed once the view has the node, or has given it up
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu     sync.Mutex
	member directory.Member
	state  *state
	costs  []directory.Cost
	lease  clientv3.LeaseID
	// The node has been sure of its lease from sureSince, and will be until sureUntil.
	sureSince, sureUntil time.Time
	expired              bool
}

// register puts the node's key under a new lease, if a condition holds.
func (s *Seat) register(ctx context.Context, condition clientv3.Cmp) (done bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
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
	s.noteRenewal(lease.ID, asked, lease.TTL)
	return true, nil
}

func (s *Seat) put(lease clientv3.LeaseID) clientv3.Op {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, _ := json.Marshal(s.member) // a member is plain data
	return clientv3.OpPut(s.nodeKey(s.member.Node), string(value), clientv3.WithLease(lease))
}

// noteRenewal counts a lease from when it was asked for, which is no later than etcd counts from.
func (s *Seat) noteRenewal(lease clientv3.LeaseID, asked time.Time, seconds int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); now.After(s.sureUntil) || lease != s.lease {
		s.sureSince = now
	}
	s.lease = lease
	trustedFor := time.Duration(trusted * float64(seconds) * float64(time.Second))
	s.sureUntil = asked.Add(trustedFor)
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

// pause waits for some time, or until it is woken. It reports whether the context is still live.
func pause(ctx context.Context, d time.Duration, wake chan struct{}) (goOn bool) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func (s *Seat) keepLease(ctx context.Context) {
	const refreshEvery = 8 // renewals
	for n := 1; pause(ctx, renewEvery, nil); n++ {
		if s.hasExpired() {
			return
		}
		err := s.renew(ctx)
		switch {
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			s.comeBack(ctx)
		case err == nil && n%refreshEvery == 0:
			_, _ = s.refresh(ctx) // there will be another refresh
		}
	}
}

func (s *Seat) hasExpired() bool { return errors.Is(s.Check(), directory.ErrExpired) }

func (s *Seat) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	s.mu.Lock()
	lease := s.lease
	keyIsStale := s.state.nodes[s.nodeKey(s.member.Node)] != s.member
	s.mu.Unlock()
	asked := time.Now()
	kept, err := s.client.KeepAliveOnce(ctx, lease)
	if err != nil {
		return err
	}
	s.noteRenewal(lease, asked, kept.TTL)
	if keyIsStale {
		_, err = s.client.Do(ctx, s.put(lease))
	}
	return err
}

// comeBack is for a node whose lease has run out. If the node has not been given up yet, as after an outage of etcd, nothing is lost.
func (s *Seat) comeBack(ctx context.Context) {
	s.mu.Lock()
	s.sureUntil = time.Time{}
	s.mu.Unlock()
	current, err := s.refresh(ctx)
	if err == nil && !s.hasExpired() {
		_, _ = s.register(ctx, s.viewIs(current)) // the next renewal tries again
	}
}

func (s *Seat) viewIs(as *state) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(s.viewKey()), "=", as.viewRevision)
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
	if time.Now().After(s.sureUntil) {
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

// Leave implements directory.Seat. The node takes itself out of the view, since there may be no other node to do it.
func (s *Seat) Leave() {
	s.stop()
	s.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	for {
		current, err := s.read(ctx)
		if err != nil {
			return
		}
		board := directory.Board{View: current.view}
		board.Remove(s.member.Node)
		if board.View == current.view {
			break
		}
		published := s.publish(ctx, current, board.View)
		if published {
			break
		}
	}
	_, _ = s.client.Revoke(ctx, s.lease) // if this fails, the lease runs out
}
