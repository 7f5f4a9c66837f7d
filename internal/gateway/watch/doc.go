// Package watch tells the workers what a gateway's clients need to hear of: the cells that they watch, the entities that
// they follow, and the points that they look from.
//
// It owns the count of clients behind each cell and each entity. However many clients want one, the workers hear of
// it once. It may not touch clients or the replica, and writes only to the outboxes.
package watch
