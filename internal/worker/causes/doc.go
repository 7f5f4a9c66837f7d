// Package causes keeps a crash from saving an effect without its cause.
//
// Entities that a call, a spawn or a transaction has linked form a Group. A group is saved whole: its worker seals the records
// of its members into one segment. Whatever goes to another worker is preceded by the segments that it depends on, and that
// worker writes those with its own. So any request to the store has all the causes of what is in it.
//
// The package knows only numbers and bytes. It does not look inside a segment, and knows nothing of entities or calls.
package causes
