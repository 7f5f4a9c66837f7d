package client

import (
	"errors"
)

// The errors that end a client, besides a [*DroppedError] and the transport's own.
var (
	ErrClosed   = errors.New("the client is closed")
	ErrTimedOut = errors.New("nothing was heard from the server")
	// ErrProtocol is wrapped by the error for anything that the server sent and the client cannot read.
	ErrProtocol = errors.New("the server broke the protocol")
)

// ErrNotJoined refuses an input or a command that comes before the server's welcome.
var ErrNotJoined = errors.New("the client has not joined yet")

// DroppedError says that the server ended the connection, and why.
type DroppedError struct{ Reason string }

func (e *DroppedError) Error() string { return "dropped by the server: " + e.Reason }

// ErrReconnecting refuses an action or a command while the client is between two connections.
var ErrReconnecting = errors.New("the client is reconnecting")

// ErrBusy refuses an action while several are waiting: they go one a tick.
var ErrBusy = errors.New("too many actions are waiting")

// ErrUnknown is wrapped by the result of a command whose connection ended first, or whose worker crashed.
// The command may or may not have run.
var ErrUnknown = errors.New("the command's outcome is unknown")

// RefusedError is the result of a command that did not run, or whose handler refused it.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return "refused: " + e.Reason }
