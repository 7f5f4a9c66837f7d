// Package gateway stands between a world's workers and its clients. It keeps a replica of the cells that
// its clients can see, decides what each holds and how often, and turns that into packets.
//
// It does no I/O and reads no clock: records, packets and the time come in, and records and packets go
// out. It knows the game only by its schema, and runs none of its code but the filter.
package gateway
