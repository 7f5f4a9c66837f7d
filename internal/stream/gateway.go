package stream

import (
	"encoding/binary"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// The records that a gateway sends.
const (
	OpJoin Op = iota + 64
	OpLeave
	OpMemo
	OpIntroduced
	OpInput
	OpCommand
	OpWatch
	OpOnlookers
	OpKeyframes
	OpFollow
	OpAsk
)

// Join tells every worker that a gateway has a client. Its own come in the order of their ids.
type Join struct {
	Client wire.ClientID
	Identity
	Tick wire.Tick
	// Term rises each time that the session is resumed. The gateway with the highest has it.
	Term uint64
	// Host has one worker tell the game. Asks wants an answer, for a session that was another gateway's.
	Host, Asks bool
}

// Append writes the record.
func (m Join) Append(b []byte) []byte {
	b = m.Identity.Append(begin(b, OpJoin, m.Client))
	return wire.AppendBool(wire.AppendBool(wire.AppendUvarints(wire.AppendVarints(b, m.Tick), m.Term), m.Host), m.Asks)
}

// Read reads the record.
func (m *Join) Read(r *wire.Reader) {
	*m = Join{ReadClient(r), ReadIdentity(r), r.Tick(), r.Uvarint(), r.Bool(), r.Bool()}
}

// Leave tells every worker that a client has gone, or with Moved, that it has gone to another gateway.
type Leave struct {
	Client wire.ClientID
	Moved  bool
	// Why is the reason that it was kicked for, if it was.
	Why string
}

// Append writes the record.
func (m Leave) Append(b []byte) []byte {
	return wire.AppendBlob(wire.AppendBool(begin(b, OpLeave, m.Client), m.Moved), m.Why)
}

// Read reads the record.
func (m *Leave) Read(r *wire.Reader) { *m = Leave{ReadClient(r), r.Bool(), r.Text()} }

// AppendIntroduced ends what a gateway says to a worker that it has just met. last is the newest of its own clients.
func AppendIntroduced(b []byte, last wire.ClientID) []byte { return begin(b, OpIntroduced, last) }

// Memo is what a gateway knows of a session. Workers keep it, for any gateway that takes the session over.
type Memo struct {
	Client wire.ClientID
	// Avatar is the entity that takes the client's input and that it looks from, or 0.
	Avatar wire.EntityID
	// Host is the worker that is to tell the game of it, until Greeted.
	Host    wire.Node
	Greeted bool
	// Points are its other focuses.
	Space  string
	Points []geom.Vec3
	// Subscriptions are in order.
	Subscriptions []wire.EntityID
}

// Apply makes a change, and reports whether there was room for it.
func (m *Memo) Apply(t Tie) bool {
	switch i, found := slices.BinarySearch(m.Subscriptions, t.ID); {
	case t.Op == OpControl:
		m.Avatar = t.ID
	case t.Op == OpUnsubscribe && found:
		m.Subscriptions = slices.Delete(m.Subscriptions, i, i+1)
	case t.Op == OpSubscribe && !found:
		if len(m.Subscriptions) == MaxSubscriptions {
			return false
		}
		m.Subscriptions = slices.Insert(m.Subscriptions, i, t.ID)
	}
	return true
}

// Append writes the record.
func (m *Memo) Append(b []byte) []byte {
	b = wire.AppendBool(wire.AppendUvarints(wire.AppendID(begin(b, OpMemo, m.Client), m.Avatar), uint64(m.Host)), m.Greeted)
	b = wire.AppendUvarints(appendPoints(wire.AppendBlob(b, m.Space), m.Points), uint64(len(m.Subscriptions)))
	for _, id := range m.Subscriptions {
		b = wire.AppendID(b, id)
	}
	return b
}

// Read reads the record.
func (m *Memo) Read(r *wire.Reader) {
	*m = Memo{ReadClient(r), r.EntityID(), r.Node(), r.Bool(), r.Text(), readPoints(r, nil), nil}
	for range r.Items() {
		m.Subscriptions = append(m.Subscriptions, r.EntityID())
	}
}

// Input is a [Frame] for an avatar, which the gateway has numbered without gaps.
type Input struct {
	ID     wire.EntityID
	From   wire.ClientID
	Number uint64
	// Resent says that it follows a handover or a resume, and that the gateway has none between it and the last.
	Resent  bool
	Message []byte
}

// Append writes the record.
func (m Input) Append(b []byte) []byte {
	return wire.AppendBlob(wire.AppendBool(binary.AppendUvarint(wire.AppendID(begin(b, OpInput, m.ID), m.From), m.Number), m.Resent), m.Message)
}

// Read reads the record.
func (m *Input) Read(r *wire.Reader) {
	*m = Input{ReadID(r), r.ClientID(), r.Uvarint(), r.Bool(), r.Blob()}
}

// Command is a client's command, which the gateway has checked. A client has one batch of them out at a time.
type Command struct {
	Client wire.ClientID
	Number uint64
	Target wire.EntityID
	// First marks the start of a batch.
	First   bool
	Message []byte
}

// Append writes the record.
func (m Command) Append(b []byte) []byte {
	b = binary.AppendUvarint(begin(b, OpCommand, m.Client), m.Number)
	return wire.AppendBlob(wire.AppendBool(wire.AppendID(b, m.Target), m.First), m.Message)
}

// Read reads the record.
func (m *Command) Read(r *wire.Reader) {
	*m = Command{ReadClient(r), r.Uvarint(), r.EntityID(), r.Bool(), r.Blob()}
}

// Watch starts or stops the gateway's watch of a cell.
type Watch struct {
	Space string
	Cell  Cell
	On    bool
}

// Append writes the record.
func (m Watch) Append(b []byte) []byte {
	b = wire.AppendBlob(append(b, byte(OpWatch)), m.Space)
	return wire.AppendBool(le.AppendUint32(le.AppendUint32(b, uint32(m.Cell.X)), uint32(m.Cell.Z)), m.On)
}

// Read reads the record.
func (m *Watch) Read(r *wire.Reader) {
	*m = Watch{r.Text(), Cell{int32(r.Uint32()), int32(r.Uint32())}, r.Bool()}
}

// Onlookers replaces the points from which the gateway's clients look at a space.
type Onlookers struct {
	Space  string
	Points []geom.Vec3
}

// Append writes the record.
func (m Onlookers) Append(b []byte) []byte {
	return appendPoints(wire.AppendBlob(append(b, byte(OpOnlookers)), m.Space), m.Points)
}

// Read reads the record, reusing m.Points.
func (m *Onlookers) Read(r *wire.Reader) { m.Space, m.Points = r.Text(), readPoints(r, m.Points) }

// AppendKeyframes asks for a keyframe now of each of an entity's streams that has changed since its last.
func AppendKeyframes(b []byte, id wire.EntityID) []byte { return begin(b, OpKeyframes, id) }
