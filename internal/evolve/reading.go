package evolve

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/internal/schema"
)

// Reading is a stored value on its way into a form. Only its migrations are still to run.
type Reading struct {
	Form *Form
	// Carry is nil if the form has a place for everything.
	Carry *Carry

	// plan is nil for a value that was in the form already.
	plan *plan
	data []byte
	olds [][]byte // one for each of the plan's steps
}

func (p *plan) read(source []byte, whole bool) (r Reading, err error) {
	r = Reading{Form: p.form, plan: p}
	convert := p.toOwn.Apply
	if whole {
		convert = p.toOwn.ApplyWhole
	}
	r.data, err = convert(source)
	if err != nil {
		return r, err
	}
	if p.toStart != nil {
		r.data, err = p.toStart.Apply(source)
		if err != nil {
			return r, err
		}
	}
	for _, s := range p.steps {
		old, err := s.toOld.Apply(source)
		if err != nil {
			return r, err
		}
		r.olds = append(r.olds, old)
	}
	if p.carrier != nil && !whole {
		r.Carry, err = p.carrier.pickUp(source)
	}
	return r, err
}

// Current reports whether the value was in the form already, with nothing carried.
func (r *Reading) Current() bool { return r.plan == nil }

// Altered reports whether a field is migrated, renamed, converted or dropped.
func (r *Reading) Altered() bool { return r.plan != nil && r.plan.alters }

// Unknown returns the paths of the fields that are carried.
func (r *Reading) Unknown() []string {
	if r.Carry == nil {
		return nil
	}
	return r.plan.toOwn.Unknown
}

// Missed returns the paths of the fields that a migration is for, though it does not match them as they are stored.
func (r *Reading) Missed() []string {
	if r.plan == nil {
		return nil
	}
	return r.plan.missed
}

// First reports whether this is the first call of First for any value that was stored in the same way as this value.
func (r *Reading) First() bool {
	if r.plan == nil || r.plan.seen {
		return false
	}
	r.plan.seen = true
	return true
}

// Finish runs the migrations, and returns the value's bytes in the form. It is for this process's own forms.
func (r *Reading) Finish() ([]byte, error) {
	if len(r.olds) == 0 {
		return r.data, nil
	}
	form := r.Form
	value := reflect.New(form.goType)
	if err := form.codec.Decode(r.data, value.Elem()); err != nil {
		return nil, err
	}
	for i, s := range r.plan.steps {
		if err := form.migrations[s.index].run(r.olds[i], value); err != nil {
			path := form.pathTo(form.Moves[s.index].Takes[0].Old)
			return nil, &schema.FieldError{Path: path, Problem: err.Error()}
		}
	}
	data := form.codec.Append(nil, value.Elem())
	if r.Carry != nil {
		fields, _ := split(r.Carry.own, data) // the data has just been encoded
		r.Carry.Follow(func(i int) []byte { return fields[i] })
	}
	return data, nil
}

const panicProblem = "has a migration that panicked"

func (m *Migration) run(data []byte, value reflect.Value) (err error) {
	old := reflect.New(m.Old)
	if err := m.oldCodec.Decode(data, old.Elem()); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: %v", panicProblem, cause)
		}
	}()
	m.Apply(old.Interface(), value.Interface())
	return nil
}
