package directory

import (
	"errors"
)

// Seat is one node's place in a directory. It is safe for concurrent use.
type Seat interface {
	// View returns the present view.
	View() *View
	// Check returns nil while no other node can be given this node's cells, and otherwise ErrLapsed or ErrExpired.
	Check() error
	// Report says what a worker's cells have cost of late.
	Report(costs []Cost)
	// Drain asks for the node's cells or clients to go to others.
	Drain()
	// Leave gives the seat up.
	Leave()
}

var (
	// ErrLapsed says that a lease may have run out. A worker must wait until it knows.
	ErrLapsed = errors.New("the lease cannot be renewed")
	// ErrExpired says that a node has been given up, and must never run again under its number.
	ErrExpired = errors.New("the lease has expired")
)
