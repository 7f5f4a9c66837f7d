package worker

import (
	"slices"

	"github.com/throng/throng/internal/wire"
)

// wheel holds the entities that run, by interval and by tick within the interval. An entity keeps its
// place from run to run, so a tick costs only what is due.
type wheel struct {
	rings [256][][]*Entity
	// intervals are those that have ever been used, rising.
	intervals []uint8
}

// offset returns the tick within an interval on which the entity runs.
func (e *Entity) offset(interval uint8) uint64 { return uint64(e.phase) * uint64(interval) >> 32 }

// isDueOn reports whether the entity's logic runs on a tick.
func (e *Entity) isDueOn(tick wire.Tick) bool {
	return uint64(tick)%uint64(e.interval) == e.offset(e.interval)
}

// wheelInterval returns the interval that the entity should have on the wheel, or 0 if it need not be there.
// An entity with no logic is there only to be seen coming to rest, or going unobserved.
func (e *Entity) wheelInterval() uint8 {
	if e.sleep != awake || !e.moving && e.sleepAfter == 0 && e.kind.Tick == nil {
		return 0
	}
	return e.interval
}

// due returns the entities of an interval that run on a tick.
func (wh *wheel) due(interval uint8, tick wire.Tick) []*Entity {
	return wh.rings[interval][uint64(tick)%uint64(interval)]
}

// slot returns the list that an entity belongs in at an interval.
func (wh *wheel) slot(e *Entity, interval uint8) *[]*Entity {
	if wh.rings[interval] == nil {
		wh.rings[interval] = make([][]*Entity, interval)
		at, _ := slices.BinarySearch(wh.intervals, interval)
		wh.intervals = slices.Insert(wh.intervals, at, interval)
	}
	return &wh.rings[interval][e.offset(interval)]
}

// place gives an entity an interval on the wheel. 0 takes the entity off.
func (wh *wheel) place(e *Entity, interval uint8) {
	if e.onWheel != 0 {
		moved := swapOut(wh.slot(e, e.onWheel), e.wheelIndex)
		moved.wheelIndex = e.wheelIndex
	}
	e.onWheel = interval
	if interval != 0 {
		slot := wh.slot(e, interval)
		e.wheelIndex = int32(len(*slot))
		*slot = append(*slot, e)
	}
}
