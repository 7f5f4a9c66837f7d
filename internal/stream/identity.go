package stream

import (
	"maps"
	"time"

	"github.com/throng/throng/internal/wire"
)

// Identity is who a client is, as its gateway has settled.
type Identity struct {
	Name, Account string
	// Claims is a JSON object, or empty.
	Claims string
	// Once names a token that may begin one session, until Expires in Unix time.
	Once    string
	Expires int64
	// ResumeOnly is for a connection that has shown a session's ticket, and no right to begin another. It stays on the gateway.
	ResumeOnly bool
}

// Append writes the identity.
func (i *Identity) Append(b []byte) []byte {
	for _, text := range [...]string{i.Name, i.Account, i.Claims, i.Once} {
		b = wire.AppendBlob(b, text)
	}
	return wire.AppendVarints(b, i.Expires)
}

// ReadIdentity reads one.
func ReadIdentity(r *wire.Reader) Identity {
	return Identity{Name: r.Text(), Account: r.Text(), Claims: r.Text(), Once: r.Text(), Expires: r.Varint()}
}

// Spent is the tokens that have begun a session, for as long as they would still be good. The zero value has none.
type Spent struct {
	uses map[string]use
	kept int // after the last pruning
}

type use struct {
	by      wire.ClientID
	expires int64
}

// Has reports whether a token has been spent.
func (s *Spent) Has(once string) bool { return s.uses[once].by != 0 }

// Spend reports whether a session may have its token: no other has had it.
func (s *Spent) Spend(who *Identity, by wire.ClientID, now time.Time) bool {
	if who.Once == "" || s.Has(who.Once) {
		return who.Once == "" || s.uses[who.Once].by == by
	}
	if s.uses == nil {
		s.uses = map[string]use{}
	}
	// A connection may be made a little after its token was checked.
	const grace = 5 * 60
	if len(s.uses) > 2*s.kept {
		maps.DeleteFunc(s.uses, func(_ string, u use) bool { return u.expires+grace < now.Unix() })
		s.kept = len(s.uses)
	}
	s.uses[who.Once] = use{by, who.Expires}
	return true
}

// SpentReason is what the bearer of a spent token is told.
const SpentReason = "the token has been used"
