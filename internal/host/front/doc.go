// Package front is all of a process that faces clients. It owns the listeners and the three transports, decides who may
// join and how often, serves the game's page, and holds the gateway that the clients reach, behind one lock.
//
//	POST /join → origin → token or ticket → rate limit → the game's admit hook → connect token
//	connect token → UDP, WebSocket or WebTransport → peer → gateway
//
// It may not touch a worker, the store or the operators' routes, and it imports neither host nor admin. It does not
// decide when the gateway steps or leaves: the host's loop calls the methods in gateway.go.
package front
