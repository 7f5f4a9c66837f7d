package gateway

import (
	"bytes"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// setField takes the value of one of an entity's published fields.
func (g *Gateway) setField(at ref, i int, value []byte) {
	switch e := g.entities[at]; {
	case i < len(e.fields):
		g.setClientField(at, &e.fields[i], &e.kind.Fields[i], value)
	case i == len(e.fields) && e.kind.HasStanding:
		g.setStanding(at, value)
	case e.kind.HasTraits && (e.traits == nil || !bytes.Equal(e.traitBytes, value)):
		// One that has only come into watched cells can wait for each client's next look.
		if e.traits != nil {
			g.mark(at, stirred)
		}
		e.traits, e.traitBytes = g.config.Filter.Decode(value), append(e.traitBytes[:0], value...)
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
	p, r := &g.places[at], wire.NewReader(value)
	if s.Read(&r); !(s.AbilityRange > 0) {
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
