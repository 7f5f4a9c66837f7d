// Package bench holds the benchmarks. Each is an ordinary game, run by the product's own code in simulated
// time, with a real client that decodes what is sent and is checked against the server.
package bench

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/lab/deaf"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// usualLink has a round trip of 50 ms, and loses 1% of packets.
func usualLink() sim.Link { return sim.Link{Delay: 25 * time.Millisecond, Loss: 0.01} }

// truthTicks is how long true positions are kept, for late updates to be checked against.
const truthTicks = 256

// scene is a running game with clients that check what they decode.
type scene struct {
	*sim.World
	// Worker and Gateway are the world's first worker and gateway, and usually its only ones.
	Worker  *worker.Worker
	Gateway *gateway.Gateway
	clients []*client.Client
	deaf    []deafClient
	err     error

	// tracked are the entities that are checked, and truth their recent positions.
	tracked  map[throng.ID]*[truthTicks]throng.Vec3
	maxError float64
	checks   int
}

func newScene(game *throng.Game) (*scene, error) {
	return newSceneWith(game, sim.Config{Ephemeral: true})
}

func newSceneWith(game *throng.Game, config sim.Config) (*scene, error) {
	s := &scene{tracked: map[throng.ID]*[truthTicks]throng.Vec3{}}
	config.Seed = 1
	config.Report = func(_ string, err error) { s.fail(err) }
	world, err := sim.New(worker.DefinitionOf(game), config)
	if err != nil {
		return s, err
	}
	s.World = world
	s.Worker = s.Workers[0].Worker
	s.Gateway = s.Gateways[0].Gateway
	return s, nil
}

func (s *scene) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scene) track(id throng.ID) { s.tracked[id] = new([truthTicks]throng.Vec3) }

// join adds a real client, which checks every pose of a tracked entity.
func (s *scene) join(link sim.Link) *client.Client {
	end, err := s.Connect(stream.Identity{}, link)
	s.fail(err)
	c := client.New(end)
	c.SetRedial(func() client.Transport { return end.Redial() })
	c.OnEnter = s.check
	c.OnMove = s.check
	s.clients = append(s.clients, c)
	return c
}

type deafClient struct {
	*deaf.Client
	start time.Time
}

func (s *scene) joinDeaf(link sim.Link) {
	end, err := s.Connect(stream.Identity{}, link)
	s.fail(err)
	s.deaf = append(s.deaf, deafClient{Client: deaf.New(end), start: s.Now()})
}

func (s *scene) check(e *client.Entity) {
	pose, tick := e.Latest()
	if truth := s.tracked[e.ID()]; truth != nil {
		s.compare(pose.Position, truth[tick%truthTicks])
	}
}

func (s *scene) compare(decoded, truth throng.Vec3) {
	s.maxError = max(s.maxError, decoded.Distance(truth))
	s.checks++
}

// observe notes the truth of the last tick, and updates the clients.
func (s *scene) observe() {
	for id, truth := range s.tracked {
		if e := s.See(wire.EntityID(id)); e != nil {
			truth[s.Tick()%truthTicks] = e.Position()
		}
	}
	for _, c := range s.clients {
		s.fail(c.Update(s.Now()))
	}
	for _, a := range s.deaf {
		s.fail(a.Update(s.Now().Sub(a.start)))
	}
}

// start runs the world until clients can join.
func (s *scene) start() {
	for s.err == nil && !s.Ready() {
		s.run(1)
	}
}

func (s *scene) run(ticks int) {
	for ; ticks > 0 && s.err == nil; ticks-- {
		s.fail(s.Step())
		s.observe()
	}
}

// verdict returns the largest error in centimetres, and fails if the client's copy was not the server's.
func (s *scene) verdict() (float64, error) {
	cm := s.maxError * 100
	switch {
	case s.err != nil:
		return 0, s.err
	case s.checks == 0:
		return 0, errors.New("the client decoded nothing")
	case cm > 1:
		return 0, fmt.Errorf("the client decoded a position %.2f cm from the server's", cm)
	default:
		return figure.Round(cm), nil
	}
}
