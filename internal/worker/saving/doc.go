// Package saving is a worker's side of the store. Groups decides what must be saved together, and what another worker must be
// sent first; package causes says why. Saver cuts the worker's requests, and hands each part of a reply to whoever asked for it.
//
// The package knows only ids and bytes. It never looks inside a record, runs no game code, and does no I/O:
// the driver takes each request from Saver, and gives the reply back.
package saving
