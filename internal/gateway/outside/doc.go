// Package outside carries the calls that come from outside the world, such as from the admin API.
//
// It owns the calls that wait for an answer, and repeats each until it has one. A call's key makes that harmless. It
// may not touch clients or the replica, and writes only to the outboxes.
//
// Of the gateway's other parts, it imports only outbox.
package outside
