package gateway

import (
	"time"
	"unsafe"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/gateway/feed"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/session"
	"github.com/throng/throng/internal/prefetch"
	"github.com/throng/throng/internal/stream"
)

// lanes cuts a Step's clients into shares, and has a lane serve each share.
type lanes struct {
	config   *feed.Config
	all      []*feed.Lane
	parallel func(work func(lane int))
	// work is serveShare, which is bound once so that a Step allocates nothing.
	work   func(lane int)
	totals feed.Totals

	// These are the arguments of serve, for as long as it runs.
	now     time.Duration
	step    uint64
	clients []*Client
}

func newLanes(config *feed.Config, count int, parallel func(work func(lane int))) *lanes {
	if parallel == nil {
		count = 1
		parallel = func(work func(int)) { work(0) }
	}
	ls := &lanes{config: config, parallel: parallel}
	ls.work = ls.serveShare
	for range count {
		ls.all = append(ls.all, feed.NewLane(config))
	}
	return ls
}

func (ls *lanes) newFeed(conn *connection.Conn) session.Feed { return feed.New(ls.config, conn) }

// feedOf returns the feed that newFeed made for a client.
func feedOf(c *Client) *feed.Feed { return c.Feed().(*feed.Feed) }

// serve returns once every client has been served.
func (ls *lanes) serve(now time.Duration, step uint64, clients []*Client) {
	ls.now = now
	ls.step = step
	ls.clients = clients
	ls.parallel(ls.work)
	ls.clients = nil
}

// serveShare runs at the same time as the other shares. It writes only to its own lane and its own clients.
func (ls *lanes) serveShare(n int) {
	lane := ls.all[n]
	lane.BeginStep(ls.now, ls.step)
	from := len(ls.clients) * n / len(ls.all)
	to := len(ls.clients) * (n + 1) / len(ls.all)
	share := ls.clients[from:to]
	sampled := sampledClient(ls.step, len(share))
	for i, c := range share {
		prefetchNext(share[i+1:])
		if i == sampled {
			lane.SetWeight(len(share))
		} else {
			lane.SetWeight(0)
		}
		ls.serveClient(lane, c)
	}
}

// prefetchNext asks for the memory of the clients that are served next. Each stage reads only what an earlier one has fetched.
func prefetchNext(next []*Client) {
	if len(next) < 3 {
		return
	}
	prefetch.Block(unsafe.Pointer(next[2]))
	feedOf(next[1]).PrefetchSelf()
	feedOf(next[0]).PrefetchParts()
}

// sampledClient returns which of some clients stands for them all in a Step's count of traffic. It is scrambled, so as to
// keep step with no interval.
func sampledClient(step uint64, clients int) int {
	return int((step * step * 0x9e3779b97f4a7c15 >> 33) % uint64(max(1, clients)))
}

// serveClient has a lane do for a client's feed whatever the state of its session allows.
func (ls *lanes) serveClient(lane *feed.Lane, c *Client) {
	f := feedOf(c)
	c.Poll(ls.now, ls.config.Policy.InForce())
	switch {
	case c.Away():
		f.SkipAway()
		return
	case !c.Welcomed():
		f.SkipUnwelcomed()
	case !c.Closing():
		if fellBehind := lane.Update(f); fellBehind {
			c.FellBehind()
		}
	}
	if !c.Closing() {
		nextInput, ackDue := c.InputAck()
		if sent := lane.Send(f, c.Peer(), nextInput, ackDue); sent {
			c.InputAckSent()
		}
	}
	c.FinishKick(ls.now)
}

// collect adds up what the lanes have counted, and reports any panic of the game's filter.
func (ls *lanes) collect(faults map[string]uint64, report func(reason string, err error)) {
	for _, lane := range ls.all {
		if err := lane.Collect(&ls.totals, faults); err != nil {
			report("filter panicked", err)
		}
	}
}

// askForKeyframes may miss an entity that is changing workers. Its next keyframe then comes in its own time.
func (ls *lanes) askForKeyframes(workers *outbox.Workers) {
	for _, lane := range ls.all {
		for _, at := range lane.TakeKeyframesWanted() {
			e := ls.config.Frame.Entities[at]
			if to := workers.To(e.Worker); to != nil {
				to.Records = stream.AppendKeyframes(to.Records, e.ID)
			}
		}
	}
}

// adoptPolicy tells the lanes and the feeds that the settings in force have changed.
func (ls *lanes) adoptPolicy(clients []*Client) {
	for _, lane := range ls.all {
		lane.AdoptPolicy()
	}
	for _, c := range clients {
		feedOf(c).AdoptPolicy()
	}
}
