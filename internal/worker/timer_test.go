package worker

import (
	"container/heap"
	"slices"
	"testing"
)

func TestTimersFireByTickAndEntityAndNumberAndCarriedOnesLast(t *testing.T) {
	first := &Entity{id: 1}
	second := &Entity{id: 2}
	inOrder := []*timer{
		{due: 5, entity: second, number: 9},
		{due: 6, entity: first, number: 2},
		{due: 6, entity: first, number: 3},
		{due: 6, entity: second, number: 1},
		{due: 1, entity: first, number: 1, carried: true},
	}
	cancelled := &timer{due: 2, entity: first, number: 4}
	var h timerHeap
	for _, timer := range slices.Backward(inOrder) {
		heap.Push(&h, timer)
	}
	heap.Push(&h, cancelled)
	heap.Remove(&h, cancelled.index)
	for i, want := range inOrder {
		if got := heap.Pop(&h).(*timer); got != want {
			t.Errorf("timer %d to fire is number %d of entity %d", i, got.number, got.entity.id)
		}
	}
}
