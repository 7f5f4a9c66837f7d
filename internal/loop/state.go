package loop

import "time"

// State is how far a node has come in leaving.
type State uint8

const (
	// Running is a node that has not been told to leave.
	Running State = iota
	// Draining is a node that is passing its entities or its clients to other nodes. A worker still ticks as usual.
	Draining
	// Stopping is a worker that has ended its entities' logic. It ticks on until its calls have run and everything
	// is saved. Whatever it has not handed over comes back from the store, on another worker.
	Stopping
	// Flushing is a node that has said its last word, and waits for the other nodes to take it. It runs no more ticks.
	Flushing
	// Done is a node that has nothing left to do. Its driver may give up its seat.
	Done
)

func (s State) String() string {
	return [...]string{"running", "draining", "stopping", "flushing", "done"}[s]
}

// flushPatience is the longest that a node stays in [Flushing].
const flushPatience = time.Second
