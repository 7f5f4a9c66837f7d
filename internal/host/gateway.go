package host

import (
	"context"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/front"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/loop"
)

// gatewayLoop ticks the front's gateway. It outlasts the gateway, if that loses its place.
type gatewayLoop struct {
	*process
	front *front.Front
}

// gatewayRun is a gateway's run as one node.
type gatewayRun struct {
	*gatewayLoop
	node      *node.Node
	decisions loop.Gateway
	// zero is where the clock that decisions goes by begins.
	zero time.Time
	// clients is the count at the last housekeeping.
	clients int
}

// serve runs a gateway until ctx has ended and its clients have gone, or until it fails or loses its place.
func (l *gatewayLoop) serve(ctx context.Context, n *node.Node) error {
	r := &gatewayRun{gatewayLoop: l, node: n, zero: time.Now()}
	err := l.front.Attach(n)
	if err == nil {
		err = r.serveClients(ctx)
	}
	if err != nil {
		r.leave(err)
	}
	flush(n, r.decisions.State, func(*directory.View) { r.leave(nil) })
	return err
}

// serveClients returns nil once the gateway has let its clients go, or else the failure that came first.
func (r *gatewayRun) serveClients(ctx context.Context) error {
	housekeeping := time.NewTicker(front.Housekeeping)
	defer housekeeping.Stop()
	// A Step waits for every worker's tick, so that their updates share packets, but not for long.
	stragglers := time.NewTimer(time.Hour)
	defer stragglers.Stop()
	waiting := false
	stop := ctx.Done()
	for {
		var err error
		select {
		case <-stop:
			stop = nil
			r.leave(nil)
		case <-r.node.Posted:
			var complete bool
			complete, err = r.front.Tick(false)
			if complete {
				stragglers.Stop()
			} else if !waiting {
				stragglers.Reset(r.game.Settings.Duration(1) / 2)
			}
			waiting = !complete
		case <-stragglers.C:
			_, err = r.front.Tick(true)
			waiting = false
		case <-housekeeping.C:
			r.clients, err = r.front.KeepHouse()
			if r.decisions.State() == loop.Draining {
				r.leave(nil)
			}
		}
		if state := r.decisions.State(); state == loop.Flushing || state == loop.Done {
			return nil
		}
		if r.front.Ready() {
			r.ready()
		}
		if err != nil {
			return err
		}
	}
}

// leave takes the gateway one step towards leaving. failure is why it cannot go on, if it cannot.
func (r *gatewayRun) leave(failure error) {
	facts := loop.GatewayFacts{
		Together: r.alone,
		Failed:   failure != nil,
		Lease:    r.node.Check(),
		Clients:  r.clients,
		Untaken:  r.node.Waiting(),
	}
	switch r.decisions.Leave(time.Since(r.zero), facts) {
	case loop.Drain:
		r.node.Drain()
		r.front.Drain()
	case loop.EndSessions:
		r.front.EndSessions()
	case loop.DropConnections:
		r.front.DropConnections()
	}
}

// watchLoad tells the gateway how busy the busiest loop of this process is. The process's workers share its cores.
func (l *gatewayLoop) watchLoad(ctx context.Context, workers []*workerLoop) error {
	before := make([]time.Duration, 1+len(workers))
	then := time.Now()
	return service.Every(ctx, gateway.LoadEvery, func() {
		var busiest time.Duration
		note := func(i int, busy time.Duration) {
			busiest = max(busiest, busy-before[i])
			before[i] = busy
		}
		for i, w := range workers {
			note(1+i, w.Report().Busy)
		}
		var was, level int
		l.front.Use(func(g *gateway.Gateway) {
			note(0, l.front.Busy())
			now := time.Now()
			was = g.Stats().Thinning
			level = g.SetLoad(busiest.Seconds() / now.Sub(then).Seconds())
			then = now
		})
		if level > was {
			l.log.Warn("ticks are running long, so far and low-priority updates are being thinned", "level", level)
		} else if level < was {
			l.log.Info("there is time to spare, so updates are thinned less", "level", level)
		}
	})
}
