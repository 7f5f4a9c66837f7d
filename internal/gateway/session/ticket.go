package session

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const signatureBytes = 16

// Ticket is what a session is resumed with, through any gateway.
type Ticket struct {
	Client wire.ClientID
	Who    stream.Identity
	// JoinedAt orders an account's sessions, so every worker must hear the same from any gateway.
	JoinedAt wire.Tick
}

// signTicket returns a session's ticket, as its client is given it.
func (t *Table) signTicket(s *session) string {
	b := binary.LittleEndian.AppendUint64(nil, uint64(s.id))
	b = s.who.Append(b)
	b = wire.AppendVarints(b, s.joinedAt)
	b = append(b, t.signature(b)...)
	return base64.RawURLEncoding.EncodeToString(b)
}

// ReadTicket returns what a ticket says, if it is one of this world's. Its session may have ended.
func (t *Table) ReadTicket(signed string) (ticket Ticket, genuine bool) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(signed)
	end := len(raw) - signatureBytes
	if err != nil || end < 0 || !hmac.Equal(raw[end:], t.signature(raw[:end])) {
		return Ticket{}, false
	}
	in := wire.NewReader(raw[:end])
	ticket.Client = wire.ClientID(in.Uint64())
	ticket.Who = stream.ReadIdentity(&in)
	ticket.JoinedAt = in.Tick()
	return ticket, true
}

func (t *Table) signature(b []byte) []byte {
	mac := hmac.New(sha256.New, t.config.Secret)
	_, _ = mac.Write(b)
	return mac.Sum(nil)[:signatureBytes]
}
