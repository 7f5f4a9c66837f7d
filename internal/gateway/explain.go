package gateway

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// ErrNoClient says that a client is not on this gateway.
var ErrNoClient = errors.New("no such client is connected")

// Summary is one client, for an operator to pick from.
type Summary struct {
	ID      wire.ClientID `json:"id"`
	Name    string        `json:"name"`
	Account string        `json:"account"`
	Avatar  wire.EntityID `json:"avatar"`
	Held    int           `json:"held"`
}

// Clients returns those that have joined, oldest first.
func (g *Gateway) Clients() []Summary {
	all := []Summary{}
	for _, c := range g.clients {
		if c.welcomed && !c.away {
			all = append(all, Summary{c.id, c.who.Name, c.who.Account, c.avatar, c.count})
		}
	}
	return all
}

// Explanation is how one client stands to one entity, and what that has cost.
type Explanation struct {
	relevance.Explanation
	Kind string `json:"kind"`
	// BytesPerSecond counts its poses, fields, chunks and events, without the packets' own headers.
	BytesPerSecond float64 `json:"bytes_per_second"`
	// X and Z are where it is, from the client's first focus.
	X float64 `json:"x"`
	Z float64 `json:"z"`
}

// Probe counts the bits that go to one client, by entity.
type Probe struct {
	client *Client
	since  time.Duration
	bits   map[wire.EntityID]int
}

// Probe starts counting. [Gateway.Explain] ends that.
func (g *Gateway) Probe(client wire.ClientID) (*Probe, error) {
	c := g.byID[client]
	if c == nil {
		return nil, ErrNoClient
	}
	p := &Probe{c, g.now, map[wire.EntityID]int{}}
	c.probes = append(c.probes, p)
	return p, nil
}

// count notes bits that have gone to a client, for one part of the entity in a slot.
func (l *lane) count(c *Client, slot, part, bits int) {
	weight := 1
	if part == posePart {
		weight = l.weight
	}
	l.traffic[l.entities[c.slots[slot].entity].number][part] += uint64(bits * weight)
	for _, p := range c.probes {
		p.bits[l.places[c.slots[slot].entity].id] += bits
	}
}

// Explain ends a probe, and decides afresh on each entity that the client holds or could come to, in the order
// of their ids, and on one more if that is not 0. It changes nothing.
func (g *Gateway) Explain(p *Probe, also wire.EntityID) ([]Explanation, error) {
	c := p.client
	l := g.lanes[0]
	c.probes = slices.DeleteFunc(c.probes, func(other *Probe) bool { return other == p })
	if g.byID[c.id] != c {
		return nil, ErrNoClient
	}
	l.face(c)
	var candidates []ranking.Candidate
	var pairs []pair
	for at := range g.places {
		place, who := &g.places[at], c.pair(ref(at))
		if distance := c.distance(place); place.id != 0 && (who.slot >= 0 || place.id == also || distance <= max(l.radius, g.entities[at].kind.Range)) {
			candidates = append(candidates, ranking.Candidate{})
			pairs = append(pairs, who)
			l.describe(c, who, distance, &candidates[len(candidates)-1])
		}
	}
	var all []Explanation
	for i, decided := range l.decider.Explain(&l.viewer, candidates, func(i int) ranking.Motion {
		at := pairs[i].at
		return ranking.Motion{
			SpeedCap: relevance.Interval(g.motions[at].speedCap), UpdateInterval: int(g.places[at].updateInterval),
			TickRate: g.settings.TickRate, SendRate: g.sendRate(),
		}
	}) {
		if who := pairs[i]; decided.Held != (who.slot >= 0) || decided.Held && decided.Interval != l.interval(&c.slots[who.slot]) {
			decided.Reason += "; this is new, and has yet to take effect"
		}
		bytes := float64(p.bits[wire.EntityID(decided.ID)]) / 8 / max(g.now-p.since, time.Millisecond).Seconds()
		offset := g.places[pairs[i].at].position
		tenths := func(v float64) float64 { return math.Round(v*10) / 10 }
		if len(c.foci) > 0 {
			offset = offset.Sub(c.foci[0].at)
		}
		all = append(all, Explanation{decided, g.entities[pairs[i].at].kind.Name, tenths(bytes), tenths(offset.X), tenths(offset.Z)})
	}
	if also != 0 && g.index[also] == 0 {
		all = append(all, Explanation{Explanation: relevance.Explanation{
			ID: uint64(also), Rank: relevance.Unranked, Reason: "unknown: it is in no cell that this gateway's clients are near, or it does not exist",
		}})
	}
	slices.SortFunc(all, func(a, b Explanation) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}
