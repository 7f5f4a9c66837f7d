package peer

import (
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Orphan tells of a session that has no gateway, since no gateway will.
type Orphan struct {
	// Until is when the session ends, unless its client resumes.
	Until wire.Tick
	Join  stream.Join
	Memo  stream.Memo
}

// Append implements Record.
func (m Orphan) Append(b []byte) []byte {
	b = wire.AppendVarints(append(b, opOrphan), m.Until)
	b = m.Join.Append(b)
	return m.Memo.Append(b)
}

func readOrphan(r *wire.Reader) Orphan {
	m := Orphan{Until: r.Tick()}
	r.Byte() // the join's own op
	m.Join.Read(r)
	r.Byte() // the memo's own op
	m.Memo.Read(r)
	return m
}

// Roster says that the sender has told of all the orphans that it had at a version of the directory's roster.
type Roster struct{ Version uint64 }

// Append implements Record.
func (m Roster) Append(b []byte) []byte { return wire.AppendUvarints(append(b, opRoster), m.Version) }

// Presence says that a recovery has found a session that is still owed its leave hook.
type Presence struct {
	Client  wire.ClientID
	Account string
}

// Append implements Record.
func (m Presence) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opPresence), m.Client)
	return wire.AppendBlob(b, m.Account)
}

// Farewell says that a session's leave hook has run.
type Farewell struct {
	Client  wire.ClientID
	Account string
}

// Append implements Record.
func (m Farewell) Append(b []byte) []byte {
	b = wire.AppendID(append(b, opFarewell), m.Client)
	return wire.AppendBlob(b, m.Account)
}

// AskClear asks a worker to say when it is done with an account's sessions that began before a new one.
type AskClear struct {
	Account string
	Client  wire.ClientID
	Joined  wire.Tick
}

// Append implements Record.
func (m AskClear) Append(b []byte) []byte {
	b = wire.AppendBlob(append(b, opAskClear), m.Account)
	b = wire.AppendID(b, m.Client)
	return wire.AppendVarints(b, m.Joined)
}

// Clear answers an AskClear.
type Clear struct{ Client wire.ClientID }

// Append implements Record.
func (m Clear) Append(b []byte) []byte { return wire.AppendID(append(b, opClear), m.Client) }
