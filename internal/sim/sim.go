// Package sim drives the real worker and gateway on a fake clock, with a simulated network in front of
// them. One seed decides everything. Tests and benchmarks share it; it has no clients of its own.
package sim

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Config sets up a world.
type Config struct {
	Seed uint64
	// FirstTick is the number of the tick before the first.
	FirstTick wire.Tick
	// Report hears of the worker's refusals and panics.
	Report func(reason string, err error)
}

// World is a worker and a gateway.
type World struct {
	Worker  *worker.Worker
	Gateway *gateway.Gateway

	config Config
	now    time.Duration
	ticks  int64
	ends   []*End
	made   uint64
	unread []byte // by the gateway
}

// start is the UTC time at which every simulated world begins.
func start() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

const gatewayID = 1

// New returns a world that has not yet ticked.
func New(game *worker.Definition, config Config) (*World, error) {
	w, err := worker.New(game, worker.Config{Epoch: 1, Seed: config.Seed, Report: config.Report})
	if err != nil {
		return nil, err
	}
	return &World{
		Worker: w, config: config,
		Gateway: gateway.New(gateway.Config{ID: gatewayID, Schema: &game.Schema, Settings: game.Settings}),
	}, nil
}

// Now returns the time on the fake clock.
func (w *World) Now() time.Time { return start().Add(w.now) }

// UntilTick returns the time left until the next tick.
func (w *World) UntilTick() time.Duration { return w.Worker.Settings().Duration(w.ticks+1) - w.now }

// Advance moves the clock on, and runs each tick that falls due.
func (w *World) Advance(d time.Duration) error {
	for w.UntilTick() <= d {
		d -= w.UntilTick()
		if err := w.Step(); err != nil {
			return err
		}
	}
	w.now += d
	return nil
}

// Step moves the clock to the next tick and runs it, with do as hooks of the world.
func (w *World) Step(do ...func()) error {
	w.now += w.UntilTick()
	w.ends = slices.DeleteFunc(w.ends, func(e *End) bool { return e.Dropped != "" })
	for _, e := range w.ends {
		for p, ok := e.up.receive(w.now); ok; p, ok = e.up.receive(w.now) {
			w.Gateway.Receive(p.due, e.client, p.data)
		}
	}
	w.Worker.Receive(gatewayID, w.Gateway.Output())
	err := errors.Join(w.StepWorker(do...), w.Gateway.Apply(w.unread))
	w.unread = w.unread[:0]
	w.Gateway.Step(w.now)
	return err
}

// StepWorker runs a tick while the gateway is stalled. That gets the records at the next Step.
func (w *World) StepWorker(do ...func()) error {
	w.now += w.UntilTick()
	w.ticks++
	err := w.Worker.Step(w.config.FirstTick+wire.Tick(w.ticks), w.Now(), do...)
	w.unread = append(w.unread, w.Worker.Output(gatewayID)...)
	return err
}

// End is a client's end of a simulated link. It is a client.Transport.
type End struct {
	// Link may be changed at any time.
	Link Link
	// Tap, if set, sees each packet that the server sends, and says whether it goes on its way.
	Tap func(packet []byte) bool
	// Dropped is why the server ended the connection, once it has.
	Dropped string

	world    *World
	client   *gateway.Client
	up, down pipe
}

// Connect opens a link to the gateway.
func (w *World) Connect(name string, link Link) (e *End, err error) {
	w.made++
	e = &End{Link: link, world: w}
	e.up.random, e.down.random = rand.New(rand.NewPCG(w.config.Seed, 2*w.made)), rand.New(rand.NewPCG(w.config.Seed, 2*w.made+1))
	if e.client, err = w.Gateway.Connect(w.now, name, (*serverEnd)(e)); err != nil {
		return nil, err
	}
	w.ends = append(w.ends, e)
	return e, nil
}

// Send sends a packet to the server.
func (e *End) Send(packet []byte) error {
	e.up.send(&e.Link, e.world.now, packet)
	return nil
}

// Receive returns the next packet from the server that has arrived, or nil.
func (e *End) Receive() ([]byte, error) {
	p, _ := e.down.receive(e.world.now)
	return p.data, nil
}

// Close does nothing: the server learns of it from packets, or from their absence.
func (e *End) Close() error { return nil }

type serverEnd End

func (e *serverEnd) Send(packet []byte) {
	if e.Tap == nil || e.Tap(packet) {
		e.down.send(&e.Link, e.world.now, packet)
	}
}

func (e *serverEnd) Close(reason string) { e.Dropped = "dropped: " + reason }
