// Package parttest runs one part of a worker alone, so that a test reads as a transcript of records in and actions out.
//
//	w.Receive(2, peer.CallsAnswer{Number: 1})
//	w.Tick("to 2: Where e7, round 1")
//
// Tick runs one tick, and fails the test unless the tick does exactly what the lines say. A tick's lines come in this order:
// what the test's fakes have noted, the records for each worker, those for each gateway, and the request to the store.
//
//	e7            entity 7
//	c1            the client whose count is 1
//	entry1        the store's record of a call or a presence, by its count
//	entry1 for 2  a record that says that worker 2 holds the entry
//	entry1 ended  its tombstone
//	Segment 1.2   worker 1's second segment
//
// The package owns the real clock, mesh, groups and saver that every part stands on. The test plays the other nodes and
// the store. Only tests import the package, and it does not import package worker.
package parttest
