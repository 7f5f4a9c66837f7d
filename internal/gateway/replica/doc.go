// Package replica is a gateway's copy of the world: the entities in the cells that it watches, as the workers' records
// describe them.
//
// It owns those entities with their places, motions, fields, streams and crews, and the news of what has happened to
// each since the last Step. It puts each entity's stays on different workers in order, shortens the range of
// characters in a crowd, and reads the records of workers that run another build. It indexes the entities by place, party
// and guild, so that a client need visit only those that could matter to it.
//
// It knows nothing of clients or connections, and sends nothing to workers. What concerns one client goes out through a
// [Listener]. Everything else is read from the [Frame], which no other package may change.
//
// Of the gateway's other parts, it imports only bitset and policy.
package replica
