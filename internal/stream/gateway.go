package stream

import (
	"encoding/binary"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// The records that a gateway sends.
const (
	OpJoin Op = iota + 64
	OpLeave
	OpInput
	OpCommand
	OpWatch
	OpOnlookers
)

// Join announces a client.
type Join struct {
	Client wire.ClientID
	Name   string
}

// Append writes the record.
func (m Join) Append(b []byte) []byte { return wire.AppendBlob(begin(b, OpJoin, m.Client), m.Name) }

// Read reads the record.
func (m *Join) Read(r *wire.Reader) { *m = Join{ReadClient(r), r.Text()} }

// AppendLeave says that a client has gone.
func AppendLeave(b []byte, client wire.ClientID) []byte { return begin(b, OpLeave, client) }

// Input is a client's next input, which the gateway has checked against the schema.
type Input struct {
	Client  wire.ClientID
	Message []byte
}

// Append writes the record.
func (m Input) Append(b []byte) []byte {
	return wire.AppendBlob(begin(b, OpInput, m.Client), m.Message)
}

// Read reads the record.
func (m *Input) Read(r *wire.Reader) { *m = Input{ReadClient(r), r.Blob()} }

// Command is a client's command, which the gateway has checked against the schema.
type Command struct {
	Client  wire.ClientID
	Number  uint64
	Target  wire.EntityID
	Message []byte
}

// Append writes the record.
func (m Command) Append(b []byte) []byte {
	b = binary.AppendUvarint(begin(b, OpCommand, m.Client), m.Number)
	return wire.AppendBlob(wire.AppendID(b, m.Target), m.Message)
}

// Read reads the record.
func (m *Command) Read(r *wire.Reader) {
	*m = Command{ReadClient(r), r.Uvarint(), r.EntityID(), r.Blob()}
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
