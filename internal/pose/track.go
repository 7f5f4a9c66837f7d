package pose

import (
	"cmp"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// Baselines is how many of an entity's newest updates a gateway may choose a baseline from.
const Baselines = 64

// drawnTicks is further back than any client draws: the longest delay, jitter and extra delay together.
const drawnTicks = 256

// Pacing is what all of a client's tracks share, in ticks.
type Pacing struct {
	Delay    int // how far behind the newest state the client draws
	MaxExtra int // how much later still it may draw an entity with long gaps
	Slide    int // 250 ms
}

// Track turns one entity's updates into smooth movement, and keeps them to serve as baselines.
type Track struct {
	pacing  *Pacing
	updates []Update  // oldest first
	from    wire.Tick // older updates are not drawn
	frame   uint8     // updates in any other frame are not drawn, until Restart says what they are relative to

	gaps        [2]int // the ticks between the entity's last three updates
	promisedGap int    // the longest gap that the server says to expect; 0 when the entity is quiet
	stale       bool   // the entity has been quiet, and has had no update since
	frozenSpan  Time   // how far the entity had been carried when it went quiet

	clock Time // the client's clock at the last Advance
	extra Time // how far behind that clock this entity is drawn

	offset    [4]int64 // the error in position and yaw that is left to blend away
	blendLeft Time     // the time that is left to blend the offset away
}

// NewTrack starts a track from the update with which an entity entered.
func NewTrack(pacing *Pacing, first Update, gap int, clock Time) Track {
	t := Track{
		pacing:      pacing,
		updates:     []Update{first},
		from:        first.Tick,
		frame:       FrameOf(first.Jumps),
		gaps:        [2]int{gap, gap},
		promisedGap: gap,
		stale:       gap == 0,
		clock:       clock,
	}
	t.extra = t.wantedExtra()
	return t
}

// Latest returns the newest update that can be drawn.
func (t *Track) Latest() *Update { return &t.updates[t.newest()] }

func (t *Track) newest() int {
	i := len(t.updates) - 1
	for i > 0 && FrameOf(t.updates[i].Jumps) != t.frame {
		i--
	}
	return i
}

// Gap returns the longest gap that the server says to expect, or 0 for a quiet entity.
func (t *Track) Gap() int { return t.promisedGap }

// Extra returns how much later than the client's clock the entity is drawn.
func (t *Track) Extra() Time { return t.extra }

// Find returns the update made on a tick, or nil.
func (t *Track) Find(tick wire.Tick) *Update {
	if i, found := t.search(tick); found {
		return &t.updates[i]
	}
	return nil
}

func (t *Track) search(tick wire.Tick) (int, bool) {
	return slices.BinarySearchFunc(t.updates, tick, func(u Update, tick wire.Tick) int { return cmp.Compare(u.Tick, tick) })
}

// Add takes an update, in any order, and reports whether it is new. The update was coded against a
// baseline, and nothing much older than that will be asked for again.
func (t *Track) Add(u Update, baseline wire.Tick) bool {
	i, found := t.search(u.Tick)
	if found {
		return false
	}
	before := t.Drawn()
	slide := max(t.pacing.Slide, min(t.recentGap(), t.promisedGap))
	last := t.Latest()
	if i == len(t.updates) && FrameOf(u.Jumps) == t.frame {
		if t.stale {
			t.from = u.Tick
			t.frozenSpan = 0
			t.stale = t.promisedGap == 0
			slide = t.pacing.Slide
		} else if !last.Still() && FrameOf(last.Jumps) == t.frame {
			// A longer gap is an outage, which says nothing of the next.
			longest := max(2*t.promisedGap, t.pacing.Delay+t.pacing.MaxExtra)
			t.gaps[1] = t.gaps[0]
			t.gaps[0] = int(min(u.Tick-last.Tick, wire.Tick(longest)))
		}
	}
	t.updates = slices.Insert(t.updates, i, u)
	for len(t.updates) > drawnTicks || t.updates[1].Tick < baseline-drawnTicks {
		t.updates = t.updates[1:]
	}
	t.blendFrom(before, slide)
	return true
}

// Restart draws the entity from an update on, at once, with nothing of where it was before.
func (t *Track) Restart(u Update) {
	t.frame = FrameOf(u.Jumps)
	t.Add(u, t.updates[0].Tick)
	t.from = u.Tick
	t.offset = [4]int64{}
	t.blendLeft = 0
}

// SetGap takes the server's word on the longest gap to expect; 0 means that the entity is quiet.
func (t *Track) SetGap(gap int) {
	before := t.Drawn()
	if gap == 0 && !t.stale {
		t.frozenSpan = max(0, min(t.drawnTime()-At(t.Latest().Tick), t.carryLimit()))
		t.stale = true
	}
	t.promisedGap = gap
	t.blendFrom(before, t.pacing.Slide)
}

// Advance moves the track on to the client's clock.
func (t *Track) Advance(clock Time) {
	passed := max(0, clock-t.clock)
	jumps := uint8(0)
	if t.blendLeft > 0 {
		jumps = t.path().Jumps
	}
	// Changing the delay by a quarter of the time passed reads as a change of pace, not as a hitch.
	t.extra += max(-passed/4, min(passed/4, t.wantedExtra()-t.extra))
	t.clock = clock
	if t.blendLeft == 0 {
		return
	}
	left := max(0, t.blendLeft-passed)
	if t.path().Jumps != jumps {
		left = 0
	}
	for i := range t.offset {
		t.offset[i] = t.offset[i] * int64(left) / int64(t.blendLeft)
	}
	t.blendLeft = left
}

// Drawn returns the pose to show now.
func (t *Track) Drawn() Drawn {
	s, from, to := t.locate()
	s.Offset = t.offset
	return s.Draw(from, to)
}

// Sight returns what Drawn is made from.
func (t *Track) Sight() Sight {
	s, _, _ := t.locate()
	s.Offset = t.offset
	return s
}

func (t *Track) drawnTime() Time { return t.clock - t.extra }

func (t *Track) recentGap() int { return max(t.gaps[0], t.gaps[1]) }

func (t *Track) wantedExtra() Time {
	return Fine * Time(max(0, min(t.recentGap()-t.pacing.Delay+1, t.pacing.MaxExtra)))
}

// carryLimit returns how far past its last update the entity may be carried along its velocity.
func (t *Track) carryLimit() Time {
	if t.stale {
		return t.frozenSpan
	}
	return Fine * 2 * Time(max(t.recentGap(), t.promisedGap))
}

// path is the pose that the updates alone give.
func (t *Track) path() Drawn {
	s, from, to := t.locate()
	return s.Draw(from, to)
}

// locate returns the sight of the present moment, without its offset, and the two updates that the sight names.
func (t *Track) locate() (s Sight, from, to *Update) {
	now := t.drawnTime()
	i := t.newest()
	for i > 0 && At(t.updates[i].Tick) > now && t.updates[i-1].Tick >= t.from {
		i--
	}
	a := &t.updates[i]
	since := now - At(a.Tick)
	if since > 0 && i+1 < len(t.updates) && t.updates[i+1].Jumps == a.Jumps {
		return Sight{Time: now, From: a.Tick, To: t.updates[i+1].Tick}, a, &t.updates[i+1]
	}
	span := max(-drawnTicks*Fine, min(since, t.carryLimit()))
	return Sight{Time: now, From: a.Tick, To: a.Tick, Span: span}, a, a
}

// blendFrom keeps the entity where it was drawn, after its path has changed under it.
func (t *Track) blendFrom(before Drawn, ticks int) {
	after := t.path()
	offset := [4]int64{3: shortArc(before.Yaw-after.Yaw, Turn*Fine)}
	for i := range after.Position {
		offset[i] = before.Position[i] - after.Position[i]
	}
	switch {
	case after.Jumps != before.Jumps:
		t.offset = [4]int64{}
		t.blendLeft = 0
	case offset != t.offset:
		t.offset = offset
		t.blendLeft = Fine * Time(ticks)
	}
}
