package evolve

import (
	"slices"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// plan reads the values of one layout, with one type of carried fields, into a form.
type plan struct {
	form *Form
	// stored and carried are the record's two structs, and source is the two as one.
	stored, carried, source *schema.Type

	steps []step
	toOwn *schema.Conversion
	// carrier is nil if the form has a place for everything.
	carrier *carrier
	// alters says that something is migrated, renamed, converted or dropped, and narrows that some values would be refused.
	alters, narrows bool
	// missed has the paths that some migration takes, and that are here in a form which none has matched.
	missed []string
	// seen says that a Reading has been the First.
	seen bool
}

// step is a migration that is due.
type step struct {
	index int
	toOld *schema.Conversion
}

// newPlan is given the other layouts with the stored one's name, for the moves that they know of.
func newPlan(form *Form, stored *Layout, carried *schema.Type, dropped []*schema.Type, relatives []*Layout) (*plan, error) {
	p := &plan{form: form, stored: asStruct(stored.Type), carried: carried}
	p.source = p.overlay()
	own := asStruct(form.Type)
	rest, taken := p.addSteps(own)
	if stale := staleParts(own, p.source, stored, relatives); len(stale) > taken {
		return nil, &schema.FieldError{Path: form.pathTo(stale[0]), Problem: movedProblem}
	}
	for _, t := range slices.Concat(form.Moves...) {
		if left := pick(rest, t.Old); left != nil && !same(left, pick(own, t.Old)) {
			p.missed = append(p.missed, form.pathTo(t.Old))
		}
	}
	for _, part := range dropped {
		p.alters = p.alters || pick(rest, part) != nil
		rest = blank(rest, part)
	}
	rest = blankEmptied(rest, own)
	var err error
	if p.toOwn, err = schema.Convert(rest, own, form.Name); err != nil {
		return nil, err
	}
	p.alters = p.alters || p.toOwn.Alters || len(p.steps) > 0
	p.narrows = p.narrows || p.toOwn.Narrows
	if len(p.toOwn.Unknown) > 0 {
		p.carrier, err = newCarrier(rest, own, form.Name)
	}
	return p, err
}

const movedProblem = "has had its value moved by a migration of another build"

func (p *plan) overlay() *schema.Type {
	fields := slices.Clone(p.stored.Fields)
	for _, f := range p.carried.Fields {
		if at := p.replaces(f); at >= 0 {
			fields[at] = f
		} else {
			fields = append(fields, f)
		}
	}
	return withFields(p.stored, fields...)
}

// replaces returns the index of the stored field that a carried one stands in for, or −1.
func (p *plan) replaces(carried schema.Field) int {
	return slices.IndexFunc(p.stored.Fields, func(f schema.Field) bool { return f.Name == carried.Name })
}

// gather returns the bytes of the source.
func (p *plan) gather(stored, carried []byte) ([]byte, error) {
	if len(p.carried.Fields) == 0 {
		return stored, nil
	}
	values, err := split(p.stored, stored)
	if err != nil {
		return nil, err
	}
	extra, err := split(p.carried, carried)
	for i, f := range p.carried.Fields {
		if at := p.replaces(f); at >= 0 {
			values[at] = extra[i]
		} else {
			values = append(values, extra[i])
		}
	}
	return slices.Concat(values...), err
}

// split returns the bytes of each of a struct's fields.
func split(t *schema.Type, data []byte) ([][]byte, error) {
	r := wire.NewReader(data)
	values := make([][]byte, len(t.Fields))
	for i, f := range t.Fields {
		values[i] = f.Type.Take(&r)
	}
	return values, r.End()
}

// addSteps finds the migrations that are due. It returns the source without the parts that they take, and the number of those.
// A migration that names a part's exact type keeps the others from taking that part.
func (p *plan) addSteps(own *schema.Type) (rest *schema.Type, taken int) {
	rest = p.source
	for _, exact := range []bool{true, false} {
		available := rest
		for i, old := range p.form.Olds {
			move := p.form.Moves[i].takes(old, p.source)
			if len(move) == 0 || move.exactlyIn(p.source) != exact || len(move.within(available)) < len(move) {
				continue
			}
			toOld, _ := schema.Convert(p.source, old, p.form.Name) // takes has tried that
			p.steps = append(p.steps, step{i, toOld})
			p.narrows = p.narrows || toOld.Narrows
			taken += len(move)
			for _, t := range move {
				rest = blank(rest, t.Old)
				rest = blank(rest, partAt(rebuiltSlice(t, old, p.source, own)))
			}
		}
	}
	slices.SortFunc(p.steps, func(a, b step) int { return a.index - b.index })
	return rest, taken
}

// staleParts returns a part for each migration that has emptied a field which this build reads.
//
// A record's own layout tells of those of the build that wrote it. A later build may have taken a finished migration out, so
// another layout's count too, if the record has a field of that layout's which this build lacks.
func staleParts(own, source *schema.Type, stored *Layout, relatives []*Layout) (stale []*schema.Type) {
	for _, l := range relatives {
		if len(l.Moves) == 0 || l != stored && !descends(source, asStruct(l.Type), own) {
			continue
		}
		for _, move := range l.Moves {
			read := move.within(own)
			if len(read) == 0 || len(move.within(source)) > 0 {
				continue
			}
			samePath := func(part *schema.Type) bool { return slices.Equal(pathOf(part), pathOf(read[0].Old)) }
			if !slices.ContainsFunc(stale, samePath) {
				stale = append(stale, read[0].Old)
			}
		}
	}
	return stale
}

// descends reports whether a record has a part which a relative has just so, and which this build does not.
func descends(source, relative, own *schema.Type) bool {
	return slices.ContainsFunc(partsOf(source), func(part *schema.Type) bool {
		return same(part, pick(relative, part)) && !same(part, pick(own, part))
	})
}
