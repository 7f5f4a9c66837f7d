// Package ability adds spells and weapons to a game: templates, learning, cooldowns, channelling and projectiles.
//
// The server decides every hit, in the world as the caster's client drew it (lag compensation). Each client rebuilds a cast
// from one small message, and no projectile is ever sent.
//
// [New] and [Rules] are the server's side, [Observe] is the client's side, and [Codec] writes the messages between them.
// The game decides what a hit does, and what a cast looks like.
package ability
