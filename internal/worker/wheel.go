package worker

import (
	"slices"

	"github.com/throng/throng/internal/wire"
)

// wheel holds the entities that run, by interval and by tick within the interval. An entity keeps its
// place from run to run, so a tick costs only what is due.
type wheel struct {
	rings     [256][][]*Entity
	intervals []uint8 // those that have ever been used, rising
}

// slot returns the list that e belongs in at an interval.
func (wh *wheel) slot(e *Entity, interval uint8) *[]*Entity {
	if wh.rings[interval] == nil {
		wh.rings[interval] = make([][]*Entity, interval)
		at, _ := slices.BinarySearch(wh.intervals, interval)
		wh.intervals = slices.Insert(wh.intervals, at, interval)
	}
	return &wh.rings[interval][uint64(e.phase)*uint64(interval)>>32]
}

// dueOn reports whether e's logic runs on a tick.
func (e *Entity) dueOn(tick wire.Tick) bool {
	return uint64(tick)%uint64(e.interval) == uint64(e.phase)*uint64(e.interval)>>32
}

// place gives e an interval on the wheel; 0 takes it off.
func (wh *wheel) place(e *Entity, interval uint8) {
	if e.onWheel != 0 {
		swapOut(wh.slot(e, e.onWheel), e.wheelIndex).wheelIndex = e.wheelIndex
	}
	e.onWheel = interval
	if interval != 0 {
		slot := wh.slot(e, interval)
		e.wheelIndex, *slot = int32(len(*slot)), append(*slot, e)
	}
}

// swapOut removes the i-th entity of a list by moving the last into its place, and returns the one moved.
func swapOut(list *[]*Entity, i int32) *Entity {
	s := *list
	last := s[len(s)-1]
	s[i], s[len(s)-1] = last, nil
	*list = s[:len(s)-1]
	return last
}

// schedule puts e on the wheel if it needs to be there. One with no logic is there only to be seen
// coming to rest, or going unobserved.
func (w *Worker) schedule(e *Entity) {
	if interval := e.wheelInterval(); interval != e.onWheel {
		w.wheel.place(e, interval)
	}
}

func (e *Entity) wheelInterval() uint8 {
	if e.sleep != awake || !e.moving && e.sleepAfter == 0 && e.kind.Tick == nil {
		return 0
	}
	return e.interval
}
