package pace_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/pace"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// machine runs a worker by a clock that has its own rate and its own idea of the date.
type machine struct {
	rate          float64
	skew, cost    time.Duration
	stopped       bool
	pacer         *pace.Pacer
	tick          wire.Tick
	utc           time.Time
	busyUntil     time.Duration
	beats         []pace.Beat
	wentBackwards bool
}

type world struct {
	machines []*machine
	now      time.Duration
}

func newWorld(machines ...*machine) *world {
	s := settings.Default()
	for i, m := range machines {
		m.pacer = pace.New(&s, 0, time.Duration(i)*5*time.Millisecond)
		m.beats = make([]pace.Beat, len(machines))
	}
	return &world{machines: machines}
}

func (m *machine) clock(now time.Duration) time.Duration { return time.Duration(float64(now) * m.rate) }

// run returns the furthest that running machines' ticks came apart.
func (w *world) run(span time.Duration) (apart wire.Tick) {
	for end := w.now + span; w.now < end; w.now += time.Millisecond {
		for i, m := range w.machines {
			now := m.clock(w.now)
			if m.stopped || w.now < m.busyUntil {
				continue
			}
			due, _ := m.pacer.Due(now, m.tick+1, m.beats)
			if due > now || m.pacer.Waits(now, m.tick+1, m.beats) {
				continue
			}
			var oldest *pace.Beat
			if i > 0 {
				oldest = &m.beats[0]
			}
			utc := m.pacer.UTC(time.Unix(1e9, 0).Add(m.skew), due, oldest)
			m.wentBackwards = m.wentBackwards || m.tick > 2 && !utc.After(m.utc)
			m.tick++
			m.utc = utc
			m.busyUntil = w.now + m.cost
			for _, other := range w.machines {
				if other != m {
					heard := other.clock(w.now + 300*time.Microsecond)
					other.beats[i] = pace.Beat{Tick: m.tick, UTC: utc, Due: heard - min(now-due, 50*time.Millisecond), Heard: heard}
				}
				if !other.stopped {
					apart = max(apart, m.tick-other.tick)
				}
			}
		}
	}
	return apart
}

func TestMachinesWhoseClocksDifferAndDriftKeepOneCountAndOneCalendar(t *testing.T) {
	w := newWorld(&machine{rate: 1}, &machine{rate: 1.001, skew: time.Hour}, &machine{rate: 0.999, skew: -7 * time.Second})
	// Left alone they would end 72 ticks apart.
	if apart := w.run(10 * time.Minute); apart > 1 || w.machines[0].tick < 36_000 || w.machines[0].tick > 36_037 {
		t.Errorf("they were %d ticks apart, and reached %d", apart, w.machines[0].tick)
	}
	for i, m := range w.machines {
		if off := m.utc.Sub(w.machines[0].utc).Abs(); off > 20*time.Millisecond || m.wentBackwards {
			t.Errorf("machine %d's calendar is %v off; it went backwards: %v", i, off, m.wentBackwards)
		}
	}
}

func TestTheWorldWaitsForASlowWorkerAndNotForAStoppedOne(t *testing.T) {
	a := &machine{rate: 1}
	b := &machine{rate: 1}
	w := newWorld(a, b)
	w.run(time.Second)
	b.stopped = true
	w.run(2 * time.Second)
	if a.tick < 178 {
		t.Errorf("beside a stopped one it reached %d", a.tick)
	}
	b.stopped = false
	w.run(time.Second)
	if a.tick-b.tick > 1 || a.tick < 235 {
		t.Errorf("after catching up they are at %d and %d", a.tick, b.tick)
	}
	b.cost = 33 * time.Millisecond
	if apart := w.run(time.Minute); apart > 16 {
		t.Errorf("a slow one fell %d behind", apart)
	}
	a.stopped = true
	b.stopped = true
	b.cost = 0
	w.run(30 * time.Second)
	before := a.tick
	a.stopped = false
	b.stopped = false
	w.run(time.Second)
	if a.tick-before < 55 || a.tick-before > 80 {
		t.Errorf("the second after a pause of all had %d ticks", a.tick-before)
	}
}
