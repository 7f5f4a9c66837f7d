package load

import (
	"bufio"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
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

// counts has a peer's packets, and if it can see its datagrams, those.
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
	r := span{clients: len(s.peers), seconds: s.at.Sub(first.at).Seconds(), server: maps.Clone(s.server), last: s.server, slowest: math.Inf(1)}
	for name, value := range first.server {
		r.server[name] -= value
	}
	var seeing, packets, in, wireIn, sent, out uint64
	for i, now := range s.peers {
		then := first.peers[i]
		rate := float64(now.packets-then.packets) / r.seconds
		r.slowest = min(r.slowest, rate)
		r.mean = r.mean + rate/float64(r.clients)
		if now.wire != then.wire {
			seeing = seeing + 1
			packets = packets + now.packets - then.packets
			sent = sent + now.wire.PacketsOut - then.wire.PacketsOut
			in = in + now.wire.BytesIn - then.wire.BytesIn
			wireIn = wireIn + now.wire.WireIn - then.wire.WireIn
			out = out + now.wire.BytesOut - then.wire.BytesOut
		}
	}
	r.kbit = float64(wireIn) * 8 / 1000 / r.seconds / float64(max(1, seeing))
	r.downSize = max(1, int(in/max(1, packets)))
	r.upSize = max(1, int(out/max(1, sent)))
	return r
}

// metrics are Prometheus's, by name and labels.
type metrics map[string]float64

const wholeTick = `throng_tick_seconds_bucket{phase="whole",le="`

func scrape(ctx context.Context, admin, path string) (metrics, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+admin+path, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // or the server would have a goroutine more
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	m := metrics{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if line, space := lines.Text(), strings.LastIndexByte(lines.Text(), ' '); space > 0 && line[0] != '#' {
			m[line[:space]], _ = strconv.ParseFloat(line[space+1:], 64)
		}
	}
	return m, lines.Err()
}

func (m metrics) sum(name string) (total float64) {
	for key, value := range m {
		if bare, _, _ := strings.Cut(key, "{"); bare == name {
			total += value
		}
	}
	return total
}

// quantile returns the upper edge of the bucket in which it falls.
func (m metrics) quantile(buckets string, q float64) float64 {
	below := map[float64]float64{}
	for key, count := range m {
		if edge, is := strings.CutPrefix(key, buckets); is {
			upTo, _ := strconv.ParseFloat(strings.TrimSuffix(edge, `"}`), 64)
			below[upTo] = count
		}
	}
	var edge float64
	for _, edge = range slices.Sorted(maps.Keys(below)) {
		if below[edge] >= q*below[math.Inf(1)] {
			break
		}
	}
	return edge
}
