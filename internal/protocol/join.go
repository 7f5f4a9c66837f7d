package protocol

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NetcodeID is the protocol id of Throng's connect tokens: "THRONG" and two zeros, little-endian.
const NetcodeID = 0x474E4F524854

// The HTTP routes that clients use.
const (
	JoinPath      = "/join"
	WebSocketPath = "/ws"
)

// JoinRequest is the body of a POST to JoinPath. It may be left out.
type JoinRequest struct {
	Name string `json:"name"`
}

// Check refuses a name that could not be shown or logged as it is.
func (j *JoinRequest) Check() error {
	switch {
	case len(j.Name) > MaxName:
		return fmt.Errorf("the name takes %d bytes, and the limit is %d", len(j.Name), MaxName)
	case !utf8.ValidString(j.Name) || strings.ContainsFunc(j.Name, unicode.IsControl):
		return errors.New("the name must be text, with no control characters")
	}
	return nil
}

// JoinResponse says how to connect, or with any status but 200, why not.
type JoinResponse struct {
	// Token is a netcode connect token, good for one connection by any transport.
	Token []byte `json:"token,omitempty"`
	// WebSocket is a URL, relative to that of the request.
	WebSocket string `json:"websocket,omitempty"`
	Error     string `json:"error,omitempty"`
}
