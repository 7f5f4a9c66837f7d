// Package loop makes the decisions of a node's loop: when a worker's next tick runs, and how a worker or a gateway
// leaves. A driver gives it the time and some facts, and carries out the actions that it returns.
//
// A node leaves in one of two ways. Either the whole world stops together, as one process does, or the node drains
// out of a cluster that goes on without it.
//
//	                 stopping together            draining
//	a worker     Running → Stopping → Done    Running → Draining → [Stopping] → Flushing → Done
//	a gateway    Running → Done               Running → Draining → Flushing → Done
//
// The package does no I/O, reads no clock and starts no goroutine. It asks a core questions, but never changes one,
// and it imports neither core. Times are durations on the node's own clock, since any fixed moment.
package loop
