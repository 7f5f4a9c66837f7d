package stream

import "github.com/throng/throng/internal/wire"

// Ask is a call from outside the world. A gateway repeats it until it has an Answer, and its key makes that harmless.
type Ask struct {
	Number uint64
	// The target is an id, or else a kind and a name.
	ID         wire.EntityID
	Kind, Name string
	Key        string
	Message    []byte
}

// Append writes the record.
func (m *Ask) Append(b []byte) []byte {
	b = wire.AppendBlob(wire.AppendBlob(wire.AppendUvarints(begin(b, OpAsk, m.ID), m.Number), m.Kind), m.Name)
	return wire.AppendBlob(wire.AppendBlob(b, m.Key), m.Message)
}

// Read reads the record.
func (m *Ask) Read(r *wire.Reader) {
	*m = Ask{ID: ReadID(r), Number: r.Uvarint(), Kind: r.Text(), Name: r.Text(), Key: r.Text(), Message: r.Blob()}
}

// Answer ends an Ask. Data is the reply, or if it failed, the reason.
type Answer struct {
	Number uint64
	Failed bool
	Data   []byte
}

// Append writes the record.
func (m Answer) Append(b []byte) []byte {
	return wire.AppendBlob(wire.AppendBool(wire.AppendUvarints(append(b, byte(OpAnswer)), m.Number), m.Failed), m.Data)
}

// Read reads the record.
func (m *Answer) Read(r *wire.Reader) { *m = Answer{r.Uvarint(), r.Bool(), r.Blob()} }

// MaxSubscriptions limits one client's.
const MaxSubscriptions = 256

// Tie is a record about a client and an entity: OpSubscribe, OpUnsubscribe or OpControl.
type Tie struct {
	Op     Op
	Client wire.ClientID
	ID     wire.EntityID
}

// Append writes the record.
func (m Tie) Append(b []byte) []byte { return wire.AppendID(begin(b, m.Op, m.Client), m.ID) }

// AppendFollow starts or stops a gateway's hearing of an entity, wherever that is.
func AppendFollow(b []byte, id wire.EntityID, on bool) []byte {
	return wire.AppendBool(begin(b, OpFollow, id), on)
}
