// Package calls gets each call to its target, or its failure to its sender: once, and in the order in which one sender made its
// calls to one target. The target may be on this worker, on another, in the store, or known only by its key.
//
// A Router owns the calls that are on their way, the channels that carry them to other workers, and the memory of keys. It knows
// entities only by their ids, and messages only as bytes. It runs no game code, and asks its World to deliver each call.
package calls
