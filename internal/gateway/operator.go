package gateway

import (
	"errors"

	"github.com/throng/throng/internal/gateway/feed"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// This file is the gateway's face to its operator: settings, counts and explanations.

// LoadEvery is how often SetLoad should be called.
const LoadEvery = policy.LoadEvery

// ErrNoClient says that a client is not on this gateway.
var ErrNoClient = errors.New("no such client is connected")

type (
	// Traffic is the bytes that one part of one kind has cost so far, over all clients.
	Traffic = feed.Traffic
	// Explanation is how one client stands to one entity, and what that has cost.
	Explanation = feed.Explanation
)

// Stats counts what a gateway has and has done.
type Stats struct {
	Clients, Entities int
	// Held is the number of pairs of a client and an entity that it holds.
	Held int
	// Queued is the reliable bytes that clients are not yet known to have.
	Queued int
	// Bytes and Packets are all that was handed to transports, Updates the poses in them, and Lost the packets that never arrived.
	Bytes, Packets, Updates, Lost uint64
	// Thinning is the present level; 0 unless the gateway is overloaded.
	Thinning int
	// Ranked counts the candidates that have been ranked.
	Ranked uint64
	// Faults counts refusals, drops and limits reached, by reason.
	Faults map[string]uint64
}

// Summary is one client, for an operator to pick from.
type Summary struct {
	ID      wire.ClientID `json:"id"`
	Name    string        `json:"name"`
	Account string        `json:"account"`
	Avatar  wire.EntityID `json:"avatar"`
	Held    int           `json:"held"`
}

// Probe counts the bits that go to one client, by entity.
type Probe struct {
	client *Client
	counts *feed.Probe
}

// Settings returns a copy of the operator's settings.
func (g *Gateway) Settings() settings.Settings { return g.policy.Operator() }

// SetSettings takes valid settings, unless they differ in a key that cannot change while the world runs.
// Each client is decided on by them at its next reschedule.
func (g *Gateway) SetSettings(s *settings.Settings) error {
	if err := g.policy.Set(s); err != nil {
		return err
	}
	g.replica.AdoptSettings()
	g.lanes.adoptPolicy(g.sessions.Clients())
	return nil
}

// SetLoad takes the share of the time that ticks have lately taken, and returns the level of thinning.
func (g *Gateway) SetLoad(share float64) int {
	if changed := g.policy.SetLoad(share); changed {
		g.lanes.adoptPolicy(g.sessions.Clients())
	}
	return g.policy.Thinning()
}

// Stats returns the counts. Its map stays the gateway's.
func (g *Gateway) Stats() Stats {
	totals := &g.lanes.totals
	s := Stats{
		Entities: len(g.replica.Frame().Index), Thinning: g.policy.Thinning(), Faults: g.faults,
		Bytes: totals.Bytes, Packets: totals.Packets, Updates: totals.Updates, Lost: totals.Lost, Ranked: totals.Ranked,
	}
	for _, c := range g.sessions.Clients() {
		if !c.Away() {
			s.Clients++
			s.Held += feedOf(c).Held()
			s.Queued += c.Queued() + feedOf(c).Backlog()
		}
	}
	return s
}

// Traffic returns each part that has cost anything. Poses are estimated, from one client of each lane in each Step.
func (g *Gateway) Traffic() []Traffic { return feed.SumTraffic(g.config.Schema, g.lanes.all) }

// Clients returns those that have joined, oldest first.
func (g *Gateway) Clients() []Summary {
	all := []Summary{}
	for _, c := range g.sessions.Clients() {
		if c.Welcomed() && !c.Away() {
			who := c.Who()
			all = append(all, Summary{ID: c.ID(), Name: who.Name, Account: who.Account, Avatar: c.Avatar(), Held: feedOf(c).Held()})
		}
	}
	return all
}

// Probe starts counting. [Gateway.Explain] ends that.
func (g *Gateway) Probe(client wire.ClientID) (*Probe, error) {
	c := g.sessions.Find(client)
	if c == nil {
		return nil, ErrNoClient
	}
	return &Probe{client: c, counts: feedOf(c).StartProbe(g.now)}, nil
}

// Explain ends a probe, and decides afresh on each entity that the client holds or could come to, in the order
// of their ids, and on one more if that is not 0. It changes nothing.
func (g *Gateway) Explain(p *Probe, also wire.EntityID) ([]Explanation, error) {
	f := feedOf(p.client)
	f.StopProbe(p.counts)
	if g.sessions.Find(p.client.ID()) != p.client {
		return nil, ErrNoClient
	}
	return g.lanes.all[0].Explain(f, p.counts, also), nil
}
