// Package ability adds spells and weapons to a game: templates, learning, cooldowns, channelling and projectiles.
//
// The server decides every hit, in the world as the caster drew it. Observers rebuild a cast from one small message,
// and no projectile is ever sent. [New] and [Rules] are the server's side, [Observe] is the client's, and [Codec] is
// what goes between. What a hit does, and what a cast looks like, are the game's.
package ability
