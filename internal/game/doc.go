// Package game describes a game as far as that needs no worker: its kinds and messages, their layouts, its settings, its
// filter, its page and the errors that its code can see. Gateways, the command line and the tools for stored worlds need only this.
//
// The package holds none of the game's hooks or handlers that run on a worker, and it knows nothing of entities.
// Package worker adds those, in its Definition.
package game
