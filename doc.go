// Package throng is the API that a game's server code is written against.
//
// A kind of entity is a struct that embeds [Entity]. [Register] adds it to a [Game], and package server
// runs the game. There is no serialiser, dirty flag or lock to write: a change is found by comparing an
// entity after its code has run.
//
// # Fields
//
// A field may be a number, bool, string, []byte, [time.Time], [ID], array, slice, struct or [Map].
// Its tag says who gets it:
//
//	Name  string `net:"all"`   // every client that holds the entity
//	Gold  int    `net:"owner"` // its owner alone
//	Goal  Vec3                 // no client
//	cache *Path  `net:"local"` // not even another worker or the store; it may be of any type
//
// With `net:"all,rated"`, only a field's latest value matters, and it is sent as often as the entity's pose is.
// A [Stream] is a field that the game encodes itself. A [Standing] field says which clients hold the entity in a crowd
// (interest management).
//
// A field that cannot be carried, or a tag that is nearly right, stops the server at start-up with the field's name.
// Entities share no memory: a slice or a [Map] that is assigned to a field is copied when the hook returns.
//
// # Hooks
//
// A kind may have any of these methods, on its pointer:
//
//	Tick(t *Tick)                              // once in each update interval, while awake
//	OnSpawn(t *Tick)                           // before any client sees it
//	OnDespawn(t *Tick)
//	OnSleep(t *Tick)
//	OnWake(t *Tick, slept time.Duration)
//	OnAuthorityGained(t *Tick)                 // it has come from another worker or the store
//	OnAuthorityLost(t *Tick)                   // it is about to go to one
//	OnCallFailed(t *Tick, failure CallFailure)
//	OnAbandoned(t *Tick) time.Duration         // its client has gone; how long it stays in the world
//	OnEvicted(t *Tick, from Space)             // its space has closed
//
// An exported method that looks like a misnamed hook, such as OnSpwan, stops the server at start-up.
//
// # An entity writes only to itself
//
// A worker's game code runs on one goroutine, and several workers may run at once, so keep state in
// entities and not in variables of the package. Game code gets a pointer to the one entity whose hook or handler is
// running, and read-only views of others, from [Near] and [Find]. To change another entity, use [World.Call].
// The pointer, the views and the [World] are valid only until the hook returns, so keep an [ID] instead.
//
// # A run may be undone
//
// A run is one call of a hook or a handler, and Throng keeps all that it does or none of it. A run whose query must wait
// for another worker is undone, and repeated a few ticks later. So game code must have no side effects outside Throng.
// Do such work in a job, with [Entity.StartJob].
//
// # Refusals and panics
//
// Throng refuses some things, such as a position that is NaN or an event that is too large. A refusal changes nothing,
// and is logged and counted. So a game may ignore an error to which it has no better answer.
//
// A panic undoes its run and nothing else. The entity lives on, and the sender of the message gets [ErrPanicked].
// A Tick that panics three times in a row is tried only once a minute, until it succeeds.
package throng

import (
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/relevance"
)

// Vec3 is a point or a direction, in metres. Y is up.
type Vec3 = geom.Vec3

// Quat is a rotation.
type Quat = geom.Quat

// ID names an entity for its whole life, and is never used again. 0 is no entity.
type ID uint64

// Client names a connected client. 0 is no client.
type Client uint64

// Space names one of a world's separate maps, such as the overworld or a dungeon. Nothing in one space is seen from another.
type Space string

// Overworld is the space that every world starts with.
const Overworld Space = ""

// Priority is how much an entity's movement matters, and so how often it is sent at each distance.
type Priority = relevance.Priority

// The priorities. Package relevance has their table.
const (
	Normal     = relevance.Normal
	High       = relevance.High
	Low        = relevance.Low
	Background = relevance.Background
)

// The errors that a game may want to tell apart, with [errors.Is].
var (
	ErrGone       = game.ErrGone       // the entity that was called has despawned
	ErrUnreadable = game.ErrUnreadable // the entity that was called is kept in the store, and this build cannot read it
	ErrUnknown    = game.ErrUnknown    // a worker was lost or stopped, and a transient entity's call may or may not have run
	ErrPanicked   = game.ErrPanicked   // the handler panicked, and all that it did was undone
	ErrNoClient   = game.ErrNoClient   // the client is not connected
	ErrNoSpace    = game.ErrNoSpace    // the space is not open
	ErrKeyTaken   = game.ErrKeyTaken   // another entity of the kind has the key
	ErrCycle      = game.ErrCycle      // an entity would carry itself
	ErrTimedOut   = game.ErrTimedOut   // a job gave no result in its time
	ErrOwned      = game.ErrOwned      // an entity that a client owns cannot sleep
)
