package gateway

import (
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// Settings returns a copy of the operator's settings.
func (g *Gateway) Settings() settings.Settings { return g.policy.Clone() }

// SetSettings takes valid settings, unless they differ in a key that cannot change while the world runs.
// Each client is decided on by them at its next reschedule.
func (g *Gateway) SetSettings(s *settings.Settings) error {
	if err := tuning.CheckLive(g.policy, s); err != nil {
		return err
	}
	*g.policy = s.Clone()
	for at, e := range g.entities {
		if e != nil {
			g.places[at].sight = e.kind.Sight(s.Interest.Range)
			g.uncounted = append(g.uncounted, ref(at))
		}
	}
	g.applyPolicy()
	return nil
}

func (g *Gateway) applyPolicy() {
	*g.settings = g.policy.Clone()
	g.settings.Interest = g.settings.Interest.Thinned(g.stats.Thinning)
	// Deciding costs as much as sending.
	g.settings.Observer.RescheduleTicks *= max(1, g.stats.Thinning)
	g.adoptPolicy()
	for _, c := range g.clients {
		c.nextLook = min(c.nextLook, g.nextLook(c))
		c.intervals = [shelves]uint16{}
		for i := range c.slots {
			c.classify(i)
		}
	}
}

func (g *Gateway) adoptPolicy() {
	g.reach = g.settings.Interest.Range
	for _, k := range g.config.Schema.Kinds {
		if k.Range <= g.wideBeyond {
			g.reach = max(g.reach, k.Range)
		}
	}
	for _, l := range g.lanes {
		l.decider = ranking.NewDecider(g.settings.Interest, g.settings.Observer, g.config.Schema.Classes)
	}
	g.ranks = g.lanes[0].decider.Ranks
}

// nextLook spreads the clients over the ticks between two decisions.
func (g *Gateway) nextLook(c *Client) wire.Tick {
	every := wire.Tick(g.settings.Observer.RescheduleTicks)
	return g.tick + every - (g.tick+wire.Tick(c.id%(1<<wire.CountBits)))%every
}

func (g *Gateway) isCharacter(p *place) bool { return g.config.Schema.Classes[p.class].Character }

// thin fits the range of the new characters to the crowd round them, and of the others by turns.
func (g *Gateway) thin() {
	if o := &g.settings.Observer; o.Thins() {
		for _, at := range g.uncounted {
			g.thinOne(at)
		}
		for at := int(g.steps % uint64(o.RescheduleTicks)); at < len(g.places); at += o.RescheduleTicks {
			g.thinOne(ref(at))
		}
	}
	g.uncounted = g.uncounted[:0]
}

func (g *Gateway) thinOne(at ref) {
	p := &g.places[at]
	o := &g.settings.Observer
	others := 0
	if p.id == 0 || !g.isCharacter(p) {
		return
	}
	g.cells = append(stream.AppendCells(g.cells[:0], p.position, o.DensityRadius), stream.Wide)
	for _, cell := range g.cells {
		members := g.members[cellKey{p.space, cell}]
		for i := 0; i < len(members) && others <= o.HighDensity; i++ {
			if other := &g.places[members[i]]; other != p && g.isCharacter(other) && o.Crowds(p.position, other.position) {
				others++
			}
		}
	}
	p.sight = o.DenseRange(g.entities[at].kind.Sight(g.settings.Interest.Range), p.sight, others)
}
