// Package feed turns the replica into each client's packets.
//
// A [Feed] is what one client has been sent. It owns the entities that the client holds, their slots and baselines,
// the points that the client looks from, and what waits for the reliable channel, far events included. A [Lane] does the work for a share of
// the feeds in each Step: it decides what each should hold, writes the reliable messages, and packs poses. Lanes run at
// the same time, so a lane writes only to itself and to the feed that it is serving.
//
// This package reads the replica's frame and the policy, and may change neither. It does not know the state of a
// session, and does not talk to workers. What it wants done, it gives back: the cells to watch, the keyframes to ask
// for, and word that a client has fallen behind.
//
// Of the gateway's other parts, it imports only bitset, policy, ranking and replica.
package feed
