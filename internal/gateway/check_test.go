package gateway

import (
	"slices"
	"testing"
	"time"
	"unique"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/connection"
	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

type deafPeer struct{}

func (deafPeer) Send([]byte)        {}
func (deafPeer) Close(string, bool) {}

// running returns a gateway with one worker and one entity. Its first client has joined, and its second has yet to say hello.
func running(t *testing.T) *Gateway {
	g := New(Config{ID: 9, Schema: Schema(), Build: &build.Build{}, Settings: settings.Default(), Checks: true})
	g.SetView(View(1, 1))
	Must(t, g.Apply(1, slices.Concat(stream.Tick{Tick: 100, Settled: 1}.Append(nil), Snapshot(7, 100, 0).Append(nil))))
	g.Step(0)
	for range 2 {
		_, err := g.Connect(0, stream.Identity{}, deafPeer{})
		Must(t, err)
	}
	conn := connection.New(connection.Config{}, 0)
	conn.Write(protocol.AppendHello(nil, ""))
	hello, _ := conn.Begin(nil, connection.MaxPacket, false)
	g.Receive(0, g.sessions.Clients()[0], hello)
	return g
}

// stepThroughChecks runs enough Steps for every check to have its turn, and returns what one of them panicked with.
func stepThroughChecks(g *Gateway) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = cause.(error)
		}
	}()
	for range checkWorldEvery {
		g.Step(g.now + time.Millisecond)
	}
	return nil
}

func TestAStepRunsThePartsChecks(t *testing.T) {
	CheckFinds(t, running, stepThroughChecks, map[string]func(*Gateway){
		"are decided on every":   (*Gateway).BreakPolicy,
		"has two outboxes":       func(g *Gateway) { g.workers.Add(1) },
		"its history ends":       func(g *Gateway) { g.replica.Frame().Motions[1].Tick++ },
		"and 1 are indexed":      func(g *Gateway) { g.sessions.Clients()[1] = g.sessions.Clients()[0] },
		"the feed of session":    func(g *Gateway) { feedOf(g.sessions.Clients()[0]).Gain(1) },
		"cell counts are kept":   func(g *Gateway) { g.cells.Replace(nil, []replica.Cell{{Space: unique.Make("cave")}}) },
		"entity counts are kept": func(g *Gateway) { g.follows.Replace(nil, []wire.EntityID{7}) },
		"spaces have onlookers": func(g *Gateway) {
			sharingTheIndex := *g.onlookers
			sharingTheIndex.Add(unique.Make("cave"), geom.Vec3{})
		},
	})
}

// BreakPolicy breaks an invariant in a way that does no other harm.
func (g *Gateway) BreakPolicy() { g.policy.InForce().Observer.RescheduleTicks++ }
