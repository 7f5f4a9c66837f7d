// Package persist owns a process's store, and all the work on it that is off the ticks' path: opening it, writing the
// workers' requests, compacting its log, evicting the nodes that are gone, and checking what another build has stored.
//
// It may not touch a worker or a gateway. Requests and replies reach it through channels, and it never looks inside them.
package persist
