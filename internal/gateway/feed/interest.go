package feed

import (
	"math"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// usualCells is more than one focus watches at the usual range.
const usualCells = 48

// Focus is a point that a client looks from.
type Focus struct {
	Space replica.Space
	At    geom.Vec3
}

// interest is where a client looks from, when it is next decided on, and what it is about to hold.
type interest struct {
	// foci are the game's points and the avatar's position, as of this Step.
	foci []Focus
	// avatarAt is where the avatar was last found, which saves looking it up in each Step.
	avatarAt replica.Ref
	// lastStanding is the avatar's standing when the client was last decided on.
	lastStanding stream.Standing

	// displaced says that the client has jumped, so that what it left behind need not linger.
	displaced bool
	// eagerStepsLeft is for how many more Steps it is decided on in full, while its new cells arrive.
	eagerStepsLeft   int
	nextFullDecision wire.Tick
	decided          lastDecision

	gained   []replica.Ref // those of its own entities that have yet to enter
	reowned  []replica.Ref // those that it has been given by another owner, or has lost to one
	waiting  []entrant     // the next to enter is last
	unsorted bool          // whether waiting needs sorting

	// shortlist is the ranked entities that are held or next in line.
	shortlist []replica.Known
	// reserve is how many more may drop off the short list before it could be too short.
	reserve int
	// bars has, for each class, the score that it takes to get on the short list.
	bars []float64

	watched, wanted []replica.Cell
	wantedChanged   bool
}

// Foci returns the points that the client looked from in the last Step. The caller must not change them.
func (f *Feed) Foci() []Focus { return f.foci }

// JustJumped reports whether the client has just been displaced, so that the workers should hear at once where it is.
func (f *Feed) JustJumped() bool { return f.eagerStepsLeft == eagerSteps-1 }

// WantedCells returns the cells that the client needs watched, and whether those differ from WatchedCells.
func (f *Feed) WantedCells() (cells []replica.Cell, changed bool) { return f.wanted, f.wantedChanged }

// WatchedCells returns what SetWatchedCells was last given.
func (f *Feed) WatchedCells() []replica.Cell { return f.watched }

// SetWatchedCells notes the cells that the gateway watches for the client.
func (f *Feed) SetWatchedCells(cells []replica.Cell) {
	f.watched = slices.Grow(f.watched[:0], cap(cells))
	f.watched = append(f.watched, cells...)
	f.wantedChanged = false
}

// distance returns how far a place is from the client's nearest focus. That is infinity if none is in its space.
func (f *Feed) distance(p *replica.Place) float64 {
	nearest := math.Inf(1)
	for i := range f.foci {
		if focus := &f.foci[i]; focus.Space == p.Space {
			if d := p.Position.Sub(focus.At); d.Dot(d) < nearest {
				nearest = d.Dot(d)
			}
		}
	}
	return math.Sqrt(nearest)
}

// lookFrom readies the lane to decide for a client.
func (l *Lane) lookFrom(f *Feed) {
	if f.avatar == 0 || !l.frame.Has(replica.Known{At: f.avatarAt, ID: f.avatar}) {
		f.avatarAt = l.frame.Index[f.avatar]
	}
	l.avatar = f.avatarAt
	l.standing = stream.Standing{}
	f.foci = append(f.foci[:0], f.points...)
	if l.avatar != 0 {
		p := &l.frame.Places[l.avatar]
		f.foci = append(f.foci, Focus{Space: p.Space, At: p.Position})
		if p.Standing != nil {
			l.standing = *p.Standing
		}
	}
	s := &l.standing
	l.viewer = ranking.Viewer{Party: s.Party, Guild: s.Guild, Target: s.Target, Attackers: s.AttackerIDs(), AbilityRange: s.AbilityRange}
	l.radius = l.policy.Reach()
	mayPin := s.Party != 0 || s.Target != 0 || len(l.viewer.Attackers) > 0
	if mayPin {
		l.radius = max(l.radius, l.settings.Observer.EngagementRangeCeiling)
	}
	switch {
	case l.filter == nil:
	case l.avatar != 0:
		l.seer = l.subject(l.avatar, l.frame.Entities[l.avatar].Traits)
	case len(f.points) > 0:
		l.seer = filter.Subject{Owner: f.client, Space: f.points[0].Space.Value(), Position: f.points[0].At}
	default:
		l.seer = filter.Subject{Owner: f.client}
	}
}

// chooseCells works out the cells that the client needs watched: all that it could come to hold, and a margin.
func (l *Lane) chooseCells(f *Feed) {
	observer := &l.settings.Observer
	radius := l.policy.Reach() + l.settings.Interest.ExitMargin
	if l.frame.Places[l.avatar].Standing != nil {
		radius = max(radius, observer.EngagementRangeCeiling) // it could have a pin at any moment
	}
	margin := l.settings.Interest.SubscribeMargin
	if observer.Thins() {
		margin = max(margin, observer.DensityRadius)
	}
	f.wanted = slices.Grow(f.wanted[:0], usualCells)
	f.wanted = l.appendCells(f.wanted, f, radius+margin)
	f.wanted = l.appendCellsAhead(f.wanted, f, radius+margin)
	f.wantedChanged = !slices.Equal(f.wanted, f.watched)
}

// appendCells appends, once each, the cells within radius of any of a client's foci.
func (l *Lane) appendCells(cells []replica.Cell, f *Feed, radius float64) []replica.Cell {
	for _, focus := range f.foci {
		cells = l.appendCellsAround(cells, focus, radius)
	}
	return cells
}

// appendCellsAround appends those of the cells within radius of a point that are not there already.
func (l *Lane) appendCellsAround(cells []replica.Cell, centre Focus, radius float64) []replica.Cell {
	earlier := cells
	l.squares = stream.AppendCells(l.squares[:0], centre.At, radius)
	l.squares = append(l.squares, stream.Wide)
	for _, square := range l.squares {
		cell := replica.Cell{Space: centre.Space, Cell: square}
		if !slices.Contains(earlier, cell) {
			cells = append(cells, cell)
		}
	}
	return cells
}
