package load

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/lab/figure"
)

// AbuseResult compares what honest clients get while others abuse the server with what they get while those stand idle.
type AbuseResult struct {
	Clients int `json:"clients"`
	Abusers int `json:"abusers"`
	Dropped int `json:"abusers_dropped"`
	Lost    int `json:"disconnects"`
	// Updates are those of the honest clients that decode, and Packets those of all the other honest ones.
	CalmUpdates  float64 `json:"calm_updates_per_second"`
	Updates      float64 `json:"updates_per_second"`
	UpdateRatio  float64 `json:"updates_over_calm"`
	PacketRatio  float64 `json:"packets_over_calm"`
	SlowestRatio float64 `json:"slowest_over_calm"`
	Repeats      int     `json:"repeats"`
}

// Abuse has a tenth of the clients stand idle, and then freeze, flood or send garbage, by turns on one server.
func Abuse(ctx context.Context, options Options) (r AbuseResult, err error) {
	start := time.Now()
	server, err := serveTown(ctx, options, "--ephemeral")
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	r = AbuseResult{Clients: options.Clients, Abusers: options.Clients / 10}
	watchers := min(decoding, r.Abusers)
	var updates, lost atomic.Int64
	honest, err := begin(ctx, server, options.Clients-r.Abusers-watchers, func(ctx context.Context, address string, tallies []tally, joined func(error)) error {
		var all sync.WaitGroup
		for range watchers {
			all.Go(func() { watch(ctx, address, &updates, &lost) })
		}
		runPeers(ctx, address, tallies, joined, newRunner)
		all.Wait()
		return nil
	})
	defer func() { r.Lost = honest.end() + int(lost.Load()) }()
	var rates, packets, slowest [2][]float64
	// The crowd drifts, so each goes first by turns.
	err = cmp.Or(err, sleep(ctx, warmUp))
	for n := range figure.Repeats(start, options.Repeats) {
		for _, turn := range []int{n % 2, 1 - n%2} {
			others := [][]behaviour{{idle}, {freeze, flood, litter}}[turn]
			if err != nil {
				return r, err
			}
			stop := behave(ctx, server.Listen, r.Abusers, others)
			var s span
			var before int64
			s, err = honest.measure(ctx, warmUp/2, options.Span, func() { before = updates.Load() })
			rates[turn] = append(rates[turn], float64(updates.Load()-before)/s.seconds/float64(watchers))
			packets[turn], slowest[turn], r.Dropped = append(packets[turn], s.mean), append(slowest[turn], s.slowest), r.Dropped+stop()
		}
	}
	r.CalmUpdates, r.Updates, r.Repeats = figure.Round(figure.Median(rates[0])), figure.Round(figure.Median(rates[1])), len(rates[0])
	r.UpdateRatio, r.PacketRatio, r.SlowestRatio = figure.Ratio(rates[1], rates[0]), figure.Ratio(packets[1], packets[0]), figure.Ratio(slowest[1], slowest[0])
	return r, err
}

// watch is a whole client that stands still, so that what it holds stays much the same.
func watch(ctx context.Context, address string, updates, lost *atomic.Int64) {
	c, err := client.Dial(ctx, address, client.Options{Name: "Watcher", Transport: client.UDP})
	if err == nil {
		c.OnMove, c.OnLost = func(*client.Entity) { updates.Add(1) }, func(error) { lost.Add(1) }
		err = repeat(ctx, time.Second/tickRate, func() error { return c.Update(time.Now()) })
		_ = c.Close()
	}
	if err != nil {
		lost.Add(1)
	}
}
