package directory

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

// Cost is what one cell has cost its worker, in nanoseconds a tick.
type Cost struct {
	Place Place
	Nanos float64
}

const (
	// ReportEvery is how often a worker reports its costs.
	ReportEvery = 250 * time.Millisecond

	// The next three figures keep cells from flapping between workers.

	// minSaving is the part of the busiest worker's cost that a plan must take off.
	minSaving = 0.15
	// confirmTime is how long a plan must have looked that good.
	confirmTime = time.Second
	// restTime is the least time from one plan to the next.
	restTime = 5 * time.Second
	// leeway is how far a share may be from equal, for the sake of a shorter seam.
	leeway = 0.08
)

// placer cuts the curve into stretches of equal cost.
type placer struct {
	costs  map[wire.Node][]Cost
	sorted []Cost
	// nextLook is when the placer next looks for a better plan.
	nextLook time.Duration
	// betterLooks is how many looks in a row have found a better plan.
	betterLooks int
}

// plan returns new stretches, or nil to keep the present stretches.
func (p *placer) plan(now time.Duration, v *View) []Stretch {
	if now < p.nextLook || len(v.Workers) < 2 {
		return nil
	}
	maps.DeleteFunc(p.costs, func(n wire.Node, _ []Cost) bool { return v.Gone(n) })
	if len(p.costs) < len(v.Workers) || len(v.Staying()) < 2 {
		return nil
	}
	p.nextLook = now + ReportEvery
	costs := p.sortedCosts(v.Workers)
	better := share(costs, inOrder(v))
	// A new worker gets its share, however little that takes off each of many others.
	enough := 1 - minSaving
	if len(better) > len(v.Stretches) {
		enough = 1
	}
	if busiest(costs, better) >= enough*busiest(costs, v.Stretches) {
		p.betterLooks = 0
		return nil
	}
	p.betterLooks++
	// A world that one worker has all of has nothing to flap back to.
	if len(v.Stretches) > 1 && time.Duration(p.betterLooks)*ReportEvery < confirmTime {
		return nil
	}
	p.nextLook = now + restTime
	p.betterLooks = 0
	return better
}

// sortedCosts returns the costs of some workers' cells, along the curve. The result is valid until the next call.
func (p *placer) sortedCosts(workers []wire.Node) []Cost {
	p.sorted = p.sorted[:0]
	for _, n := range workers {
		p.sorted = append(p.sorted, p.costs[n]...)
	}
	// Two workers may both report a cell that is changing hands.
	slices.SortFunc(p.sorted, func(a, b Cost) int {
		if a.Place == b.Place {
			return cmp.Compare(a.Nanos, b.Nanos)
		}
		return a.Place.Compare(b.Place)
	})
	return p.sorted
}

// inOrder returns the workers as they lie along the curve, so that each keeps most of what it has.
func inOrder(v *View) (workers []wire.Node) {
	for _, s := range v.Stretches {
		workers = append(workers, s.Owner)
	}
	for _, n := range v.Staying() {
		if !slices.Contains(workers, n) {
			workers = append(workers, n)
		}
	}
	return workers
}

// share gives each worker in turn cells up to about an equal part of what is left.
func share(costs []Cost, workers []wire.Node) []Stretch {
	var left float64
	for _, c := range costs {
		left += c.Nanos
	}
	stretches := []Stretch{{Owner: workers[0]}}
	for _, next := range workers[1:] {
		workersLeft := len(workers) - len(stretches) + 1
		at, taken := cut(costs, left/float64(workersLeft))
		if at == 0 {
			break
		}
		stretches = append(stretches, Stretch{From: costs[at].Place, Owner: next})
		costs = costs[at:]
		left -= taken
	}
	return stretches
}

// cut returns where to part the cells so that the cells before the cut cost about want, or 0 if they cannot be parted.
// Of the cuts within leeway it takes the one between the largest blocks of the curve, since stretches of
// whole blocks have the shortest seams, and so the fewest ghosts.
func cut(costs []Cost, want float64) (at int, taken float64) {
	var sum float64
	bestBlock := -1
	bestMiss := math.Inf(1)
	for i := 1; i < len(costs) && (at == 0 || sum <= want*(1+leeway)); i++ {
		before := costs[i-1].Place
		after := costs[i].Place
		sum += costs[i-1].Nanos
		block := 0
		miss := math.Abs(sum - want)
		if miss <= want*leeway {
			block = (bits.Len64(before.Curve^after.Curve) + 1) / 2
			if before.Space != after.Space {
				block = math.MaxInt
			}
		}
		better := block > bestBlock || block == bestBlock && miss < bestMiss
		if before != after && better {
			at = i
			taken = sum
			bestBlock = block
			bestMiss = miss
		}
	}
	return at, taken
}

// busiest returns the cost of the worker that the stretches give the most to. The costs must be sorted. No worker has two stretches.
func busiest(costs []Cost, stretches []Stretch) (most float64) {
	var sum float64
	later := stretches[1:]
	for _, c := range costs {
		for len(later) > 0 && later[0].From.Compare(c.Place) <= 0 {
			later = later[1:]
			sum = 0
		}
		sum += c.Nanos
		most = max(most, sum)
	}
	return most
}

// withoutOwner gives a lost worker's cells to a worker that has none, or else to its neighbour on the curve.
func withoutOwner(stretches []Stretch, lost wire.Node, workers []wire.Node) []Stretch {
	owns := func(n wire.Node) func(Stretch) bool { return func(s Stretch) bool { return s.Owner == n } }
	i := slices.IndexFunc(stretches, owns(lost))
	if i < 0 {
		return stretches
	}
	stretches = slices.Clone(stretches)
	for _, n := range workers {
		if !slices.ContainsFunc(stretches, owns(n)) {
			stretches[i].Owner = n
			return stretches
		}
	}
	stretches = slices.Delete(stretches, i, i+1)
	if len(stretches) > 0 {
		stretches[0].From = Place{}
	}
	return stretches
}
