// Package worker runs a game's entities. It takes a tick, the directory's view, records from gateways and
// other workers, and the store's replies, and gives records and requests back.
// It does no I/O, reads no clock and starts no goroutine, and nothing in it depends on map order,
// so the same inputs always give the same outputs. It knows nothing of packets, or of who holds what.
//
// Package throng is its face to games; the exported names here are for that package and for drivers.
package worker
