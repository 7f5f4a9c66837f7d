package session

// A client's state is three machines, which are independent: its link, its phase and its greeting. Each has one
// transition function, in which an event that does not apply leaves the state as it is.

// link is the state of a client's connection.
type link uint8

const (
	// connected is where every client starts. Its packets are read, and it is sent packets.
	connected link = iota

	// failed is a connection that has broken or timed out, so its client has not been told. At the end of the Step its
	// peer is closed. Then the client goes away if it has a session to wait for, and is otherwise removed.
	failed

	// closed is a connection that one side has ended on purpose. At the end of the Step the client is told why and is
	// removed, and any session that it has ends.
	closed

	// away is a session with no connection. It keeps its entities and its cells until another connection resumes it, or
	// the resume window runs out.
	away

	// awayDropped is a client that was away when its session moved to another gateway or ended. It is removed at the end of the Step.
	awayDropped

	// awayClosed is closed for a client that was away, so there is no peer to tell.
	awayClosed
)

type linkEvent uint8

const (
	// transportFailed is a broken connection, or a silent one.
	transportFailed linkEvent = iota
	// sessionTaken is the loss of the session, of which the client is not told. It finds out when it tries to resume.
	sessionTaken
	// closeAsked is an end with words for the client.
	closeAsked
	// suspended is the end of a Step, for a failed connection whose session may yet be resumed.
	suspended
)

func (l link) next(event linkEvent) link {
	switch event {
	case transportFailed:
		if l == connected {
			return failed
		}
	case sessionTaken:
		if l == connected {
			return failed
		}
		if l == away {
			return awayDropped
		}
	case closeAsked:
		if l.isAway() {
			return awayClosed
		}
		return closed
	case suspended:
		if l == failed {
			return away
		}
	}
	return l
}

// isAway reports whether the client has no peer.
func (l link) isAway() bool { return l == away || l == awayDropped || l == awayClosed }

// isEnding reports whether the end of the Step will remove the client or suspend it.
func (l link) isEnding() bool { return l != connected && l != away }

// isClosed reports whether the connection is ending on purpose, so that its session cannot be resumed.
func (l link) isClosed() bool { return l == closed || l == awayClosed }

// phase is how far a client has got with its session.
type phase uint8

const (
	// awaitingHello is where every client starts. It has no session, and the workers have not heard of it.
	awaitingHello phase = iota

	// adopting is a client that has shown the ticket of a session that was on another gateway. The workers have been asked
	// for the session, and the client waits until every one of them has answered.
	adopting

	// joined is a client that has a session, and has not been sent its welcome. It passes through this phase at once,
	// unless it went away while it was adopting.
	joined

	// playing is a client that has been welcomed. It is sent the world, and its commands and inputs are passed on.
	playing

	// refused is a client that was given no session, or lost it before the welcome. Its link is ending.
	refused

	// released is a client that was playing, and whose session has ended or has moved to another connection. Its link
	// is ending, and the workers need not be told of that.
	released
)

type phaseEvent uint8

const (
	// sessionGiven is a new session, or one that was on this gateway already.
	sessionGiven phaseEvent = iota
	// sessionClaimed is the question to the workers, and adoptionDone their last answer.
	sessionClaimed
	adoptionDone
	welcomeSent
	// startedOver is for a client that came to resume a session that proves to be over. It is about to get a new one.
	startedOver
	// sessionDenied leaves a client with no session for good.
	sessionDenied
)

func (p phase) next(event phaseEvent) phase {
	switch {
	case event == sessionGiven && p == awaitingHello:
		return joined
	case event == sessionClaimed && p == awaitingHello:
		return adopting
	case event == adoptionDone && p == adopting:
		return joined
	case event == welcomeSent && p == joined:
		return playing
	case event == startedOver && (p == adopting || p == joined):
		return awaitingHello
	case event == sessionDenied && p.wasWelcomed():
		return released
	case event == sessionDenied:
		return refused
	}
	return p
}

// hasSession reports whether the workers take the client to be on this gateway.
func (p phase) hasSession() bool { return p == adopting || p == joined || p == playing }

func (p phase) wasWelcomed() bool { return p == playing || p == released }

// greeting is whether the game has been told of a session, and whether it may need to be told again.
type greeting uint8

const (
	// awaitingGreeting is where every session starts. One worker, its host, is to run the game's join hook. If the host
	// is lost first, another is asked.
	awaitingGreeting greeting = iota

	// greeted is a session whose join hook has run.
	greeted

	// lostEntityInCrash is a greeted session that a crash has taken an entity from. Once all that can be restored is back,
	// the game is told of the session again if it has no entity left.
	lostEntityInCrash

	// lostEntityBeforeGreeting is the same for a session whose host has yet to say that the join hook has run.
	lostEntityBeforeGreeting
)

type greetingEvent uint8

const (
	// joinAnnounced asks a host to run the join hook, and joinHookRan is its answer.
	joinAnnounced greetingEvent = iota
	joinHookRan
	entityLost
	// lossReviewed says that the session has been announced again if it needed that.
	lossReviewed
)

func (g greeting) next(event greetingEvent) greeting {
	switch {
	case event == joinAnnounced:
		return awaitingGreeting
	case event == joinHookRan && g == awaitingGreeting:
		return greeted
	case event == joinHookRan && g == lostEntityBeforeGreeting:
		return lostEntityInCrash
	case event == entityLost && g == awaitingGreeting:
		return lostEntityBeforeGreeting
	case event == entityLost && g == greeted:
		return lostEntityInCrash
	case event == lossReviewed && g == lostEntityBeforeGreeting:
		return awaitingGreeting
	case event == lossReviewed && g == lostEntityInCrash:
		return greeted
	}
	return g
}

func (g greeting) isGreeted() bool { return g == greeted || g == lostEntityInCrash }

func (g greeting) hasLostEntity() bool {
	return g == lostEntityInCrash || g == lostEntityBeforeGreeting
}
