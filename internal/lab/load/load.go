// Package load measures a real server that has many clients on UDP, beside a bare UDP server with as many peers.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/lab/figure"
)

const (
	tickRate = 30
	walkers  = 2000
	// decoding is how many of the clients decode all that they are sent.
	decoding = 10
	// warmUp is long enough for the last client to have been sent all that it sees.
	warmUp = 2 * time.Second
)

// Options sizes the benchmark.
type Options struct {
	// Binary has the town's `serve`, and [BareCommand].
	Binary           string
	Clients, Repeats int
	// Span is how long each server is measured, in each repeat.
	Span time.Duration
	Log  io.Writer
}

// Result has the median repeat's times, and the worst repeat's rate.
type Result struct {
	Clients             int     `json:"clients"`
	Disconnects         int     `json:"disconnects"`
	MeanInView          float64 `json:"mean_in_view"`
	Micros              float64 `json:"cpu_us_per_client_tick"`
	BareMicros          float64 `json:"bare_us_per_client_tick"`
	OverBareTransport   float64 `json:"over_bare_transport"`
	P99TickMillis       float64 `json:"p99_tick_ms"`
	WireKbitPerClient   float64 `json:"wire_kbit_per_client"`
	MinPacketsPerSecond float64 `json:"min_packets_per_second"`
	RSSMegabytes        float64 `json:"rss_mb"`
	Cores               int     `json:"cores"`
	Repeats             int     `json:"repeats"`
}

// Run measures the town and the bare server by turns.
func Run(ctx context.Context, options Options) (r Result, err error) {
	r = Result{Clients: options.Clients, Cores: runtime.NumCPU()}
	var micros, bareMicros, p99 []float64
	for range figure.Repeats(time.Now(), options.Repeats) {
		server, err := serveTown(ctx, options, "--ephemeral", "--set=max_clients=100000", "--set=joins_per_second=100000", "--set=max_thinning=0")
		if err != nil {
			return r, err
		}
		town, err := measureOnce(ctx, server, options, warmUp, playTown)
		if err == nil {
			server, err = cluster.Serve(ctx, options.Binary, BareCommand, []string{fmt.Sprint("--size=", town.downSize)}, options.Log)
		}
		if err != nil {
			return r, err
		}
		bare, err := measureOnce(ctx, server, options, warmUp/4, echo(town.upSize))
		if err == nil && bare.lost > 0 {
			err = fmt.Errorf("the bare server lost %d peers", bare.lost)
		}
		if err != nil {
			return r, err
		}
		micros = append(micros, town.micros())
		bareMicros = append(bareMicros, bare.micros())
		p99 = append(p99, town.server.quantile(wholeTick, 0.99)*1000)
		r.Repeats++
		if r.Repeats == 1 || town.slowest < r.MinPacketsPerSecond {
			r.MinPacketsPerSecond = figure.Round(town.slowest)
		}
		r.Disconnects += town.lost
		r.WireKbitPerClient = figure.Round(town.kbit)
		r.MeanInView = figure.Round(town.last.sum("throng_held") / float64(options.Clients))
		r.RSSMegabytes = max(r.RSSMegabytes, figure.Round(town.last.sum("process_resident_memory_bytes")/1e6))
	}
	r.Micros = figure.RoundedMedian(micros)
	r.BareMicros = figure.RoundedMedian(bareMicros)
	r.P99TickMillis = figure.RoundedMedian(p99)
	r.OverBareTransport = figure.Ratio(micros, bareMicros)
	return r, nil
}

func measureOnce(ctx context.Context, server *cluster.Process, options Options, wait time.Duration, play play) (s span, err error) {
	crowd, err := begin(ctx, server, options.Clients, play)
	if err == nil {
		s, err = crowd.measure(ctx, wait, options.Span, func() {})
	}
	s.lost = crowd.end()
	return s, errors.Join(cmp.Or(err, crowd.err), server.Stop())
}

func serveTown(ctx context.Context, options Options, more ...string) (*cluster.Process, error) {
	args := append(more, fmt.Sprint("--walkers=", walkers), fmt.Sprint("--set=tick_rate=", tickRate))
	return cluster.Serve(ctx, options.Binary, "serve", args, options.Log)
}
