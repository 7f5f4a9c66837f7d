package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/lab/bots"
	"github.com/throng/throng/internal/lab/deaf"
	"github.com/throng/throng/internal/lab/figure"
)

// restTime outlasts the soak's timeout and resume window, and the life of a connect token.
const restTime = 40 * time.Second

// Rest is a server that all its clients have left, after a collection of garbage.
type Rest struct {
	After      string  `json:"after"`
	Visits     int64   `json:"visits"`
	Entities   float64 `json:"entities"`
	Goroutines float64 `json:"goroutines"`
	Files      float64 `json:"open_files"`
	HeapMB     float64 `json:"heap_mb"`
}

// SoakResult compares a server after a long run with itself after a short one.
type SoakResult struct {
	Rests          []Rest  `json:"rests"`
	HeapOverWarm   float64 `json:"heap_over_warm"`
	MoreGoroutines float64 `json:"more_goroutines"`
}

// Soak has clients come and go on a town with two workers and a store: for a tenth of options.Span, and then for all of it.
func Soak(ctx context.Context, options Options) (r SoakResult, err error) {
	data, err := os.MkdirTemp("", "throng-soak")
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(data)) }()
	server, err := serveTown(ctx, options, "--data", data, "--workers=2", "--set=client_timeout=3s", "--set=resume_window=3s")
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	var visits atomic.Int64
	var behaviours []behaviour
	for _, b := range []behaviour{visit, visit, visit, visit, visit, visit, visit, visit, vanish, freeze, litter} {
		behaviours = append(behaviours, func(ctx context.Context, address string, number int) error {
			visits.Add(1)
			ctx, cancel := context.WithTimeout(ctx, time.Second+rand.N(8*time.Second))
			defer cancel()
			return b(ctx, address, number)
		})
	}
	for _, d := range []time.Duration{options.Span / 10, options.Span} {
		stop := behave(ctx, server.Listen, options.Clients, behaviours)
		err := sleep(ctx, d)
		stop()
		if err != nil {
			return r, err
		}
		rest, err := restOf(ctx, server)
		rest.After = d.String()
		rest.Visits = visits.Load()
		if err != nil {
			return r, err
		}
		r.Rests = append(r.Rests, rest)
	}
	warm := r.Rests[0]
	last := r.Rests[1]
	r.HeapOverWarm = figure.Round(last.HeapMB / warm.HeapMB)
	r.MoreGoroutines = last.Goroutines - warm.Goroutines
	return r, nil
}

func restOf(ctx context.Context, server *cluster.Process) (r Rest, err error) {
	err = sleep(ctx, restTime)
	// The second collection empties the pools.
	for n := 0; n < 2 && err == nil; n++ {
		_, err = scrape(ctx, server.Admin, "/debug/pprof/heap?gc=1&debug=1")
	}
	if err != nil {
		return r, err
	}
	time.Sleep(time.Second) // for those requests' connections to close
	m, err := scrape(ctx, server.Admin, "/metrics")
	return Rest{
		Entities:   m.sum("throng_entities"),
		Goroutines: m.sum("go_goroutines"),
		Files:      m.sum("process_open_fds"),
		HeapMB:     figure.Round(m.sum("go_memstats_next_gc_bytes") / 2e6), // twice what the last collection left
	}, err
}

// visit plays and fights. Half of the visitors have one of a few accounts, and so sometimes replace each other. Some reconnect.
func visit(ctx context.Context, address string, number int) error {
	transports := []string{client.UDP, client.WebSocket}
	options := bots.Options{Address: address, Transport: transports[rand.N(2)], Count: 1, First: number, FrameRate: 15}
	if rand.N(2) == 0 {
		options.Account = fmt.Sprint("soak-", rand.N(200))
	}
	options.Watch = func(_ int, c *client.Client) func() {
		return func() {
			if rand.N(300) == 0 {
				c.Reconnect()
			}
		}
	}
	_, err := bots.Run(ctx, options)
	return err
}

// vanish goes with no goodbye.
func vanish(ctx context.Context, address string, number int) error {
	t, err := connect(ctx, address, number)
	if err != nil {
		return err
	}
	c := deaf.New(t)
	start := time.Now()
	err = repeat(ctx, time.Second/tickRate, func() error { return c.Update(time.Since(start)) })
	return errors.Join(err, t.Close())
}
