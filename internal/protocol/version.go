package protocol

import (
	"fmt"
	"strings"
)

// Version is the version of the protocol.
const Version = 2

// VersionError says that a client and a server speak different versions, and which of them must be upgraded.
type VersionError struct{ Client, Server uint64 }

func (e *VersionError) Error() string {
	versions := fmt.Sprintf("the client speaks protocol version %d, and the server speaks %d", e.Client, e.Server)
	if e.Server < e.Client {
		return "the server must be upgraded: " + versions
	}
	return "the client must be upgraded: " + versions + "; rebuild it with the newer Throng client, or reload the page"
}

// ExplainGoodbye returns the reason for a server's goodbye. A server of version 1 refuses a newer client without saying what to do about it.
func ExplainGoodbye(reason string) string {
	refusal := fmt.Sprintf("the client speaks protocol versions %d to %d, and this server speaks 1", Version, Version)
	if strings.HasSuffix(reason, refusal) {
		return (&VersionError{Client: Version, Server: 1}).Error()
	}
	return reason
}
