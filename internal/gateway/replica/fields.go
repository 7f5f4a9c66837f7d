package replica

import (
	"bytes"
	"errors"

	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// diffedBytes is the size from which a whole value is compared with the last, so that clients can be sent only the difference.
	// A map always is.
	diffedBytes = 32
	// historySlack leaves room for a few changes to a small field.
	historySlack = 256
)

// Field is the value of one of the fields that clients get.
type Field struct {
	Rating
	// Version is the frame's at the last change, or 0 if the field has no value yet.
	Version uint64
	value   delta.Value
	// history is nil until the field has changed by a delta.
	history *delta.History
}

// Append appends the whole value.
func (f *Field) Append(b []byte, t *schema.Type) []byte { return f.value.Append(b, t) }

// AppendSince appends what a client needs who has the field as of some version of the frame.
func (f *Field) AppendSince(b []byte, t *schema.Type, version uint64) (_ []byte, isDelta bool) {
	if f.history != nil {
		change, form, _ := f.history.Since(b, t, version)
		if form == delta.Partial && len(change)-len(b) < f.value.Size(t) {
			return change, true
		}
	}
	return f.Append(b, t), false
}

// setFields takes the fields of a snapshot.
func (r *Replica) setFields(from wire.Node, at Ref, blobs []byte) {
	in := wire.NewReader(blobs)
	for i := 0; in.Len() > 0 && in.Err() == nil; i++ {
		r.setField(from, at, i, in.Blob())
	}
	if r.dialects[from] != nil {
		r.zeroMissing(at)
	}
}

// setField takes the value of one of an entity's published fields, as a worker numbers them. Those that clients get come
// first, then the standing, and then the traits.
func (r *Replica) setField(from wire.Node, at Ref, i int, value []byte) {
	e := r.frame.Entities[at]
	i, value = r.translateField(from, e, i, value)
	switch {
	case i < 0:
	case i < len(e.Fields):
		r.setClientField(at, &e.Fields[i], &e.Kind.Fields[i], value)
	case i == len(e.Fields) && e.Kind.HasStanding:
		r.setStanding(at, value)
	case e.Kind.HasTraits:
		r.setTraits(at, value)
	}
}

// zeroMissing fills in the fields that a worker's build lacks. Any that another worker has told of stand.
func (r *Replica) zeroMissing(at Ref) {
	e := r.frame.Entities[at]
	for i := range e.Fields {
		if e.Fields[i].Version == 0 {
			described := &e.Kind.Fields[i]
			r.setClientField(at, &e.Fields[i], described, described.Type.AppendZero(nil))
		}
	}
}

func (r *Replica) setClientField(at Ref, f *Field, described *schema.Field, value []byte) {
	t := described.Type
	old := f.value.Bytes(t)
	if f.Version != 0 && bytes.Equal(old, value) {
		return
	}
	change := delta.Change{Form: delta.Whole}
	if f.Version != 0 && (t.Sort == schema.Map || len(value) >= diffedBytes && delta.Has(t)) {
		r.diff, change.Form = delta.Diff(r.diff[:0], t, old, value)
		change.Data = r.diff
	}
	f.value.Set(value)
	r.noteChange(at, f, described, change)
}

// patchField applies a delta from a worker of this build.
func (r *Replica) patchField(at Ref, m *stream.Field) error {
	e := r.frame.Entities[at]
	if m.Index >= len(e.Fields) {
		return errors.New("a delta is for no field that clients get")
	}
	f := &e.Fields[m.Index]
	described := &e.Kind.Fields[m.Index]
	in := wire.NewReader(m.Value)
	changed := f.value.Apply(described.Type, delta.Partial, &in)
	if err := in.End(); err != nil || !changed {
		return err
	}
	r.noteChange(at, f, described, delta.Change{Form: delta.Partial, Data: m.Value})
	return nil
}

// noteChange follows a change to a field's value.
func (r *Replica) noteChange(at Ref, f *Field, described *schema.Field, change delta.Change) {
	if described.Delivery == schema.Rated {
		r.noteRatedChange(at, &f.Rating)
	}
	r.frame.Version++
	if change.Form == delta.Partial {
		if f.history == nil {
			f.history = &delta.History{}
			f.history.Restart(f.Version)
		}
		// A client that lacks more than the whole value is sent the whole value.
		f.history.Add(described.Type, r.frame.Version, change, f.value.Size(described.Type)+historySlack)
	} else if f.history != nil {
		f.history.Restart(r.frame.Version)
	}
	f.Version = r.frame.Version
	r.mark(at, Changed)
}

func (r *Replica) setStanding(at Ref, value []byte) {
	var s stream.Standing
	in := wire.NewReader(value)
	s.Read(&in)
	if !(s.AbilityRange > 0) {
		s.AbilityRange = 0
	}
	p := &r.frame.Places[at]
	if p.Standing == nil {
		p.Standing = new(stream.Standing)
	} else if s.Party != p.Standing.Party || s.Guild != p.Standing.Guild {
		// A party pins its members, and the filter may read both the party and the guild.
		r.mark(at, Redecide)
	}
	*p.Standing = s
	r.frame.Parties.put(at, s.Party)
	r.frame.Guilds.put(at, s.Guild)
	r.refileInTile(at)
}

func (r *Replica) setTraits(at Ref, value []byte) {
	e := r.frame.Entities[at]
	// An entity that has only come into watched cells has no traits yet, and can wait for each client's next full decision.
	if e.Traits != nil {
		if bytes.Equal(e.traitBytes, value) {
			return
		}
		r.mark(at, Redecide)
	}
	e.FormerTraits = e.Traits
	e.TraitsChangedAt = r.frame.Tick
	e.Traits = r.config.Filter.Decode(value)
	e.traitBytes = append(e.traitBytes[:0], value...)
}
