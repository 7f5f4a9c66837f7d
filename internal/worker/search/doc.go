// Package search knows, or finds out, which worker has an entity. Nothing keeps a register. A ghost usually says where the entity
// is, or else the trail that the entity left here. Otherwise every worker is asked.
//
// The package owns the trails, the searches, and the counts of handovers. It knows entities only by their ids, through
// the Entities interface, and it neither moves an entity nor delivers a call.
package search
