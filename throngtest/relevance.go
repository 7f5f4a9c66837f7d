package throngtest

import (
	"strings"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Set changes relevance settings on the running world, as an operator would. Each pair is key=value.
func (w *World) Set(pairs ...string) {
	w.t.Helper()
	var changes []settings.Change
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		changes = append(changes, settings.Change{Key: key, Value: value})
	}
	for _, n := range w.sim.Gateways {
		s := n.Gateway.Settings()
		warnings, err := tuning.Apply(&s, changes...)
		if err == nil {
			err = n.Gateway.SetSettings(&s)
		}
		if err != nil || len(warnings) > 0 {
			w.t.Fatalf("cannot set %v: %v %v", pairs, err, warnings)
		}
	}
}

// Explain runs the world for a second, and says why a client does or does not hold an entity, and what that cost.
func (w *World) Explain(c *Client, id throng.ID) (why relevance.Explanation, bytesPerSecond float64) {
	w.t.Helper()
	for _, n := range w.sim.Gateways {
		probe, err := n.Gateway.Probe(wire.ClientID(c.ID()))
		if err != nil {
			continue // The client is on another gateway.
		}
		w.Run(time.Second)
		all, _ := n.Gateway.Explain(probe, wire.EntityID(id))
		for _, e := range all {
			if e.ID == uint64(id) {
				return e.Explanation, e.BytesPerSecond
			}
		}
	}
	w.t.Fatalf("client %d is not connected", c.ID())
	return why, 0
}
