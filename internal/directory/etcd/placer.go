package etcd

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

// grace is how long a placer's own lease must have stood before it gives up another's. After an outage of etcd every
// lease has run out, and each node needs a moment to come back.
const grace = 3 * time.Second

// maxRemovals is the most nodes that one write of the view gives up. Each takes a condition, and a transaction may have 128.
const maxRemovals = 100

// place keeps the view up to date, at the times when this node is the placer.
func (s *Seat) place(ctx context.Context) {
	var board directory.Board
	var costsAsked time.Time
	start := time.Now()
	for pause(ctx, directory.ReportEvery, s.changed) {
		s.mu.Lock()
		current := s.state
		self := s.member.Node
		sureSince := s.sureSince
		s.mu.Unlock()
		live := current.members()
		if s.Check() != nil || len(live) == 0 || placerAmong(live) != self {
			continue
		}
		board.View = current.view
		for _, m := range live {
			if m.Node > board.View.Newest {
				board.Admit(m)
			}
			if m.Leaving {
				board.Drain(m.Node)
			}
		}
		var stillAbsent []clientv3.Cmp
		if time.Since(sureSince) > grace {
			stillAbsent = s.removeAbsent(&board, current)
		}
		if board.View == current.view && time.Since(costsAsked) >= directory.ReportEvery {
			costsAsked = time.Now()
			s.gatherCosts(ctx, &board)
			board.Place(time.Since(start))
		}
		if board.View != current.view {
			s.publish(ctx, current, board.View, stillAbsent...)
		}
	}
}

// placerAmong returns the oldest worker, or with no worker, the oldest gateway. There must be a live node.
func placerAmong(live []directory.Member) wire.Node {
	for _, m := range live {
		if !m.Gateway {
			return m.Node
		}
	}
	return live[0].Node
}

// removeAbsent gives up the nodes that have lost their keys. It returns the conditions that those keys are still absent.
func (s *Seat) removeAbsent(board *directory.Board, current *state) (stillAbsent []clientv3.Cmp) {
	for _, m := range current.view.Members {
		key := s.nodeKey(m.Node)
		if _, present := current.nodes[key]; present || len(stillAbsent) == maxRemovals {
			continue
		}
		s.config.Logger.Warn("a node's lease has run out, so it is given up", "lost", m.Node, "address", m.Link)
		board.Remove(m.Node)
		stillAbsent = append(stillAbsent, clientv3.Compare(clientv3.CreateRevision(key), "=", 0))
	}
	return stillAbsent
}

// gatherCosts asks each worker for its costs. It does not wait long, since a worker that is silent may have to be given up.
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
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	value, _ := json.Marshal(view) // a view is plain data
	conditions = append(conditions, s.viewIs(from))
	putView := clientv3.OpPut(s.viewKey(), string(value))
	put, err := s.client.Txn(ctx).If(conditions...).Then(putView).Commit()
	return err == nil && put.Succeeded
}
