package worker

import (
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/throng/throng/internal/record"
)

// writableSet is the entities that the running code may change.
type writableSet struct {
	count    int
	entities [record.MaxMembers]*Entity
	// handles has the address of each entity's throng.Entity.
	handles [record.MaxMembers]uintptr
}

func (ws *writableSet) add(e *Entity) (slot int) {
	slot = ws.count
	ws.entities[slot] = e
	ws.handles[slot] = uintptr(e.Handle())
	ws.count++
	return slot
}

func (ws *writableSet) all() []*Entity { return ws.entities[:ws.count] }

func (ws *writableSet) clear() { ws.count = 0 }

// withHandle may be called while another goroutine runs the worker. It then reads numbers that are changing, and finds
// nothing among them, since only the goroutine that is running an entity has the address of its handle.
//
//go:norace
func (ws *writableSet) withHandle(handle uintptr) *Entity {
	for i := range ws.count {
		if ws.handles[i] == handle {
			return ws.entities[i]
		}
	}
	return nil
}

// everyWorker has the set of each worker of this process. A game that resets its entity by assigning to the whole
// struct wipes the handle's link to the worker, and the handle's own address is then all that there is to go by.
var everyWorker struct {
	sync.Mutex
	sets []weak.Pointer[writableSet]
}

// register lists a new worker's set, and forgets those of workers that have been collected.
func (ws *writableSet) register() {
	everyWorker.Lock()
	defer everyWorker.Unlock()
	everyWorker.sets = slices.DeleteFunc(everyWorker.sets, func(other weak.Pointer[writableSet]) bool { return other.Value() == nil })
	everyWorker.sets = append(everyWorker.sets, weak.Make(ws))
}

func (r *runner) writableNow() *writableSet { return &r.writable }

// Running reports whether the entity's own code is running.
func (e *Entity) Running() bool { return e.worker.runner.running().entity == e }

func (e *Entity) isWritable() bool { return slices.Contains(e.worker.runner.writableNow().all(), e) }

// Writable returns the entity that a handle may change now, or nil. linked is the entity that the handle points to, and may be nil.
func Writable(handle unsafe.Pointer, linked *Entity) *Entity {
	if linked != nil {
		if e := linked.worker.runner.writableNow().withHandle(uintptr(handle)); e != nil {
			return e
		}
		// The handle is in a copy of the struct, as it is in a method with a value receiver.
		if linked.isWritable() {
			return linked
		}
	}
	everyWorker.Lock()
	defer everyWorker.Unlock()
	for _, listed := range everyWorker.sets {
		ws := listed.Value()
		if ws == nil {
			continue
		}
		if e := ws.withHandle(uintptr(handle)); e != nil {
			return e
		}
	}
	return nil
}
