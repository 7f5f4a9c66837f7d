package gateway

import (
	"bytes"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// setField takes the value of one of an entity's published fields, as a worker numbers them.
func (g *Gateway) setField(from wire.Node, at ref, i int, value []byte) {
	e := g.entities[at]
	i, value = g.translateField(from, e, i, value)
	switch {
	case i < 0:
	case i < len(e.fields):
		g.setClientField(at, &e.fields[i], &e.kind.Fields[i], value)
	case i == len(e.fields) && e.kind.HasStanding:
		g.setStanding(at, value)
	case e.kind.HasTraits && (e.traits == nil || !bytes.Equal(e.traitBytes, value)):
		// One that has only come into watched cells can wait for each client's next look.
		if e.traits != nil {
			g.mark(at, stirred)
		}
		e.formerTraits = e.traits
		e.traitsChangedAt = g.tick
		e.traits = g.config.Filter.Decode(value)
		e.traitBytes = append(e.traitBytes[:0], value...)
	}
}

// zeroMissing fills in the fields that a worker's build lacks. Any that another worker has told of stand.
func (g *Gateway) zeroMissing(at ref) {
	e := g.entities[at]
	for i := range e.fields {
		if described := &e.kind.Fields[i]; e.fields[i].value == nil {
			g.setClientField(at, &e.fields[i], described, described.Type.AppendZero(nil))
		}
	}
}

func (g *Gateway) setClientField(at ref, f *field, described *schema.Field, value []byte) {
	if bytes.Equal(f.value, value) {
		return
	}
	if described.Type.Sort == schema.Map && f.value != nil {
		f.delta = described.Type.Diff(f.value, value)
	}
	if described.Delivery == schema.Rated {
		g.unsettle(at, &f.rating)
	}
	g.version++
	f.value, f.version, f.before = append(f.value[:0], value...), g.version, f.version
	g.mark(at, changed)
}

func (g *Gateway) setStanding(at ref, value []byte) {
	var s stream.Standing
	p := &g.places[at]
	r := wire.NewReader(value)
	s.Read(&r)
	if !(s.AbilityRange > 0) {
		s.AbilityRange = 0
	}
	// A party pins, and the filter may read either.
	if p.standing == nil {
		p.standing = new(stream.Standing)
	} else if s.Party != p.standing.Party || s.Guild != p.standing.Guild {
		g.mark(at, stirred)
	}
	*p.standing = s
}
