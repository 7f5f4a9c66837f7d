package session

import (
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// World is the rest of the gateway, as sessions see it.
type World interface {
	// Clock returns the newest tick, and its time.
	Clock() (wire.Tick, time.Time)
	// Entity reports false for an entity that the gateway does not know.
	Entity(id wire.EntityID) (Entity, bool)
	// AwaitsEntity reports whether an entity of a client's has been heard of, and is waiting to be added.
	AwaitsEntity(owner wire.ClientID) bool

	// Refollow changes one client's subscriptions in the count of those that the workers are told.
	Refollow(before, after []wire.EntityID)
	// Reclaim gives the feeds of adopted sessions their entities.
	Reclaim(adopted []Adopted)
	// Transfer moves a session from the feed of its old connection to that of its new one.
	Transfer(from, to Feed)
	// Release stops watching cells for a client that is being removed.
	Release(f Feed)
}

// Entity is what sessions need to know of one.
type Entity struct {
	Worker wire.Node
	Owner  wire.ClientID
	Kind   *schema.Kind
	// Gone says that it will be removed at the end of the Step.
	Gone bool
}

// Adopted is a session that has just come from another gateway, and the avatar that it had there.
type Adopted struct {
	Client wire.ClientID
	Avatar wire.EntityID
	Feed   Feed
}

// Feed is what sends one client the world.
type Feed interface {
	// Holds reports whether the client holds an entity, and OwnsAny whether it has any of its own.
	Holds(id wire.EntityID) bool
	OwnsAny() bool
	// PickAvatar returns the client's entity that should have its input, given the game's choice. It is called in every Step.
	PickAvatar(chosen wire.EntityID) wire.EntityID
	// BoundClaims fills in what an input says that its client saw, as far as that can be true.
	BoundClaims(out *stream.Frame, in *protocol.Input)
	// Tell queues a reliable message, and reports false if too many are waiting.
	Tell(message []byte) (queued bool)

	// The rest keep the feed in step with the session.
	SetClient(id wire.ClientID)
	SetAvatar(id wire.EntityID)
	SetFocus(space string, points []geom.Vec3)
	SetSubscriptions(ids []wire.EntityID)
	Welcomed()
	Suspend()
	ForgetSession()
}

// Peer is a transport's end of one client. Its methods must not block, or call the gateway.
// Send is called from the lanes, for different peers at once, and must not keep the packet.
type Peer interface {
	Send(packet []byte)
	// Close is the last call. resumable says that the connection has only failed, so that the client has not been told.
	Close(reason string, resumable bool)
}
