// Package ranking applies the rules of package relevance to all the entities round one client. It decides which of
// them the client holds, in what order they compete for its budgets, and how often it hears of each.
//
// A [Decider] owns only its buffers. It is given plain descriptions, and may not touch the replica, a client or a
// connection. So the gateway, the explain command and the simulator's checks all get the same answers from it.
//
// It imports no other part of the gateway.
package ranking
