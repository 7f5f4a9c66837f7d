// Package evolve reads what one build of a game has stored, in the form that another build has.
//
// A value is converted where that loses nothing, and migrated where the game has said how. A field that the reading build
// does not know is carried along, unless the game has declared it dropped. What would come out wrong is refused.
// The package works on bytes and types alone, so it can also say what another process's build would make of a record.
// It does no I/O, and knows nothing of entities' lives.
package evolve
