package loop_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/pace"
)

func TestTheCountBeginsAtTheFurthestTickOnceAllAreConnected(t *testing.T) {
	r := newRig(t)
	peers := []loop.Peer{{Connected: true, Reached: 70}, {Reached: 90}}
	if r.Start(0, 80, peers) || r.Started() {
		t.Fatal("it started without one node")
	}
	peers[1].Connected = true
	if !r.Start(0, 80, peers) || r.Tick() != 90 {
		t.Errorf("it started at %d, want 90", r.Tick())
	}
}

func TestWhenATickRuns(t *testing.T) {
	const ms = time.Millisecond
	slow := []pace.Beat{{Tick: 90, Due: 40 * ms, Heard: 40 * ms}}
	runs := loop.Turn{Tick: 101, Due: tick}
	waits := loop.Turn{Tick: 101, Due: tick, Wait: loop.Retry}
	for name, c := range map[string]struct {
		now      time.Duration
		links    loop.Links
		stopping bool
		want     loop.Turn
	}{
		"early":                     {now: 20 * ms, want: loop.Turn{Tick: 101, Due: tick, Wait: 30 * ms}},
		"on time":                   {now: tick, want: runs},
		"a little late":             {now: 300 * ms, want: runs},
		"very late, at the start":   {now: time.Second, want: loop.Turn{Tick: 101, Due: time.Second}},
		"beside a slow worker":      {now: tick, links: loop.Links{Beats: slow}, want: waits},
		"congested":                 {now: tick, links: loop.Links{Congested: true}, want: waits},
		"congested for over a tick": {now: 101 * ms, links: loop.Links{Congested: true}, want: loop.Turn{Tick: 101, Due: tick, Wait: loop.Retry, HeldUp: true}},
		"congested and awaited":     {now: tick, links: loop.Links{Congested: true, Awaited: true}, want: runs},
		"stopping":                  {now: tick, links: loop.Links{Beats: slow, Congested: true}, stopping: true, want: runs},
	} {
		r := started(t)
		if c.stopping {
			r.facts.Together = true
			r.expect(loop.Stopping, stop)
		}
		got := r.Pace(c.now, c.links)
		if ran := r.Tick() == 101; got != c.want || ran != (c.want.Wait == 0) {
			t.Errorf("%s: got %+v at tick %d, want %+v", name, got, r.Tick(), c.want)
		}
	}
}

func TestLostTimeIsReportedOnceTheStartIsOver(t *testing.T) {
	r := started(t)
	r.ticks(31)
	if turn := r.Pace(r.now+tick+time.Second, loop.Links{}); turn.Slipped != time.Second {
		t.Errorf("it slipped by %v", turn.Slipped)
	}
}

func TestTheCalendarIsTheOldestWorkers(t *testing.T) {
	r := started(t)
	theirs := time.Date(2030, time.May, 1, 0, 0, 0, 0, time.UTC)
	beats := []pace.Beat{{Tick: 100, UTC: theirs, Heard: 1}}
	if got := r.UTC(theirs.Add(time.Hour), tick, r.directory.View(), beats); !got.Equal(theirs.Add(tick)) {
		t.Errorf("tick 101 is at %v", got)
	}
}
