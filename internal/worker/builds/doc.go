// Package builds is what a worker knows of the game's other builds: those that have written to the store, and those that run
// beside it during a deploy. It turns calls and replies from any build's form into this one's, and says what another build could run.
//
// The package owns the catalog of layouts. It sends nothing, knows no link or entity, and does not decide where anything goes.
package builds
