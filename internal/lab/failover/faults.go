package failover

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host/admin"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// worker returns the nth oldest worker. The oldest worker is the placer.
func (r *run) worker(n int) (*cluster.Process, admin.WorkerStats, error) {
	if all := r.stats().Workers; n < len(all) {
		for _, p := range r.cluster.Live(cluster.Worker) {
			if p.Admin == all[n].Admin {
				return p, all[n], nil
			}
		}
	}
	return nil, admin.WorkerStats{}, errors.New("a worker is missing")
}

func (r *run) killWorker(n int) (time.Duration, error) {
	victim, _, err := r.worker(n)
	if err != nil {
		return 0, err
	}
	killed := time.Now()
	victim.Kill()
	took, err := r.until(killed, "the others run its entities", func() bool { return r.whole(r.stats(), workers-1) })
	return took, errors.Join(err, r.cluster.Add(r.ctx, victim.Successor()))
}

func (r *run) freezeWorker() (time.Duration, error) {
	victim, was, err := r.worker(0)
	if err != nil {
		return 0, err
	}
	if err := victim.Freeze(); err != nil {
		return 0, err
	}
	// Whatever the worker has sent or saved by now is of this tick or an earlier one.
	frozen := time.Now()
	time.Sleep(100 * time.Millisecond)
	last := wire.Tick(r.stats().Ticks)
	time.Sleep(r.Freeze - time.Since(frozen))
	if err := victim.Thaw(); err != nil {
		return 0, err
	}
	took, err := r.until(time.Now(), "it has joined again", func() bool {
		s := r.stats()
		i := slices.IndexFunc(s.Workers, func(w admin.WorkerStats) bool { return w.Former != nil && w.Former.ID == was.ID })
		if i >= 0 {
			r.StaleTicks = int64(max(0, s.Workers[i].Former.Tick-last))
		}
		return i >= 0 && r.whole(s, workers)
	})
	written, failure := r.store.Written()
	node, _ := strconv.ParseUint(was.ID, 10, 32)
	r.StaleWrites = int64(max(0, written[wire.Node(node)]-last))
	return took, errors.Join(err, failure)
}

func (r *run) killGateway() (time.Duration, error) {
	victim := r.cluster.Live(cluster.Gateway)[0]
	killed := time.Now()
	victim.Kill()
	// Results that were on their way do not count.
	since := time.Now().Add(2 * commandEvery)
	took, err := r.until(killed, "its clients play again", func() bool { return r.crowd.playing(since) == r.Bots })
	return took, errors.Join(err, r.cluster.Add(r.ctx, victim.Successor()))
}

// restartAll returns the longest that one restart took.
func (r *run) restartAll() (longest time.Duration, _ error) {
	for _, p := range r.cluster.Live(cluster.Worker, cluster.Gateway) {
		stopped := time.Now()
		if err := errors.Join(p.Stop(), r.cluster.Add(r.ctx, p.Successor())); err != nil {
			return 0, err
		}
		longest = max(longest, time.Since(stopped))
	}
	return longest, nil
}

// outage waits for an outage's length, and meanwhile looks for entities that two workers run. It returns the ticks that were run.
func (r *run) outage() (ticks uint64) {
	first := r.stats().Ticks
	end := time.Now().Add(r.Outage)
	for time.Now().Before(end) && r.ctx.Err() == nil {
		r.census()
		time.Sleep(min(2*time.Second, time.Until(end)))
	}
	return r.stats().Ticks - first
}

func (r *run) loseStore() (_ time.Duration, err error) {
	if r.between != nil {
		r.between.Cut(true)
		r.TicksWithoutStore = r.outage()
		r.between.Cut(false)
	} else {
		err = r.db.Update(func(store.Tx) error { // no worker can write meanwhile
			r.TicksWithoutStore = r.outage()
			return nil
		})
	}
	back := time.Now()
	tick := wire.Tick(r.stats().Ticks)
	took, failure := r.until(back, "the saves have caught up", func() bool {
		s := r.stats()
		if !r.whole(s, workers) || slices.ContainsFunc(s.Workers, func(w admin.WorkerStats) bool { return w.SaveLag > time.Since(back) }) {
			return false
		}
		// Only now is the store itself read, since that holds the workers up.
		written, _ := r.store.Written()
		return !slices.ContainsFunc(s.Workers, func(w admin.WorkerStats) bool {
			node, _ := strconv.ParseUint(w.ID, 10, 32)
			return written[wire.Node(node)] < tick
		})
	})
	return took, errors.Join(err, failure)
}

func (r *run) loseEtcd() (time.Duration, error) {
	r.cluster.Etcd.Stop()
	r.TicksWithoutEtcd = r.outage()
	back := time.Now()
	if err := r.cluster.Etcd.Start(); err != nil {
		return 0, err
	}
	return r.until(back, "the bots play again", func() bool { return r.crowd.playing(back) == r.Bots && r.whole(r.stats(), workers) })
}
