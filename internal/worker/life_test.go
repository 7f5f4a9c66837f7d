package worker

import "testing"

func TestLifeHasOnlyTheseTransitions(t *testing.T) {
	transitions := map[life]map[lifeEvent]life{
		spawning:          {hookRuns: alive, askedToDespawn: spawningToDespawn},
		alive:             {askedToDespawn: despawning, askedToPark: parking, sentAway: handedOver},
		spawningToDespawn: {hookRuns: despawning},
		despawning:        {hookRuns: despawned},
		parking:           {hookRuns: parked},
	}
	for from := spawning; from <= ghost; from++ {
		for event := hookRuns; event <= sentAway; event++ {
			want, moves := transitions[from][event]
			if !moves {
				want = from
			}
			if got := from.after(event); got != want {
				t.Errorf("event %d takes state %d to %d, want %d", event, from, got, want)
			}
		}
	}
}

func TestEachStateOfLifeIsLiveOrEndingOrOver(t *testing.T) {
	for l := spawning; l <= ghost; l++ {
		stages := 0
		for _, is := range []bool{l.isLive(), l.isEnding(), l.isOver()} {
			if is {
				stages++
			}
		}
		if stages != 1 {
			t.Errorf("state %d is at %d stages", l, stages)
		}
		if l.isEnding() && !l.after(hookRuns).after(hookRuns).isOver() {
			t.Errorf("state %d is ending, and its hooks do not end it", l)
		}
	}
}
