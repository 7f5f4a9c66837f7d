package peer

import (
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// Unsaved is what crosses a seam with an entity, and is not in its record. A crash loses it.
type Unsaved struct {
	LastRun, SampledAt wire.Tick
	Update             pose.Update

	Moving, MovedByInput bool
	// Logged says that the store may have a record of the entity.
	Logged bool
	Crewed bool
	// ForBuild says that the entity has been sent because it needs something of the other worker's build.
	ForBuild bool
	Use      Use

	// Inputs is nil unless the entity is an avatar.
	Inputs *Inputs
	// Streams has an element for each of the kind's streams.
	Streams []Stream
	// Panics is nil unless the entity's last Tick panicked.
	Panics *Panics
	// Past is the entity's recent poses. HasPast says that its kind can be hit, and so has them.
	HasPast bool
	Past    []pose.Update
}

// Use is how many transactions had lately wanted an entity, as of a tick.
type Use struct {
	Count uint64
	Since wire.Tick
}

// Inputs is an avatar's queue of inputs.
type Inputs struct {
	LastRanAt wire.Tick
	ActionRan bool
	Next      uint64
	Credit    int
	Shortest  int
	Waiting   [][]byte
}

// Stream is how far one of an entity's streams has come.
type Stream struct {
	Number uint64
	Lost   bool
}

// Panics is how an entity's Tick has been panicking.
type Panics struct {
	InARow      int
	PausedUntil wire.Tick
	Cause       string
}

// Append writes the state.
func (m *Unsaved) Append(b []byte) []byte {
	b = wire.AppendVarints(b, m.LastRun, m.SampledAt, m.Update.Tick)
	b = pose.AppendWhole(b, &m.Update.Pose)
	for _, flag := range [...]bool{m.Moving, m.MovedByInput, m.Logged, m.Crewed, m.ForBuild} {
		b = wire.AppendBool(b, flag)
	}
	b = wire.AppendUvarints(b, m.Use.Count)
	b = wire.AppendVarints(b, m.Use.Since)
	b = wire.AppendBool(b, m.Inputs != nil)
	if m.Inputs != nil {
		b = m.Inputs.append(b)
	}
	for _, s := range m.Streams {
		b = wire.AppendUvarints(b, s.Number)
		b = wire.AppendBool(b, s.Lost)
	}
	b = wire.AppendBool(b, m.Panics != nil)
	if m.Panics != nil {
		b = wire.AppendUvarints(b, uint64(m.Panics.InARow))
		b = wire.AppendVarints(b, m.Panics.PausedUntil)
		b = wire.AppendBlob(b, m.Panics.Cause)
	}
	if m.HasPast {
		b = appendPast(b, m.Past)
	}
	return b
}

// ParseUnsaved undoes Append, given how many streams the entity's kind has, and whether the kind can be hit.
func ParseUnsaved(data []byte, streams int, hasPast bool) (Unsaved, error) {
	r := wire.NewReader(data)
	m := Unsaved{
		LastRun:      r.Tick(),
		SampledAt:    r.Tick(),
		Update:       pose.Update{Tick: r.Tick(), Pose: pose.ReadWhole(&r)},
		Moving:       r.Bool(),
		MovedByInput: r.Bool(),
		Logged:       r.Bool(),
		Crewed:       r.Bool(),
		ForBuild:     r.Bool(),
		Use:          Use{Count: r.Uvarint(), Since: r.Tick()},
		HasPast:      hasPast,
	}
	if r.Bool() {
		m.Inputs = readInputs(&r)
	}
	for range streams {
		m.Streams = append(m.Streams, Stream{Number: r.Uvarint(), Lost: r.Bool()})
	}
	if r.Bool() {
		m.Panics = &Panics{InARow: int(r.Uvarint()), PausedUntil: r.Tick(), Cause: r.Text()}
	}
	if hasPast {
		m.Past = readPast(&r, nil)
	}
	return m, r.Err()
}

func (q *Inputs) append(b []byte) []byte {
	b = wire.AppendVarints(b, q.LastRanAt)
	b = wire.AppendBool(b, q.ActionRan)
	b = wire.AppendUvarints(b, q.Next, uint64(q.Credit), uint64(q.Shortest), uint64(len(q.Waiting)))
	for _, input := range q.Waiting {
		b = wire.AppendBlob(b, input)
	}
	return b
}

func readInputs(r *wire.Reader) *Inputs {
	q := &Inputs{LastRanAt: r.Tick(), ActionRan: r.Bool(), Next: r.Uvarint(), Credit: int(r.Uvarint()), Shortest: int(r.Uvarint())}
	for range r.Items() {
		q.Waiting = append(q.Waiting, r.Blob())
	}
	return q
}

func appendPast(b []byte, past []pose.Update) []byte {
	for i := range past {
		b = wire.AppendBool(b, true)
		b = wire.AppendVarints(b, past[i].Tick)
		b = pose.AppendWhole(b, &past[i].Pose)
	}
	return wire.AppendBool(b, false)
}

func readPast(r *wire.Reader, past []pose.Update) []pose.Update {
	for r.Bool() {
		past = append(past, pose.Update{Tick: r.Tick(), Pose: pose.ReadWhole(r)})
	}
	return past
}
