// Package gateway stands between a world's workers and its clients. It keeps a replica of the cells that
// its clients can see, decides what each holds and how often, and turns that into packets.
//
// It does no I/O and reads no clock: records, packets and the time come in, and records and packets go
// out. It knows the game only by its schema, and runs none of its code but the filter.
//
// A [Gateway] is a list of parts, each of which owns its state and is a package of its own:
//
//	replica   the copy of the world, made from the workers' records
//	session   the clients: their states, tickets, commands and inputs
//	feed      what each client holds, and its packets
//	outbox    the workers, and the records that wait for them
//	watch     the cells and entities that the workers are asked for
//	outside   the calls from outside the world
//	policy    the settings, as thinned under overload
//
// The packages ranking and bitset are tools that the parts use.
//
// This package only calls the parts in order, and carries what one part has to tell another. It keeps no state of its own
// about entities or clients.
package gateway
