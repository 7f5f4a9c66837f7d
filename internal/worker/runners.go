package worker

import (
	"slices"
	"sync"
	"unsafe"
	"weak"
)

// runners are the entities that the running code may change.
type runners struct {
	count    int
	entities [maxMembers]*Entity
	// handles has the address of each one's throng.Entity.
	handles [maxMembers]uintptr
}

func (rs *runners) add(e *Entity) (slot int) {
	slot = rs.count
	rs.entities[slot] = e
	rs.handles[slot] = uintptr(e.Handle())
	rs.count++
	return slot
}

func (rs *runners) all() []*Entity { return rs.entities[:rs.count] }

func (rs *runners) clear() { rs.count = 0 }

// withHandle may be called while another goroutine runs the worker. It then reads numbers that are changing, and finds
// nothing among them, since only the goroutine that is running an entity has the address of its handle.
//
//go:norace
func (rs *runners) withHandle(handle uintptr) *Entity {
	for i := range rs.count {
		if rs.handles[i] == handle {
			return rs.entities[i]
		}
	}
	return nil
}

// everyWorker has the runners of each worker of this process. A game that resets its entity by assigning to the whole
// struct wipes the handle's link to the worker, and the handle's own address is then all that there is to go by.
var everyWorker struct {
	sync.Mutex
	runners []weak.Pointer[runners]
}

// register lists a new worker's runners, and forgets those of workers that have been collected.
func (rs *runners) register() {
	everyWorker.Lock()
	defer everyWorker.Unlock()
	everyWorker.runners = slices.DeleteFunc(everyWorker.runners, func(other weak.Pointer[runners]) bool { return other.Value() == nil })
	everyWorker.runners = append(everyWorker.runners, weak.Make(rs))
}

// Running reports whether the entity's own code is running.
func (e *Entity) Running() bool { return e.worker.current.entity == e }

func (e *Entity) writable() bool { return slices.Contains(e.worker.current.runners.all(), e) }

// Writable returns the entity that a handle may change now, or nil. linked is the one that the handle points to, which may be nil.
func Writable(handle unsafe.Pointer, linked *Entity) *Entity {
	if linked != nil {
		if e := linked.worker.current.runners.withHandle(uintptr(handle)); e != nil {
			return e
		}
		// The handle is in a copy of the struct, as it is in a method with a value receiver.
		if linked.writable() {
			return linked
		}
	}
	everyWorker.Lock()
	defer everyWorker.Unlock()
	for _, listed := range everyWorker.runners {
		rs := listed.Value()
		if rs == nil {
			continue
		}
		if e := rs.withHandle(uintptr(handle)); e != nil {
			return e
		}
	}
	return nil
}
