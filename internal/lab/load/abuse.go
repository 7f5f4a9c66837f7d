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

// AbuseResult compares what honest clients get while others abuse the server with what they get while those others stand idle.
type AbuseResult struct {
	Clients int `json:"clients"`
	Abusers int `json:"abusers"`
	Dropped int `json:"abusers_dropped"`
	Lost    int `json:"disconnects"`
	// The updates are counted by the honest clients that decode, and the packets by all the other honest clients.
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
	playHonestly := func(ctx context.Context, address string, tallies []tally, joined func(error)) error {
		var all sync.WaitGroup
		for range watchers {
			all.Go(func() { watch(ctx, address, &updates, &lost) })
		}
		runPeers(ctx, address, tallies, joined, newRunner)
		all.Wait()
		return nil
	}
	honest, err := begin(ctx, server, options.Clients-r.Abusers-watchers, playHonestly)
	defer func() {
		r.Lost = honest.end()
		r.Lost += int(lost.Load())
	}()
	const calm, abused = 0, 1
	behaviours := [...][]behaviour{calm: {idle}, abused: {freeze, flood, litter}}
	var rates, packets, slowest [len(behaviours)][]float64
	err = cmp.Or(err, sleep(ctx, warmUp))
	for n := range figure.Repeats(start, options.Repeats) {
		// The crowd drifts, so the calm and the abuse take turns to go first.
		for _, turn := range []int{n % 2, 1 - n%2} {
			if err != nil {
				return r, err
			}
			stop := behave(ctx, server.Listen, r.Abusers, behaviours[turn])
			var s span
			var before int64
			s, err = honest.measure(ctx, warmUp/2, options.Span, func() { before = updates.Load() })
			rates[turn] = append(rates[turn], float64(updates.Load()-before)/s.seconds/float64(watchers))
			packets[turn] = append(packets[turn], s.mean)
			slowest[turn] = append(slowest[turn], s.slowest)
			r.Dropped += stop()
		}
	}
	r.CalmUpdates = figure.RoundedMedian(rates[calm])
	r.Updates = figure.RoundedMedian(rates[abused])
	r.Repeats = len(rates[calm])
	r.UpdateRatio = figure.Ratio(rates[abused], rates[calm])
	r.PacketRatio = figure.Ratio(packets[abused], packets[calm])
	r.SlowestRatio = figure.Ratio(slowest[abused], slowest[calm])
	return r, err
}

// watch is a whole client that stands still, so that what it holds stays much the same.
func watch(ctx context.Context, address string, updates, lost *atomic.Int64) {
	c, err := client.Dial(ctx, address, client.Options{Name: "Watcher", Transport: client.UDP})
	if err == nil {
		c.OnMove = func(*client.Entity) { updates.Add(1) }
		c.OnLost = func(error) { lost.Add(1) }
		err = repeat(ctx, time.Second/tickRate, func() error { return c.Update(time.Now()) })
		_ = c.Close()
	}
	if err != nil {
		lost.Add(1)
	}
}
