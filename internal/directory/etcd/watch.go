package etcd

import (
	"context"
	"maps"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// refresh reads everything. If etcd has gone back in time, it has been wiped or restored, and no watch would say so.
func (s *Seat) refresh(ctx context.Context) (*state, error) {
	s.mu.Lock()
	known := s.state
	s.mu.Unlock()
	current, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	wentBack := current.revision < known.revision || current.view.Version < known.view.Version
	s.mu.Lock()
	s.expired = s.expired || wentBack
	s.mu.Unlock()
	s.learn(current)
	return current, nil
}

// watch follows the world's keys. It reads them all again whenever etcd's watch ends, as it does if etcd has compacted the revision that is due.
func (s *Seat) watch(ctx context.Context) {
	for ctx.Err() == nil {
		if current, err := s.refresh(ctx); err == nil {
			s.watchFrom(ctx, current)
		}
		pause(ctx, renewEvery, nil)
	}
}

// watchFrom learns each state that follows a known state, until the watch fails.
func (s *Seat) watchFrom(ctx context.Context, current *state) {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()
	batches := s.client.Watch(ctx, s.config.Prefix, clientv3.WithPrefix(), clientv3.WithRev(current.revision+1))
	for batch := range batches {
		next := *current
		next.nodes = maps.Clone(current.nodes)
		for _, e := range batch.Events {
			if err := s.applyKey(&next, string(e.Kv.Key), e.Kv.Value, e.Kv.ModRevision); err != nil {
				return
			}
			next.revision = e.Kv.ModRevision
		}
		if batch.Err() != nil {
			return
		}
		current = &next
		s.learn(current)
	}
}

// learn takes a state, unless the seat has a later state.
func (s *Seat) learn(next *state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if next.revision >= s.state.revision && next.view.Version >= s.state.view.Version {
		s.state = next
		s.expired = s.expired || next.view.Gone(s.member.Node)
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
