// Package client is Throng's Go client. It keeps a replica of what the server shows it, and gives smooth poses to draw.
//
// A client fits into a game's loop. Use it from one goroutine; it never calls the game from another. Call [Client.Update]
// once a frame: that takes in packets, runs the callbacks, sends input, and moves every drawn pose on.
//
// A client needs none of the server's Go types, since the server describes them. If you do have those types,
// [Entity.Decode] and [Payload.Decode] fill them.
package client
