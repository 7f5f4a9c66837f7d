package client

import (
	"slices"
)

// Hooks are a client's callbacks. Any may be nil. They run inside Update.
type Hooks struct {
	// OnEnter is called when the client comes to hold an entity, before any other callback for that entity.
	OnEnter func(e *Entity)
	// OnChange is called when a field has a new value. It is also called with each name that the field used to have.
	OnChange func(e *Entity, field string)
	// OnChunk is called with each piece of an entity's streams.
	OnChunk func(chunk Chunk)
	// OnMove is called when a newer pose has arrived.
	OnMove func(e *Entity)
	// OnEvent is called with each of the game's events.
	OnEvent func(event Event)
	// OnLeave is called when the client stops holding an entity. It is the last callback for that entity.
	OnLeave func(e *Entity)
	// OnLost is called when the connection has failed, and the client starts to reconnect.
	OnLost func(cause error)
	// OnReconnect is called when a new connection has been welcomed. If resumed is false, the session is a fresh one.
	OnReconnect func(resumed bool)
	// OnTick is called just before each tick's input is made.
	OnTick func()
}

// AddHooks adds a set of callbacks, for a library that must leave the client's own to the game.
// The added callbacks run before the client's own.
func (c *Client) AddHooks(hooks Hooks) { c.hooks = slices.Insert(c.hooks, len(c.hooks)-1, &hooks) }

// callHooks runs one callback of each set, and stops if a callback closes the client.
func callHooks[T any](c *Client, pick func(*Hooks) func(T), value T) {
	for _, h := range c.hooks {
		if hook := pick(h); hook != nil && c.state != closed {
			hook(value)
		}
	}
}
