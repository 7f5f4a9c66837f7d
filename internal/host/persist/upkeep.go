package persist

import (
	"context"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/wire"
)

// compactSlack keeps a small world's log from being compacted every few seconds.
const compactSlack = 4 << 20

// TakeUpkeep says that a node of this process is the world's oldest worker.
func (b *Backend) TakeUpkeep(n *node.Node) { b.oldest.Store(n) }

// DropUpkeep says that a node has ended. If it had the store's upkeep, this process stops that.
func (b *Backend) DropUpkeep(n *node.Node) { b.oldest.CompareAndSwap(n, nil) }

func (b *Backend) compact(ctx context.Context) error {
	return service.Every(ctx, time.Second, func() {
		n := b.oldest.Load()
		if n == nil || n.Check() != nil {
			return
		}
		err := b.Store.Compact(compactSlack)
		if err != nil && ctx.Err() == nil {
			b.faults.Warn("compaction failed", "the store's log cannot be compacted", "error", err)
		}
	})
}

// evict has PostgreSQL end the transactions of the nodes that are gone, once for each view.
func (b *Backend) evict(ctx context.Context) error {
	var evicted *directory.View
	return service.Every(ctx, 50*time.Millisecond, func() {
		n := b.oldest.Load()
		if n == nil || evicted == n.View() {
			return
		}
		var live []wire.Node
		view := n.View()
		for _, m := range view.Members {
			live = append(live, m.Node)
		}
		if err := b.postgres.Evict(live, view.Newest); err == nil {
			evicted = view
		}
	})
}
