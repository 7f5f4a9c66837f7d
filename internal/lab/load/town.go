package load

import (
	"context"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/lab/bots"
	"github.com/throng/throng/internal/lab/deaf"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/transport"
)

// playTown has a few whole bots, which decode and fight, and the rest run about and acknowledge.
func playTown(ctx context.Context, address string, tallies []tally, joined func(error)) error {
	whole := min(decoding, len(tallies)/2)
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { runPeers(ctx, address, tallies[whole:], joined, newRunner) })
	watchBot := func(number int, c *client.Client) func() {
		joined(nil)
		return func() { tallies[number].set(counts{packets: c.Stats().PacketsIn}) }
	}
	result, err := bots.Run(ctx, bots.Options{Address: address, Transport: client.UDP, Count: whole, Watch: watchBot, Refused: joined})
	for i := range min(whole, result.Disconnects+result.Reconnects) {
		tallies[i].lost = true
	}
	if result.DecodeErrors > 0 {
		return fmt.Errorf("%d bots could not decode what they were sent: %w", result.DecodeErrors, err)
	}
	return nil
}

// runPeers gives each tally a connection, and runs its frames at the tick rate.
func runPeers(ctx context.Context, address string, tallies []tally, joined func(error), start func(number int, t *transport.UDP) (frame, leave func() error)) {
	var all sync.WaitGroup
	defer all.Wait()
	turns := make(chan struct{}, 32)
	for i := range tallies {
		all.Go(func() {
			turns <- struct{}{}
			t, err := dial(ctx, address, i)
			<-turns
			joined(err)
			if err != nil {
				return
			}
			// Real clients' frames fall anywhere in a tick.
			time.Sleep(time.Second / tickRate * time.Duration(i%64) / 64)
			frame, leave := start(i, t)
			defer func() { _ = leave() }()
			ticker := time.NewTicker(time.Second / tickRate)
			defer ticker.Stop()
			for ctx.Err() == nil && !tallies[i].lost {
				<-ticker.C
				err := frame()
				tallies[i].lost = err != nil
				traffic := t.Traffic()
				tallies[i].set(counts{packets: traffic.PacketsIn, wire: traffic})
			}
		})
	}
}

func dial(ctx context.Context, address string, number int) (*transport.UDP, error) {
	answer, err := join(ctx, address, fmt.Sprint("Runner ", number+1))
	if err != nil {
		return nil, err
	}
	return transport.DialUDP(ctx, answer.Token)
}

// newRunner runs between random points round where it began, by dead reckoning.
func newRunner(number int, t *transport.UDP) (frame, leave func() error) {
	c := deaf.New(t)
	start := time.Now()
	random := throng.Rand(number)
	var here throng.Vec3
	var steer []byte
	var framesLeft int
	frame = func() error {
		if game := c.Welcome.Schema; game != nil {
			framesLeft--
			if framesLeft <= 0 {
				way := random.InDisc(town.SquareRadius).Sub(here)
				here = here.Add(way)
				framesLeft = int(way.Length() / town.RunSpeed * tickRate)
				way = way.Unit()
				steer = encodeInput(game, town.Steer{X: float32(way.X), Z: float32(way.Z)})
			}
			c.Input(steer)
		}
		return c.Update(time.Since(start))
	}
	return frame, c.Close
}

func encodeInput(game *schema.Schema, input any) []byte {
	v := reflect.ValueOf(input)
	number := slices.IndexFunc(game.Inputs, func(m schema.Message) bool { return m.Name == v.Type().Name() })
	codec, _ := schema.For(v.Type()) // the town has registered it
	return codec.Append(binary.AppendUvarint(nil, uint64(number)), v)
}
