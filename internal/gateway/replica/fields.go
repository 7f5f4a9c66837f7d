package replica

import (
	"bytes"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Field is the value of one of the fields that clients get.
type Field struct {
	Rating
	Value []byte
	// Delta takes a map from its value before the last change to its present one.
	Delta []byte
	// Version is the frame's at the last change, and VersionBefore the frame's at the change before that.
	Version, VersionBefore uint64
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
		if e.Fields[i].Value == nil {
			described := &e.Kind.Fields[i]
			r.setClientField(at, &e.Fields[i], described, described.Type.AppendZero(nil))
		}
	}
}

func (r *Replica) setClientField(at Ref, f *Field, described *schema.Field, value []byte) {
	if bytes.Equal(f.Value, value) {
		return
	}
	if described.Type.Sort == schema.Map && f.Value != nil {
		f.Delta = described.Type.Diff(f.Value, value)
	}
	if described.Delivery == schema.Rated {
		r.noteRatedChange(at, &f.Rating)
	}
	r.frame.Version++
	f.Value = append(f.Value[:0], value...)
	f.VersionBefore = f.Version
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
