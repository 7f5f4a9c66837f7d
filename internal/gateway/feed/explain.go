package feed

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
)

// Explanation is how one client stands to one entity, and what that has cost.
type Explanation struct {
	relevance.Explanation
	Kind string `json:"kind"`
	// BytesPerSecond counts the entity's poses, fields, chunks and events, without the packets' own headers.
	BytesPerSecond float64 `json:"bytes_per_second"`
	// X and Z are where the entity is, from the client's first focus.
	X float64 `json:"x"`
	Z float64 `json:"z"`
}

// Probe counts the bits that go to one client, by entity.
type Probe struct {
	since time.Duration
	bits  map[wire.EntityID]int
}

// StartProbe starts counting.
func (f *Feed) StartProbe(now time.Duration) *Probe {
	p := &Probe{since: now, bits: map[wire.EntityID]int{}}
	f.probes = append(f.probes, p)
	return p
}

// StopProbe stops counting. The probe keeps what it has counted.
func (f *Feed) StopProbe(p *Probe) {
	f.probes = slices.DeleteFunc(f.probes, func(other *Probe) bool { return other == p })
}

func (p *Probe) bytesPerSecond(id wire.EntityID, now time.Duration) float64 {
	return float64(p.bits[id]) / 8 / max(now-p.since, time.Millisecond).Seconds()
}

// Explain decides afresh on each entity that a client holds or could come to hold, and on one more if also is not 0. It
// carries out none of the decisions, and returns them in the order of their ids. It must be called between Steps.
func (l *Lane) Explain(f *Feed, probe *Probe, also wire.EntityID) []Explanation {
	l.lookFrom(f)
	pairs, candidates := l.describeAll(f, also)
	motion := func(i int) ranking.Motion {
		at := pairs[i].at
		return ranking.Motion{
			SpeedCap: relevance.Interval(l.frame.Motions[at].SpeedCap), UpdateInterval: int(l.frame.Places[at].UpdateInterval),
			TickRate: l.settings.TickRate, SendRate: l.policy.SendRate(),
		}
	}
	var all []Explanation
	for i, decided := range l.decider.Explain(&l.viewer, candidates, motion) {
		who := pairs[i]
		if !l.inEffect(f, who, &decided) {
			decided.Reason += "; this is new, and has yet to take effect"
		}
		offset := l.frame.Places[who.at].Position
		if len(f.foci) > 0 {
			offset = offset.Sub(f.foci[0].At)
		}
		e := l.frame.Entities[who.at]
		all = append(all, Explanation{
			Explanation: decided, Kind: e.Kind.Name, BytesPerSecond: tenths(probe.bytesPerSecond(e.ID, l.now)),
			X: tenths(offset.X), Z: tenths(offset.Z),
		})
	}
	if also != 0 && l.frame.Index[also] == 0 {
		const reason = "unknown: it is in no cell that this gateway's clients are near, or it does not exist"
		unknown := relevance.Explanation{ID: uint64(also), Rank: relevance.Unranked, Reason: reason}
		all = append(all, Explanation{Explanation: unknown})
	}
	slices.SortFunc(all, func(a, b Explanation) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// describeAll describes the entities that a client holds or is near enough to hold, and the one named by also.
func (l *Lane) describeAll(f *Feed, also wire.EntityID) (pairs []pair, candidates []ranking.Candidate) {
	for at := range l.frame.Places {
		p := &l.frame.Places[at]
		if p.ID == 0 {
			continue
		}
		who := f.pair(replica.Ref(at))
		distance := f.distance(p)
		near := distance <= max(l.radius, l.frame.Entities[at].Kind.Range)
		if who.slot >= 0 || p.ID == also || near {
			var candidate ranking.Candidate
			l.describe(f, who, distance, &candidate)
			pairs = append(pairs, who)
			candidates = append(candidates, candidate)
		}
	}
	return pairs, candidates
}

// inEffect reports whether the client holds an entity, or does not, just as a fresh decision says.
func (l *Lane) inEffect(f *Feed, who pair, decided *relevance.Explanation) bool {
	if who.slot < 0 {
		return !decided.Held
	}
	return decided.Held && decided.Interval == l.interval(&f.slots[who.slot])
}

func tenths(v float64) float64 { return math.Round(v*10) / 10 }
