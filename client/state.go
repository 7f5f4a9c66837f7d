package client

// state is where a client is in its life, which may span many connections.
//
// The TypeScript client has the states connected, reconnecting and closed. It exists only once it has been welcomed,
// so it needs neither joining nor justJoined. Its connected and reconnecting include the two states of a move.
type state uint8

const (
	// joining is a client that waits for its first welcome. If this connection fails, there is no session to resume.
	joining state = iota

	// justJoined lasts from the first welcome to the next Update. The client reads no further messages, so that
	// the game can set its callbacks before any entity enters.
	justJoined

	// connected is the usual state. The client reads messages, and sends inputs and commands.
	connected

	// moving is connected, except that the gateway has asked the client to move to another. The client holds new
	// commands, and leaves once those that it has sent have their results. It is in this state again from the
	// new gateway's welcome until it releases the held commands.
	moving

	// reconnecting is a client whose connection has failed. It dials until it is welcomed or the session's time runs out,
	// and has no transport in the pauses between attempts. Its entities stay as they were. It refuses actions and commands.
	reconnecting

	// reconnectingToMove is reconnecting, except that the client goes on holding commands for the new gateway.
	reconnectingToMove

	// closed is final. Client.err says why the client ended.
	closed
)

// trigger is something that happens to a client, and may change its state.
type trigger uint8

const (
	updateBegan    trigger = iota
	welcomed               // A welcome has arrived on the present connection.
	askedToMove            // The gateway is closing, and the session can resume elsewhere.
	moveEnded              // The held commands are about to be sent or refused.
	connectionLost         // The connection has failed or been abandoned, and the session can still resume.
	ended                  // The game has closed the client, or there is a failure that it cannot recover from.
)

// next returns the state that follows a trigger. A trigger that means nothing in a state leaves that state as it is.
func (s state) next(t trigger) state {
	switch {
	case t == ended:
		return closed

	case s == joining && t == welcomed:
		return justJoined

	case s == justJoined && t == updateBegan:
		return connected
	case s == justJoined && t == connectionLost:
		return reconnecting

	case s == connected && t == askedToMove:
		return moving
	case s == connected && t == connectionLost:
		return reconnecting

	case s == moving && t == connectionLost:
		return reconnectingToMove
	case s == moving && t == moveEnded:
		return connected

	case s == reconnecting && t == welcomed:
		return connected

	case s == reconnectingToMove && t == welcomed:
		return moving
	case s == reconnectingToMove && t == moveEnded:
		return reconnecting
	}
	return s
}

// awaitsWelcome reports whether the server has yet to welcome the present connection.
func (s state) awaitsWelcome() bool {
	return s == joining || s == reconnecting || s == reconnectingToMove
}

// holdsCommands reports whether new commands wait for a move to end.
func (s state) holdsCommands() bool { return s == moving || s == reconnectingToMove }

// transition is the only place that changes a client's state.
func (c *Client) transition(t trigger) { c.state = c.state.next(t) }
