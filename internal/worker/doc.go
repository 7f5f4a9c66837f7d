// Package worker runs a game's entities. It takes a tick, the directory's view, records from gateways and other workers, and
// the store's replies, and gives records and requests back. It does no I/O, reads no clock and starts no goroutine, and nothing
// in it depends on map order, so the same inputs always give the same outputs. It knows nothing of packets, or of who holds what.
//
// A [Worker] is a list of parts, and [Worker.Step] calls them in order. The parts that need only ids and bytes are the packages
// below this one. Those that need entities are the unexported types here, each in a file of its name.
//
// A part's struct lists first the parts that it uses, and then its own state. It may call the methods of those parts, and
// no others. It may not touch any other part's fields, and a test holds it to that.
//
// Drivers use a [Worker]. Game code reaches a worker only through a [World] and its own [Entity], on which package throng puts a typed face.
package worker
