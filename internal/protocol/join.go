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
	JoinPath         = "/join"
	WebSocketPath    = "/ws"
	WebTransportPath = "/wt"
)

// JoinRequest is the body of a POST to JoinPath. It may be left out.
type JoinRequest struct {
	Name string `json:"name"`
	// Token is a JWT. A server on loopback that lets in no other site's page needs no token, and takes the client's word for its Account.
	Token   string `json:"token,omitempty"`
	Account string `json:"account,omitempty"`
	// Resume is the ticket of a session. A client with a ticket gets its session back even without a good token.
	Resume string `json:"resume,omitempty"`
}

// Check refuses a name or an account that could not be shown or logged as it is.
func (j *JoinRequest) Check() error {
	return errors.Join(checkText("name", j.Name, MaxName), checkText("account", j.Account, MaxAccount))
}

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return fmt.Errorf("the %s takes %d bytes, and the limit is %d", what, len(text), limit)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("the %s must be text, with no control characters", what)
	}
	return nil
}

// JoinResponse says how to connect, or with any status but 200, why not.
type JoinResponse struct {
	// Token is a netcode connect token, good for one connection by any transport.
	Token []byte `json:"token,omitempty"`
	// WebSocket is a URL, relative to that of the request.
	WebSocket    string             `json:"websocket,omitempty"`
	WebTransport *WebTransportOffer `json:"webtransport,omitempty"`
	Error        string             `json:"error,omitempty"`
}

// WebTransportOffer is where a browser can connect, and the SHA-256 hashes of the certificates that it may meet there.
type WebTransportOffer struct {
	URL               string   `json:"url"`
	CertificateHashes [][]byte `json:"certificate_hashes"`
}
