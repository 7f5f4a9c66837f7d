package roster

import (
	"cmp"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
)

// Who is a client, as the game's hooks see it.
type Who struct {
	Client wire.ClientID
	stream.Identity
}

// Session is a client. Every worker knows every session.
type Session struct {
	Who
	// gateway has the client, or is the roster's noGateway.
	gateway  *mesh.Link
	joinedAt wire.Tick
	term     uint64
	// memo is what the session's gateway has left here, for any other gateway that the client may resume through.
	memo stream.Memo

	hosting hosting
	// replaced says that the session has been kicked for a later one of its account, and farewelled that its leave hook has run.
	replaced, farewelled bool

	// While the session has no gateway, it ends at endsAt. kickedFor is then why it was kicked, if it was.
	endsAt    wire.Tick
	kickedFor string
}

// hosting is how far this worker has come with letting a session in. One worker, the session's host, does that.
type hosting uint8

const (
	// listed is a session that another worker hosts.
	listed hosting = iota
	// checkingToken waits for the store to say whether the session's one-use token is spent.
	checkingToken
	// accepted has a good token, and replaces its account's earlier sessions. It waits for those to end, and for the account's entities.
	accepted
	// welcomed has had its join hook. A gateway has a session hosted again if a crash leaves the client with no entity.
	welcomed
)

// hostingEvent is what moves a session from one stage of hosting to another.
type hostingEvent uint8

const (
	askedToHost hostingEvent = iota
	tokenGood
	joinHookRan
)

// after returns the stage that follows an event. An event that does not apply to a stage leaves it as it is.
func (h hosting) after(e hostingEvent) hosting {
	switch {
	case h == listed && e == askedToHost:
		return checkingToken
	case h == welcomed && e == askedToHost:
		return accepted
	case h == checkingToken && e == tokenGood:
		return accepted
	case h == accepted && e == joinHookRan:
		return welcomed
	}
	return h
}

func (s *Session) on(e hostingEvent) { s.hosting = s.hosting.after(e) }

// isLetIn reports whether this worker knows that the session's token is good.
func (s *Session) isLetIn() bool {
	return s.hosting == accepted || s.hosting == welcomed || s.memo.Greeted
}

// Gateway returns the link that records for the client go on. While the session has no gateway, they go nowhere.
func (s *Session) Gateway() *mesh.Link { return s.gateway }

// Avatar returns the entity that takes the client's input, or 0.
func (s *Session) Avatar() wire.EntityID { return s.memo.Avatar }

// OfferAvatar makes an entity the avatar, unless there is one. The gateway will say so too, but two commands in one tick
// must not both find the client without an avatar.
func (s *Session) OfferAvatar(id wire.EntityID) {
	if s.memo.Avatar == 0 {
		s.memo.Avatar = id
	}
}

// byJoining orders an account's sessions. Every worker gets the same order, whichever session it hears of first.
func byJoining(a, b *Session) int {
	return cmp.Or(cmp.Compare(a.joinedAt, b.joinedAt), cmp.Compare(a.Client, b.Client))
}
