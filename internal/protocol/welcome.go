package protocol

import (
	"encoding/json"
	"fmt"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// AppendHello writes a client's first message. resume is from its last welcome, if it has had one.
func AppendHello(b []byte, resume string) []byte {
	b = append(b, MsgHello, Version, Version)
	return wire.AppendBlob(b, resume)
}

// ReadHello fails with a [*VersionError] unless the client speaks this version.
func ReadHello(r *wire.Reader) (resume string, _ error) {
	low := r.Uvarint()
	high := r.Uvarint()
	switch {
	case r.Err() != nil:
		return "", r.Err()
	case high < Version:
		return "", &VersionError{Client: high, Server: Version}
	case low > Version:
		return "", &VersionError{Client: low, Server: Version}
	}
	if r.Len() > 0 {
		resume = r.Text()
	}
	return resume, r.Err()
}

// Welcome is the server's first message: every figure that both ends must share.
type Welcome struct {
	Version uint64        `json:"version"`
	Client  wire.ClientID `json:"client,string"`
	// Tick is the present tick, and UTC is its time in microseconds since 1970.
	Tick wire.Tick `json:"tick"`
	UTC  int64     `json:"utc"`

	TickRate                int `json:"tick_rate"`
	InterpolationTicks      int `json:"interpolation_ticks"`
	SlowUpdateMaxDelayTicks int `json:"slow_update_max_delay_ticks"`
	TimeoutMillis           int `json:"timeout_ms"`

	// Resume is a ticket that gets the session back for ResumeMillis after a connection fails. Resumed says that this connection has done so.
	Resume       string `json:"resume"`
	ResumeMillis int    `json:"resume_ms"`
	Resumed      bool   `json:"resumed"`

	Schema *schema.Schema `json:"schema"`
}

// Append writes the message.
func (w *Welcome) Append(b []byte) ([]byte, error) {
	text, err := json.Marshal(w)
	return append(append(b, MsgWelcome), text...), err
}

// Read reads the message, after its first byte.
func (w *Welcome) Read(r *wire.Reader) error {
	if err := json.Unmarshal(r.Rest(), w); err != nil {
		return err
	}
	switch {
	case w.Version != Version:
		return &VersionError{Client: Version, Server: w.Version}
	case w.Schema == nil, w.TickRate <= 0, w.TickRate > 1000, w.TimeoutMillis <= 0:
		return fmt.Errorf("the welcome lacks a schema, a tick rate or a timeout")
	}
	return w.Schema.Validate()
}
