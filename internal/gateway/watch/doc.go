// Package watch tells the workers what a gateway's clients need to hear of: the cells that they watch, the entities that
// they follow, and the points that they look from.
//
// It owns the count of clients behind each cell and each entity. However many clients want one, the workers hear of
// it once. It may not touch clients or entities, and writes only to the outboxes. It needs the package replica only for
// the names of cells and spaces.
//
// Of the gateway's other parts, it imports only outbox and replica.
package watch
