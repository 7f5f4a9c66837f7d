// Package undo keeps a copy of a game's struct, so that a run can be undone, a change found, and the struct read as it was.
// It also keeps each struct's slices and maps from sharing memory with anything else.
//
// A copy is a picture of memory. It has the struct's own bytes, and for each carried slice, the bytes that the slice held.
// So the copy of a slice header says which memory is the struct's own, and any other has been assigned since.
// A map keeps an undo list of its own, and so costs only the keys that are touched. What a local field points to is not copied.
//
// The package knows nothing of entities, ticks or encodings.
package undo
