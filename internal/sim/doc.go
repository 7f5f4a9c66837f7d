// Package sim drives the real workers, gateways, directory and store on a fake clock, with a simulated network
// between them. One seed decides everything. Tests, benchmarks and the fault simulator share it.
//
// The package has no clients of its own, and makes no faults of its own. Nor does it decide when a worker ticks or how
// a node leaves: like the real host, it gives the facts to package loop, and does what that says.
//
// All nodes share one clock, and act only once in each tick's time. The links between them never fill up, and a lease
// is never in doubt: it is either held or lost.
package sim
