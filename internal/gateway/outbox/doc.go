// Package outbox is a gateway's side of its streams to the workers.
//
// It owns the list of live workers, the records that wait to be sent to each, how far each has got, and the choice of
// a worker for work that any could do. It does not read the records, and may not touch clients or entities.
//
// Every worker is told of every client and every watch, so that nothing need be said when an entity or a cell changes hands.
//
// It imports no other part of the gateway.
package outbox
