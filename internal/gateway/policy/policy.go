package policy

import (
	"cmp"
	"fmt"
	"math"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Policy is a gateway's settings. Lanes may read it at the same time, since it changes only between Steps.
type Policy struct {
	schema *schema.Schema
	faults map[string]uint64

	operator settings.Settings
	inForce  settings.Settings
	// thinning is 0 unless the gateway is overloaded.
	thinning int
	// strain counts the loads in a row that were high. Below 0, it counts those that were low.
	strain int

	// wideBeyond is the world's range at the start, when the workers fixed which kinds they publish to a whole space.
	wideBeyond     float64
	reach          float64
	shortestStride float64
	ranked         []bool // by class
}

// New returns the policy for valid settings. It counts overloads in faults.
func New(s *settings.Settings, game *schema.Schema, faults map[string]uint64) *Policy {
	p := &Policy{schema: game, faults: faults, operator: s.Clone(), inForce: s.Clone(), wideBeyond: s.Interest.Range}
	p.derive()
	return p
}

// Operator returns a copy of the operator's settings.
func (p *Policy) Operator() settings.Settings { return p.operator.Clone() }

// InForce returns the settings to work by, which the caller must not change. The pointer stays the same when they change.
func (p *Policy) InForce() *settings.Settings { return &p.inForce }

// Set takes valid settings, unless they differ in a key that cannot change while the world runs.
func (p *Policy) Set(s *settings.Settings) error {
	if err := tuning.CheckLive(&p.operator, s); err != nil {
		return err
	}
	p.operator = s.Clone()
	p.applyThinning()
	return nil
}

// applyThinning works out the settings in force from the operator's.
func (p *Policy) applyThinning() {
	p.inForce = p.operator.Clone()
	p.inForce.Interest = p.inForce.Interest.Thinned(p.thinning)
	// Deciding costs as much as sending.
	p.inForce.Observer.RescheduleTicks *= max(1, p.thinning)
	p.derive()
}

// derive works out the figures that follow from the settings in force.
func (p *Policy) derive() {
	p.reach = p.inForce.Interest.Range
	shortest := p.inForce.Interest.Range
	for i := range p.schema.Kinds {
		kind := &p.schema.Kinds[i]
		if !p.IsWide(kind) {
			p.reach = max(p.reach, kind.Range)
		}
		shortest = min(shortest, kind.Sight(p.inForce.Interest.Range))
	}
	observer := &p.inForce.Observer
	p.shortestStride = Stride(observer.DenseRange(shortest, math.Inf(1), math.MaxInt32))
	decider := p.NewDecider()
	p.ranked = p.ranked[:0]
	for class := range p.schema.Classes {
		p.ranked = append(p.ranked, decider.Ranks(class))
	}
}

// NewDecider returns a decider for the settings in force. It does not follow later changes.
func (p *Policy) NewDecider() *ranking.Decider {
	return ranking.NewDecider(p.inForce.Interest, p.inForce.Observer, p.schema.Classes)
}

// IsWide reports whether a kind is published to a whole space, and not to a cell.
func (p *Policy) IsWide(kind *schema.Kind) bool { return kind.Range > p.wideBeyond }

// Reach returns the furthest that a kind is seen from, of those that are published to cells. It can be more than the
// world's range, if that has been cut since the start.
func (p *Policy) Reach() float64 { return p.reach }

// Stride returns how far an entity with some range, or a client, may move before the client must decide on the entity again.
// If both move that far, the entity is still half its range away. The least stride spares walkers from counting as fast.
func Stride(sight float64) float64 {
	const least = 2
	if sight < 4*least {
		return least
	}
	return sight / 4
}

// ShortestStride returns the stride of the shortest range that any entity can have.
func (p *Policy) ShortestStride() float64 { return p.shortestStride }

// Ranks reports whether the entities of a class compete with others to be held.
func (p *Policy) Ranks(class int) bool { return p.ranked[class] }

// SendRate returns how many times a second each client is sent packets.
func (p *Policy) SendRate() int { return cmp.Or(p.inForce.SendRate, p.inForce.TickRate) }

// Check returns an error if the settings in force do not follow from the operator's.
func (p *Policy) Check() error {
	if p.thinning < 0 || p.thinning > relevance.MaxThinning {
		return fmt.Errorf("the level of thinning is %d", p.thinning)
	}
	if p.strain >= strainedFor || p.strain <= -relaxedFor {
		return fmt.Errorf("a strain of %d has not changed the level of thinning", p.strain)
	}
	want := p.operator.Observer.RescheduleTicks * max(1, p.thinning)
	if got := p.inForce.Observer.RescheduleTicks; got != want {
		return fmt.Errorf("clients are decided on every %d ticks, and level %d calls for %d", got, p.thinning, want)
	}
	if p.reach < p.inForce.Interest.Range {
		return fmt.Errorf("the reach of %v m is less than the world's range", p.reach)
	}
	return nil
}
