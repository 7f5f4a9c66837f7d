// Package delta says how a value has changed, by the fields, slots and keys that differ. Clients, ghosts and the store all get
// large values in this one form. docs/protocol.md has the bytes.
//
//	Append    writes a delta from a Go value, given what a commit has found
//	Diff      works one out from two encoded values
//	Apply     applies one to a Go value
//	Value     holds an encoded value, and applies deltas to it at a cost that follows their size
//	History   keeps recent deltas, and merges those that a reader lacks
//
// A delta sets what it names, and never moves anything. So the delta from one version to a later one may also be applied to
// any version between the two. A slot or a key's value always goes whole.
//
// The package knows nothing of entities, ticks or links.
package delta
