package protocol_test

import (
	"strings"
	"testing"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

func TestAHelloIsTakenIfItHasThisVersionAndOtherwiseToldWhatToUpgrade(t *testing.T) {
	const version = protocol.Version
	for _, c := range []struct {
		low, high byte
		advice    string
	}{
		{version, version, ""},
		{version - 1, version + 1, ""},
		{version - 1, version - 1, "the client must be upgraded"},
		{version + 1, version + 2, "the server must be upgraded"},
	} {
		r := wire.NewReader([]byte{c.low, c.high, 0})
		var advice string
		if _, err := protocol.ReadHello(&r); err != nil {
			advice, _, _ = strings.Cut(err.Error(), ":")
		}
		if advice != c.advice {
			t.Errorf("versions %d to %d: got %q, want %q", c.low, c.high, advice, c.advice)
		}
	}
}
