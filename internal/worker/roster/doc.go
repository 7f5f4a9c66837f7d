// Package roster is a worker's side of sessions: which gateway has each client, letting a new session in, and running the leave hook
// once for each session that joined. Every worker keeps a roster. They agree because the highest term wins, and because a client that has
// left for any worker has left for all.
//
// The package knows only ids and bytes. It touches no entity and runs no game code: it asks its World to do both.
// It knows nothing of connections, which are the gateway's.
package roster
