// Package bots plays the town with real clients, over real sockets. In a game that lacks the town's input
// or command, they join and watch.
package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
)

// Options says how many bots play where.
type Options struct {
	Address, Transport string
	// Count bots are numbered from First. Account is for a single bot.
	Count, First int
	Account      string
	// For is how long each bot plays; 0 is until the context ends.
	For time.Duration
	// FrameRate is how often each bot is updated; by default, once a tick.
	FrameRate int
	// Watch, if set, is given each bot, and returns what is to run on each of its frames.
	Watch func(number int, c *client.Client) func()
	// Refused, if set, hears of each bot that could not join.
	Refused func(error)
}

// Result is what the bots saw.
type Result struct {
	Connected int `json:"connected"`
	// Disconnects counts the bots that lost their session, and Reconnects the times that a bot resumed its session.
	Disconnects int `json:"disconnects"`
	Reconnects  int `json:"reconnects"`
	// MeanInView is the entities that a bot held, averaged over its frames.
	MeanInView float64 `json:"mean_in_view"`
	// KbitPerClient counts Throng's packets, joining included, without the transport's headers.
	KbitPerClient    float64 `json:"kbit_per_client"`
	DecodeErrors     int     `json:"decode_errors"`
	LongestSilenceMs int64   `json:"longest_silence_ms"`
}

const (
	joinTimeout = 15 * time.Second
	// maxJoining is how many bots join at once.
	maxJoining = 32
	// roamRadius keeps the bots around the square.
	roamRadius = 2 * town.SquareRadius
)

// Run plays. The error is the first error that kept a bot from joining or ended its connection.
func Run(ctx context.Context, options Options) (r Result, err error) {
	all := make([]bot, options.Count)
	turns := make(chan struct{}, maxJoining)
	var playing sync.WaitGroup
	for i := range all {
		playing.Go(func() { all[i].run(ctx, options.First+i, options, turns) })
	}
	playing.Wait()

	var held, frames, bytes, seconds float64
	for _, b := range all {
		if err == nil {
			err = b.err
		}
		if b.client == nil {
			continue
		}
		r.Connected++
		if b.err != nil || b.lost {
			r.Disconnects++
		}
		r.Reconnects += b.client.Stats().Reconnects
		if errors.Is(b.err, client.ErrProtocol) {
			r.DecodeErrors++
		}
		r.LongestSilenceMs = max(r.LongestSilenceMs, b.silence.Milliseconds())
		held += float64(b.held)
		frames += float64(b.frames)
		bytes += float64(b.client.Stats().BytesIn)
		seconds += b.played.Seconds()
	}
	if frames > 0 {
		r.MeanInView = math.Round(held/frames*10) / 10
		r.KbitPerClient = math.Round(bytes*8/seconds/10) / 100
	}
	return r, err
}

type bot struct {
	client *client.Client
	err    error
	lost   bool

	held, frames    int
	played, silence time.Duration
}

func (b *bot) run(ctx context.Context, number int, options Options, turns chan struct{}) {
	turns <- struct{}{}
	dialing, cancel := context.WithTimeout(ctx, joinTimeout)
	who := client.Options{Name: fmt.Sprint(namePrefix, number+1), Account: options.Account, Transport: options.Transport}
	b.client, b.err = client.Dial(dialing, options.Address, who)
	cancel()
	<-turns
	if b.err != nil {
		if options.Refused != nil {
			options.Refused(b.err)
		}
		if ctx.Err() != nil {
			b.err = nil // the bot was told to stop
		}
		return
	}
	session := b.client.ID()
	player := newPlayer(b.client, number)
	watch := func() {}
	defer func() {
		b.lost = b.client.Reconnecting() || b.client.ID() != session
		_ = b.client.Close()
	}()
	if options.Watch != nil {
		watch = options.Watch(number, b.client)
	}
	start := time.Now()
	frameRate := cmp.Or(options.FrameRate, b.client.TickRate())
	frame := time.NewTicker(time.Second / time.Duration(frameRate))
	defer frame.Stop()
	for b.err == nil && (options.For == 0 || b.played < options.For) {
		select {
		case <-ctx.Done():
			return
		case <-frame.C:
		}
		player.play()
		watch()
		b.err = b.client.Update(time.Now())
		b.held += b.client.Len()
		b.frames++
		b.played = time.Since(start)
		b.silence = max(b.silence, b.client.Stats().Silence)
	}
}
