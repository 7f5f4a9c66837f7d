package host

import (
	"context"
	"time"

	"github.com/throng/throng/internal/gateway"
)

// watchLoad tells the gateway how busy the busiest loop of this process is. Its workers share its cores.
func (f *front) watchLoad(ctx context.Context) error {
	before := make([]time.Duration, 1+len(f.loops))
	then := time.Now()
	return every(ctx, gateway.LoadEvery, func() {
		var busiest time.Duration
		note := func(i int, busy time.Duration) {
			busiest = max(busiest, busy-before[i])
			before[i] = busy
		}
		for i, l := range f.loops {
			l.update(func(r *workerReport) { note(1+i, r.Busy) })
		}
		f.mu.Lock()
		note(0, f.busy)
		was := f.gateway.Stats().Thinning
		now := time.Now()
		level := f.gateway.SetLoad(busiest.Seconds() / now.Sub(then).Seconds())
		f.mu.Unlock()
		then = now
		if level > was {
			f.log.Warn("ticks are running long, so far and low-priority updates are being thinned", "level", level)
		} else if level < was {
			f.log.Info("there is time to spare, so updates are thinned less", "level", level)
		}
	})
}
