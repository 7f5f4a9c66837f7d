// Package session keeps a gateway's clients: who each is, the state of its connection and of its session, and what it sends.
//
// It owns the list of clients, their tickets, the adoption of sessions from other gateways, the memory of sessions that have
// ended, each client's allowances, and its commands and inputs until a worker has them. Packets and workers' records come
// in, and records go out to the outboxes. states.go has the three small machines that make up a client's state.
//
// It may not touch the replica or the inside of a feed. It learns of entities through a [World], and tells each client's
// [Feed] what that needs to know. It sends a client nothing by itself but the welcome, the list of other gateways, and the goodbye.
//
// Of the gateway's other parts, it imports only outbox and policy.
package session
