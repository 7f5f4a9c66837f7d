package load

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/throng/throng/internal/transport"
)

// tally is one peer's traffic so far.
type tally struct {
	mu sync.Mutex
	counts
	lost bool
}

// counts has a peer's packets, and its traffic on the wire if the peer can see its datagrams.
type counts struct {
	packets uint64
	wire    transport.Traffic
}

func (t *tally) set(c counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts = c
}

type sample struct {
	at     time.Time
	server metrics
	peers  []counts
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func sampleAfter(ctx context.Context, wait time.Duration, admin string, tallies []tally) (s sample, err error) {
	if err := sleep(ctx, wait); err != nil {
		return s, err
	}
	s.server, err = scrape(ctx, admin, "/metrics")
	s.at = time.Now()
	for i := range tallies {
		tallies[i].mu.Lock()
		s.peers = append(s.peers, tallies[i].counts)
		tallies[i].mu.Unlock()
	}
	return s, err
}

func (s *sample) since(first *sample) span {
	r := span{
		clients: len(s.peers),
		seconds: s.at.Sub(first.at).Seconds(),
		server:  maps.Clone(s.server),
		last:    s.server,
		slowest: math.Inf(1),
	}
	for name, value := range first.server {
		r.server[name] -= value
	}
	// These count only the peers that can see their datagrams.
	var seeing uint64
	var traffic transport.Traffic
	for i, now := range s.peers {
		then := first.peers[i]
		rate := float64(now.packets-then.packets) / r.seconds
		r.slowest = min(r.slowest, rate)
		r.mean += rate / float64(r.clients)
		if now.wire != then.wire {
			seeing++
			traffic.PacketsIn += now.packets - then.packets
			traffic.PacketsOut += now.wire.PacketsOut - then.wire.PacketsOut
			traffic.BytesIn += now.wire.BytesIn - then.wire.BytesIn
			traffic.WireIn += now.wire.WireIn - then.wire.WireIn
			traffic.BytesOut += now.wire.BytesOut - then.wire.BytesOut
		}
	}
	r.kbit = float64(traffic.WireIn) * 8 / 1000 / r.seconds / float64(max(1, seeing))
	r.downSize = max(1, int(traffic.BytesIn/max(1, traffic.PacketsIn)))
	r.upSize = max(1, int(traffic.BytesOut/max(1, traffic.PacketsOut)))
	return r
}
