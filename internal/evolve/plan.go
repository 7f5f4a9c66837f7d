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
	// toStart, if set, is toOwn without the slices that the migrations fill from nothing.
	toOwn, toStart *schema.Conversion
	// carrier is nil if the form has a place for everything.
	carrier *carrier
	// alters says that something is migrated, renamed, converted or dropped.
	alters bool
	// narrows says that some values would be refused.
	narrows bool
	// missed has the paths that some migration takes, and that are here in a form which no migration has matched.
	missed []string
	// seen says that Reading.First has been true for a reading of this plan.
	seen bool
}

// step is a migration that is due.
type step struct {
	index int
	toOld *schema.Conversion
	takes Parts
}

// newPlan is given all the layouts with the stored layout's name, for the moves and the former names that they know of.
func newPlan(form *Form, stored *Layout, carried *schema.Type, dropped []*schema.Type, relatives []*Layout) (*plan, error) {
	p := &plan{form: form, stored: asStruct(stored.Type), carried: carried}
	p.source = p.overlay()
	own := withoutReusedNames(asStruct(form.Type), p.stored)
	p.source = withFinishedRenames(p.source, own, typesOf(relatives))
	rest := p.addSteps(stored)
	if stale := p.stalePart(own, stored, relatives); stale != nil {
		return nil, &schema.FieldError{Path: form.pathTo(stale), Problem: movedProblem}
	}
	for _, t := range form.taken() {
		left := pick(rest, t.Old)
		if left != nil && !same(left, pick(own, t.Old)) && !stored.hasMigrated(t) {
			p.missed = append(p.missed, form.pathTo(t.Old))
		}
	}
	for _, part := range dropped {
		p.alters = p.alters || pick(rest, part) != nil
		rest = blank(rest, part)
	}
	rest = blankEmptied(rest, own)
	err := p.addConversions(rest, own)
	return p, err
}

func (p *plan) addConversions(rest, own *schema.Type) (err error) {
	name := p.form.Name
	p.toOwn, err = schema.Convert(rest, own, name)
	if err != nil {
		return err
	}
	p.alters = p.alters || p.toOwn.Alters || len(p.steps) > 0
	p.narrows = p.narrows || p.toOwn.Narrows
	start := rest
	for _, s := range p.steps {
		for _, t := range s.takes {
			slice := rebuiltSlice(t, p.form.Olds[s.index], p.stored, own)
			start = blank(start, partAt(slice))
		}
	}
	if start != rest {
		p.toStart = conversion(start, own)
	}
	if len(p.toOwn.Unknown) > 0 {
		p.carrier, err = newCarrier(rest, own, name)
	}
	return err
}

const movedProblem = "has had its value moved by a migration of another build"

// overlay returns the type of the source: the stored fields, with the carried fields in their place or after them.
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

// replaces returns the index of the stored field that a carried field stands in for, or −1.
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

// addSteps finds the migrations that are due, and returns the source without the parts that they take.
// A migration that names a part's exact type keeps the others from taking that part.
func (p *plan) addSteps(stored *Layout) (rest *schema.Type) {
	rest = p.source
	for _, exact := range []bool{true, false} {
		available := rest
		for i, old := range p.form.Olds {
			takes := p.form.Moves[i].Takes.dueFrom(old, p.source)
			if len(takes) == 0 || takes.exactlyIn(p.source) != exact {
				continue
			}
			takenByAnother := len(takes.within(available)) < len(takes)
			if takenByAnother || slices.ContainsFunc(takes, stored.hasMigrated) {
				continue
			}
			toOld, _ := schema.Convert(p.source, old, p.form.Name) // dueFrom has checked that this converts
			p.steps = append(p.steps, step{index: i, toOld: toOld, takes: takes})
			p.narrows = p.narrows || toOld.Narrows
			for _, t := range takes {
				rest = blank(rest, t.Old)
			}
		}
	}
	slices.SortFunc(p.steps, func(a, b step) int { return a.index - b.index })
	return rest
}

// stalePart returns a part that this build reads, that another build's migration has emptied, and that no step fills in again.
// It returns nil if there is no such part.
//
// A record's own layout tells of the migrations of the build that wrote it. A later build may have taken a finished migration out,
// so another layout's migrations count too, if the record has a field of that layout which this build lacks.
func (p *plan) stalePart(own *schema.Type, stored *Layout, relatives []*Layout) *schema.Type {
	for _, l := range relatives {
		if len(l.Moves) == 0 || l != stored && !descends(p.source, asStruct(l.Type), own) {
			continue
		}
		for i := range l.Moves {
			for _, t := range l.Moves[i].Takes.within(own) {
				stillThere := t.isIn(p.source) && !stored.hasMigrated(t)
				if !stillThere && !p.form.hasMigrated(t) && !p.refills(t.Old, &l.Moves[i]) {
					return t.Old
				}
			}
		}
	}
	return nil
}

// refills reports whether some step undoes another build's move, as far as one part goes. Either the step or the move may have
// declared itself the way back. A step that converts that very field need not declare it.
func (p *plan) refills(part *schema.Type, move *Move) bool {
	undone := func(t Taken) bool { return samePath(t.Old, part) || move.restores(t.Old) }
	return slices.ContainsFunc(p.steps, func(s step) bool {
		return p.form.Moves[s.index].restores(part) || slices.ContainsFunc(s.takes, undone)
	})
}

// descends reports whether a record has a part which a relative has just so, and which this build does not.
func descends(source, relative, own *schema.Type) bool {
	return slices.ContainsFunc(partsOf(source), func(part *schema.Type) bool {
		return same(part, pick(relative, part)) && !same(part, pick(own, part))
	})
}
