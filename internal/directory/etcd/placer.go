package etcd

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/throng/throng/internal/directory"
)

// grace is how long a placer's own lease must have stood before it gives up another's. After an outage of etcd every
// lease has run out, and each node needs a moment to come back.
const grace = 3 * time.Second

func (s *Seat) place(ctx context.Context) {
	var board directory.Board
	var asked time.Time
	for start := time.Now(); pause(ctx, directory.ReportEvery, s.changed); {
		s.mu.Lock()
		now := s.state
		self := s.member.Node
		steady := s.steady
		s.mu.Unlock()
		live := now.members()
		// With no worker, the oldest gateway will do.
		if s.Check() != nil || len(live) == 0 || live[max(0, slices.IndexFunc(live, func(m directory.Member) bool { return !m.Gateway }))].Node != self {
			continue
		}
		board.View = now.view
		var stillAbsent []clientv3.Cmp
		for _, m := range live {
			if m.Node > board.View.Newest {
				board.Admit(m)
			}
			if m.Leaving {
				board.Drain(m.Node)
			}
		}
		// A transaction may have 128 conditions.
		for _, m := range now.view.Members {
			if _, present := now.nodes[s.nodeKey(m.Node)]; !present && time.Since(steady) > grace && len(stillAbsent) < 100 {
				s.config.Logger.Warn("a node's lease has run out, so it is given up", "lost", m.Node, "address", m.Link)
				board.Remove(m.Node)
				stillAbsent = append(stillAbsent, clientv3.Compare(clientv3.CreateRevision(s.nodeKey(m.Node)), "=", 0))
			}
		}
		if board.View == now.view && time.Since(asked) >= directory.ReportEvery {
			asked = time.Now()
			s.gatherCosts(ctx, &board)
			board.Place(time.Since(start))
		}
		if board.View != now.view {
			s.publish(ctx, now, board.View, stillAbsent...)
		}
	}
}

// gatherCosts does not wait long, for a worker that is silent may have to be given up.
func (s *Seat) gatherCosts(ctx context.Context, board *directory.Board) {
	ctx, cancel := context.WithTimeout(ctx, directory.ReportEvery/2)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, m := range board.View.Members {
		if m.Gateway || len(board.View.Workers) < 2 {
			continue
		}
		asking.Go(func() {
			if costs, err := s.config.Costs(ctx, m); err == nil {
				mu.Lock()
				defer mu.Unlock()
				board.Report(m.Node, costs)
			}
		})
	}
	asking.Wait()
}

// publish writes a view, if nothing that it was made from has changed.
func (s *Seat) publish(ctx context.Context, from *state, view *directory.View, conditions ...clientv3.Cmp) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	value, _ := json.Marshal(view) // it is plain data
	put, err := s.client.Txn(ctx).If(append(conditions, s.viewIs(from))...).Then(clientv3.OpPut(s.viewKey(), string(value))).Commit()
	return err == nil && put.Succeeded
}
